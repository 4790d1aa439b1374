#pragma once

// What the files of this directory share.

#include <windows.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace spile::platform::win32 {

std::wstring to_wide(std::string_view text);
std::string to_utf8(std::wstring_view text);

/// Throws std::system_error, with the portable code if there is one.
[[noreturn]] void throw_error(DWORD code = ::GetLastError());

inline void check_result(BOOL succeeded) {
  if (succeeded == 0) throw_error();
}

using OwnedHandle = std::unique_ptr<void, decltype(&::CloseHandle)>;
/// Owns what the system has allocated.
using LocalMemory = std::unique_ptr<void, decltype(&::LocalFree)>;

/// Null if `handle` is invalid.
inline OwnedHandle own_handle(HANDLE handle) {
  return {handle == INVALID_HANDLE_VALUE ? nullptr : handle, ::CloseHandle};
}

inline constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

/// Opens a file or a directory without excluding other programs. Null on failure.
OwnedHandle open_existing(const std::filesystem::path& path, DWORD access);

/// `path` as an absolute one with backslashes.
std::wstring to_full_path(const std::filesystem::path& path);

/// `path` in the form that has no limit of 260 characters.
std::wstring to_system_path(const std::filesystem::path& path);

}  // namespace spile::platform::win32
