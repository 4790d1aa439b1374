#include "platform/file.hpp"

#include <fmt/format.h>

#include <random>

#include "platform/paths.hpp"
#include "platform/windows/permissions.hpp"

namespace spile::platform {
namespace {

namespace fs = std::filesystem;
using namespace win32;

constexpr std::size_t max_transfer_bytes = 1 << 24;

HANDLE to_handle(NativeHandle descriptor) { return reinterpret_cast<HANDLE>(descriptor); }

DWORD limit_transfer(std::size_t size) { return static_cast<DWORD>(std::min(size, max_transfer_bytes)); }

OVERLAPPED make_position(std::int64_t offset) {
  OVERLAPPED position{};
  position.Offset = static_cast<DWORD>(offset);
  position.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return position;
}

/// Commands and job files name the standard streams as on Linux.
std::optional<DWORD> find_standard_stream(const fs::path& path) {
  if (path == "/dev/stdin") return STD_INPUT_HANDLE;
  if (path == "/dev/stdout") return STD_OUTPUT_HANDLE;
  if (path == "/dev/stderr") return STD_ERROR_HANDLE;
  return std::nullopt;
}

NativeHandle create_file(const fs::path& path, DWORD access, DWORD disposition, bool is_private,
                         DWORD flags = 0) {
  HANDLE handle = INVALID_HANDLE_VALUE;
  if (const auto stream = find_standard_stream(path)) {
    check_result(::DuplicateHandle(::GetCurrentProcess(), ::GetStdHandle(*stream), ::GetCurrentProcess(),
                                   &handle, 0, FALSE, DUPLICATE_SAME_ACCESS));
  } else {
    const std::wstring name = path == "/dev/null" ? L"NUL" : to_system_path(path);
    handle = ::CreateFileW(name.c_str(), access, share_all, is_private ? get_private_attributes() : nullptr,
                           disposition, flags, nullptr);
  }
  if (handle != INVALID_HANDLE_VALUE) return reinterpret_cast<NativeHandle>(handle);
  const DWORD code = ::GetLastError();
  if (std::error_code ignored; fs::is_directory(path, ignored))
    throw std::system_error(std::make_error_code(std::errc::is_a_directory));
  throw_error(code);
}

NativeHandle open_handle(const fs::path& path, File::Mode mode) {
  switch (mode) {
    case File::Mode::Read:
      return create_file(path, GENERIC_READ, OPEN_EXISTING, false);
    case File::Mode::Overwrite:
      return create_file(path, GENERIC_WRITE, CREATE_ALWAYS, true);
    case File::Mode::Append:
      return create_file(path, GENERIC_WRITE, OPEN_ALWAYS, true);
    case File::Mode::CreateNew:
      return create_file(path, GENERIC_WRITE, CREATE_NEW, false);
    case File::Mode::WriteExisting:
      return create_file(path, GENERIC_WRITE, OPEN_EXISTING, false, FILE_FLAG_OPEN_REPARSE_POINT);
    case File::Mode::Lock:
      return create_file(path, GENERIC_READ, find_file_id(path) ? OPEN_EXISTING : OPEN_ALWAYS, true,
                         FILE_FLAG_BACKUP_SEMANTICS);
  }
  std::unreachable();
}

std::optional<FileId> find_handle_id(HANDLE handle) {
  BY_HANDLE_FILE_INFORMATION information{};
  if (::GetFileInformationByHandle(handle, &information) == 0) return std::nullopt;
  return FileId{information.dwVolumeSerialNumber,
                std::uint64_t{information.nFileIndexHigh} << 32 | information.nFileIndexLow};
}

std::string make_random_suffix() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace

File::File(NativeHandle descriptor) : descriptor_(descriptor) {}
File::File(const fs::path& path, Mode mode) : File(open_handle(path, mode)) {}

File::~File() {
  if (descriptor_ != -1) ::CloseHandle(to_handle(descriptor_));
}

File File::open_stream(const fs::path& path) {
  return File(create_file(path == "-" ? "/dev/stdout" : path, GENERIC_WRITE, OPEN_EXISTING, false));
}

File File::create_temporary() {
  return File(create_file(get_temporary_directory() / ("spile-" + make_random_suffix()),
                          GENERIC_READ | GENERIC_WRITE, CREATE_NEW, true,
                          FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE));
}

std::int64_t File::get_size() const {
  LARGE_INTEGER size{};
  check_result(::GetFileSizeEx(to_handle(descriptor_), &size));
  return size.QuadPart;
}

void File::write(std::string_view bytes) const {
  const HANDLE handle = to_handle(descriptor_);
  // read_at() moves the file pointer, so each write names the end of the file.
  const bool is_regular = ::GetFileType(handle) == FILE_TYPE_DISK;
  while (!bytes.empty()) {
    OVERLAPPED end = make_position(-1);
    DWORD written = 0;
    check_result(::WriteFile(handle, bytes.data(), limit_transfer(bytes.size()), &written,
                             is_regular ? &end : nullptr));
    bytes.remove_prefix(written);
  }
}

std::size_t File::read_some(std::span<char> destination) const {
  DWORD size = 0;
  if (::ReadFile(to_handle(descriptor_), destination.data(), limit_transfer(destination.size()), &size,
                 nullptr) == 0 &&
      ::GetLastError() != ERROR_BROKEN_PIPE)
    throw_error();
  return size;
}

void File::read_at(std::int64_t offset, std::span<char> destination) const {
  while (!destination.empty()) {
    OVERLAPPED position = make_position(offset);
    DWORD size = 0;
    check_result(::ReadFile(to_handle(descriptor_), destination.data(), limit_transfer(destination.size()),
                            &size, &position));
    if (size == 0) throw_error(ERROR_HANDLE_EOF);
    destination = destination.subspan(size);
    offset += size;
  }
}

// The cache manager of Windows starts to write by itself within seconds.
void File::start_writeback() const {}

void File::sync() const { check_result(::FlushFileBuffers(to_handle(descriptor_))); }

bool File::try_lock() const {
  // A lock also denies reads and writes, so it covers a byte that no file reaches.
  OVERLAPPED position = make_position(std::int64_t{1} << 62);
  return ::LockFileEx(to_handle(descriptor_), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                      &position) != 0 ||
         ::GetLastError() != ERROR_LOCK_VIOLATION;
}

bool File::has_path(const fs::path& path) const {
  const auto named = find_file_id(path);
  return named && named == find_handle_id(to_handle(descriptor_));
}

void File::copy_permissions(const fs::path& reference) const {
  if (const OwnedHandle file =
          own_handle(::ReOpenFile(to_handle(descriptor_), READ_CONTROL | WRITE_DAC, share_all, 0)))
    copy_access_list(reference, file.get());
}

std::optional<FileId> find_file_id(const fs::path& path) {
  const OwnedHandle file = open_existing(path, FILE_READ_ATTRIBUTES);
  return file ? find_handle_id(file.get()) : std::nullopt;
}

bool is_stream_path(const fs::path& path) {
  return path == "-" || path == "/dev/null" || find_standard_stream(path) ||
         to_system_path(path).starts_with(LR"(\\.\)");
}

bool is_quota_error(std::error_code code) { return code.value() == ERROR_DISK_QUOTA_EXCEEDED; }

fs::path create_temporary_directory(const fs::path& parent, std::string_view prefix) {
  const fs::path path = parent / (std::string(prefix) + make_random_suffix());
  check_result(::CreateDirectoryW(to_system_path(path).c_str(), get_private_attributes()));
  return path;
}

void sync_directory(const fs::path& directory) {
  if (const OwnedHandle handle = open_existing(directory, GENERIC_WRITE)) ::FlushFileBuffers(handle.get());
}

}  // namespace spile::platform
