#include "platform/module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "platform/process.hpp"
#include "platform/windows/win32.hpp"
#include "spile/error.hpp"

namespace spile::platform {
namespace {

namespace fs = std::filesystem;
using namespace win32;

constexpr DWORD max_path_length = 32'768;

/// The modules whose libraries do not exist for this compiler.
const std::map<std::string_view, Message> omitted_modules{
    {"sql_engine",
     {.problem = "Spile for Windows has no SQL engine",
      .remedy = "copy the tables with --to duckdb:FILE and query that file, or use Spile for Linux"}},
    {"server",
     {.problem = "Spile for Windows has no `spile serve`",
      .remedy = "use `spile ui` for the web page and Task Scheduler for jobs, or use Spile for Linux"}},
    {"cloud",
     {.problem = "Spile for Windows has no sign-in library of AWS, Azure or Google",
      .remedy = "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, AZURE_STORAGE_KEY or "
                "AZURE_STORAGE_SAS_TOKEN, or GOOGLE_OAUTH_ACCESS_TOKEN"}}};

[[noreturn]] void throw_library_error(std::string_view name, DWORD code = ::GetLastError()) {
  throw LibraryError(fmt::format("{}: {}", name, std::system_category().message(static_cast<int>(code))));
}

fs::path get_system_directory() {
  std::wstring path(max_path_length, L'\0');
  path.resize(::GetSystemDirectoryW(path.data(), max_path_length));
  return path;
}

/// The system's own search includes the working directory, where a stray file must not run.
fs::path find_library(const fs::path& name) {
  if (name.has_parent_path()) return to_full_path(name);
  std::vector<fs::path> directories{get_library_directory(), get_system_directory()};
  const std::string search_path = get_env("PATH");
  for (const auto directory : std::views::split(search_path, ';'))
    directories.emplace_back(std::string_view(directory));
  for (const fs::path& directory : directories) {
    if (std::error_code ignored; directory.is_absolute() && fs::exists(directory / name, ignored))
      return to_full_path(directory / name);
  }
  throw_library_error(name.string(), ERROR_MOD_NOT_FOUND);
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& path, Binding /*binding*/)
    : handle_(::LoadLibraryExW(find_library(path).c_str(), nullptr,
                               LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)) {
  if (handle_ == nullptr) throw_library_error(path);
}

void* SharedLibrary::get_symbol(const char* name) const {
  if (const FARPROC address = ::GetProcAddress(static_cast<HMODULE>(handle_), name))
    return reinterpret_cast<void*>(address);
  throw_library_error(name);
}

SharedLibrary open_gss_library(const std::string& path) { return SharedLibrary(path); }

bool is_installed_library(const std::string& path) {
  if (!fs::path(path).has_parent_path()) return true;
  const fs::path normalized = fs::path(path).lexically_normal();
  const auto contains = [&](const fs::path& directory) {
    const std::wstring prefix = (directory / "").lexically_normal().native();
    return directory.is_absolute() && ::_wcsnicmp(normalized.c_str(), prefix.c_str(), prefix.size()) == 0;
  };
  return contains(get_env("ProgramFiles")) || contains(get_env("ProgramFiles(x86)")) ||
         (contains(get_system_directory()) &&
          fs::equivalent(normalized.parent_path(), get_system_directory()));
}

const fs::path& get_library_directory() {
  static const fs::path directory = [] {
    HMODULE module = nullptr;
    check_result(::GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                                      reinterpret_cast<const wchar_t*>(&omitted_modules), &module));
    std::wstring path(max_path_length, L'\0');
    path.resize(::GetModuleFileNameW(module, path.data(), max_path_length));
    return fs::path(path).parent_path();
  }();
  return directory;
}

void* load_module_symbol(std::string_view module, const char* symbol) try {
  if (const auto omitted = omitted_modules.find(module); omitted != omitted_modules.end())
    throw UsageError(omitted->second);
  const fs::path path = get_library_directory() / fmt::format("libspile_{}.dll", module);
  return SharedLibrary(path.string()).get_symbol(symbol);
} catch (const LibraryError& error) {
  throw Error({.problem = fmt::format("this needs Spile's module {}, which cannot be loaded: {}", module,
                                      error.what()),
               .remedy = "install Spile again, and keep all of its files in one directory"});
}

}  // namespace spile::platform
