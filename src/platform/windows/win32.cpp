#include "platform/windows/win32.hpp"

#include <system_error>

namespace spile::platform::win32 {

std::wstring to_wide(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(::MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

std::string to_utf8(std::wstring_view text) {
  std::string narrow(3 * text.size(), '\0');
  narrow.resize(::WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), narrow.data(),
                                      static_cast<int>(narrow.size()), nullptr, nullptr));
  return narrow;
}

void throw_error(DWORD code) {
  const auto make_code = [&] {
    switch (code) {
      case ERROR_BROKEN_PIPE:
      case ERROR_NO_DATA:
      case ERROR_PIPE_NOT_CONNECTED:
        return std::make_error_code(std::errc::broken_pipe);
      case ERROR_SHARING_VIOLATION:
      case ERROR_LOCK_VIOLATION:
        return std::make_error_code(std::errc::text_file_busy);
      case ERROR_PATH_NOT_FOUND:
        return std::make_error_code(std::errc::no_such_file_or_directory);
      default:
        return std::error_code(static_cast<int>(code), std::system_category());
    }
  };
  throw std::system_error(make_code());
}

OwnedHandle open_existing(const std::filesystem::path& path, DWORD access) {
  return own_handle(::CreateFileW(to_system_path(path).c_str(), access, share_all, nullptr, OPEN_EXISTING,
                                  FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

std::wstring to_full_path(const std::filesystem::path& path) {
  std::wstring full(::GetFullPathNameW(path.c_str(), 0, nullptr, nullptr), L'\0');
  full.resize(::GetFullPathNameW(path.c_str(), full.size(), full.data(), nullptr));
  return full;
}

std::wstring to_system_path(const std::filesystem::path& path) {
  const std::wstring full = to_full_path(path);
  if (full.empty() || full.starts_with(LR"(\\?\)") || full.starts_with(LR"(\\.\)")) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

}  // namespace spile::platform::win32
