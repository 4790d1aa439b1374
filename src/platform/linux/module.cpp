#include "platform/module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "spile/error.hpp"
#include "spile/version.hpp"

namespace spile::platform {
namespace {

std::filesystem::path find_library_directory() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&find_library_directory), &info);
  std::error_code ignored;
  return std::filesystem::absolute(info.dli_fname, ignored).parent_path();
}

// The loader's path may be relative to a working directory that changes later.
const std::filesystem::path library_directory = find_library_directory();

bool is_mit_kerberos(const std::string& path) {
  constexpr std::uintmax_t max_symbol_table_offset = 1 << 20;
  if (!path.contains('/')) return path.starts_with("libgssapi_krb5.so");
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  std::string start(error ? 0 : std::min(size, max_symbol_table_offset), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start.contains("krb5int_key_register");  // an import of this library alone
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& path, Binding binding)
    : handle_(dlopen(path.c_str(), binding == Binding::Lazy ? RTLD_LAZY : RTLD_NOW)) {
  if (handle_ == nullptr) throw LibraryError(dlerror());
}

void* SharedLibrary::get_symbol(const char* name) const {
  if (void* address = dlsym(handle_, name)) return address;
  throw LibraryError(dlerror());
}

// A second copy of MIT Kerberos aborts the process, so one that is already loaded, usually by libcurl,
// serves in its place.
SharedLibrary open_gss_library(const std::string& path) {
  const std::string name(kerberos_library_name);
  const bool is_loaded = is_mit_kerberos(path) && ::dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
  return SharedLibrary(is_loaded ? name : path, SharedLibrary::Binding::Immediate);
}

bool is_installed_library(const std::string& path) {
  if (!path.contains('/')) return true;
  std::error_code ignored;
  const std::string resolved = std::filesystem::weakly_canonical(path, ignored);
  return path.starts_with('/') &&
         std::ranges::any_of(std::array{"/usr/", "/opt/", "/lib/", "/lib64/", "/sapmnt/"},
                             [&](const char* directory) { return resolved.starts_with(directory); });
}

const std::filesystem::path& get_library_directory() { return library_directory; }

void* load_module_symbol(std::string_view module, const char* symbol) try {
  return SharedLibrary(library_directory / fmt::format("libspile_{}.so", module)).get_symbol(symbol);
} catch (const LibraryError& error) {
  throw Error(
      {.problem =
           fmt::format("this needs Spile's module {}, which cannot be loaded: {}", module, error.what()),
       .remedy = fmt::format(
           "run `pip install 'spile[targets]=={}'` if you installed Spile with pip, `./dev build` in a "
           "checkout, or else install it again",
           version())});
}

}  // namespace spile::platform
