#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace spile::platform {

/// A shared library, which stays loaded for the rest of the process. Its members throw LibraryError.
class SharedLibrary {
 public:
  enum class Binding { Lazy, Immediate };

  explicit SharedLibrary(const std::string& path, Binding binding = Binding::Lazy);
  void* get_symbol(const char* name) const;

 private:
  void* handle_;
};

/// Its text is the dynamic loader's message.
struct LibraryError : std::runtime_error {
  using runtime_error::runtime_error;
};

#ifdef _WIN32
inline constexpr std::string_view sdk_library_name = "sapnwrfc.dll";
inline constexpr std::string_view sap_gss_library_name = "sapcrypto.dll";
inline constexpr std::string_view kerberos_library_name = "gssapi64.dll";
#else
inline constexpr std::string_view sdk_library_name = "libsapnwrfc.so";
inline constexpr std::string_view sap_gss_library_name = "libsapcrypto.so";
inline constexpr std::string_view kerberos_library_name = "libgssapi_krb5.so.2";
#endif

/// Loads a GSS-API library.
SharedLibrary open_gss_library(const std::string& path);

/// Whether `path` is a plain file name, which the loader looks up, or lies where administrators install
/// software.
bool is_installed_library(const std::string& path);

/// The directory of the core library.
const std::filesystem::path& get_library_directory();

/// Loads the library libspile_`module` from the directory of the core library, for the rest of the process,
/// and returns the address of `symbol`. Throws Error.
void* load_module_symbol(std::string_view module, const char* symbol);

}  // namespace spile::platform

/// The function `entry_point`, which is declared with C linkage and defined in `module`.
#define SPILE_LOAD_ENTRY_POINT(module, entry_point) \
  reinterpret_cast<decltype(&(entry_point))>(spile::platform::load_module_symbol(module, #entry_point))
