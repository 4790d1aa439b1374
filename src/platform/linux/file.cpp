#include "platform/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <system_error>
#include <tuple>

#include "platform/paths.hpp"

namespace spile::platform {
namespace {

namespace fs = std::filesystem;

constexpr mode_t owner_only = S_IRUSR | S_IWUSR;

[[noreturn]] void throw_system_error(int code) { throw std::system_error(code, std::generic_category()); }

int check_syscall(int result) {
  if (result < 0) throw_system_error(errno);
  return result;
}

int open_descriptor(const fs::path& path, File::Mode mode) {
  switch (mode) {
    case File::Mode::Read:
      return ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    case File::Mode::Overwrite:
      return ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, owner_only);
    case File::Mode::Append:
      return ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, owner_only);
    case File::Mode::CreateNew:
      return ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    case File::Mode::WriteExisting:
      return ::open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    case File::Mode::Lock:
      return ::open(path.c_str(), (find_file_id(path) ? 0 : O_CREAT) | O_RDONLY | O_CLOEXEC, owner_only);
  }
  std::unreachable();
}

/// Only root may change the owner; others can at least keep the group.
uid_t get_assignable_owner(const struct stat& status) { return ::geteuid() == 0 ? status.st_uid : -1; }

}  // namespace

File::File(int descriptor) : descriptor_(check_syscall(descriptor)) {}
File::File(const fs::path& path, Mode mode) : File(open_descriptor(path, mode)) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open_stream(const fs::path& path) {
  if (path == "-" || path == "/dev/stdout") return File(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  if (path == "/dev/stderr") return File(::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
  return File(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
}

File File::create_temporary() {
  std::string path = get_temporary_directory() / "spile-XXXXXX";
  File file(::mkostemp(path.data(), O_CLOEXEC));
  ::unlink(path.c_str());
  return file;
}

std::int64_t File::get_size() const {
  struct stat status{};
  check_syscall(::fstat(descriptor_, &status));
  return status.st_size;
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    if (const auto written = ::write(descriptor_, bytes.data(), bytes.size()); written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd request{.fd = descriptor_, .events = POLLOUT};
      ::poll(&request, 1, -1);
    } else if (errno != EINTR) {
      throw_system_error(errno);
    }
  }
}

std::size_t File::read_some(std::span<char> destination) const {
  const auto size = TEMP_FAILURE_RETRY(::read(descriptor_, destination.data(), destination.size()));
  if (size < 0) throw_system_error(errno);
  return size;
}

void File::read_at(std::int64_t offset, std::span<char> destination) const {
  const auto size = ::pread(descriptor_, destination.data(), destination.size(), offset);
  if (size != std::ssize(destination)) throw_system_error(size < 0 ? errno : EIO);
}

void File::start_writeback() const { ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

void File::sync() const { check_syscall(::fsync(descriptor_)); }

bool File::try_lock() const { return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

bool File::has_path(const fs::path& path) const {
  struct stat named{};
  struct stat opened{};
  return ::lstat(path.c_str(), &named) == 0 && ::fstat(descriptor_, &opened) == 0 &&
         named.st_ino == opened.st_ino && named.st_dev == opened.st_dev;
}

void File::copy_permissions(const fs::path& reference) const {
  if (struct stat status{}; ::stat(reference.c_str(), &status) == 0) {
    std::ignore = ::fchown(descriptor_, get_assignable_owner(status), status.st_gid);
    ::fchmod(descriptor_, status.st_mode & 0777);
  }
}

std::optional<FileId> find_file_id(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

bool is_stream_path(const fs::path& path) {
  std::error_code ignored;
  return path == "-" || path == "/dev/stdout" || path == "/dev/stderr" || path.parent_path() == "/dev/fd" ||
         fs::is_other(path, ignored);
}

bool is_quota_error(std::error_code code) { return code.value() == EDQUOT; }

void check_write_access(const fs::path& path) {
  check_syscall(::access(path.c_str(), fs::is_directory(path) ? W_OK | X_OK : W_OK));
}

void make_file_private(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    const int descriptor = open_descriptor(path, File::Mode::Append);
    if (descriptor >= 0) ::close(descriptor);
    return;
  }
  // A redirected stream is the shell's file.
  const bool is_stream = path.native().starts_with("/dev/std") || path.parent_path().filename() == "fd";
  if (S_ISREG(status.st_mode) && !is_stream) ::chmod(path.c_str(), owner_only);
}

void create_private_directory(const fs::path& path) {
  if (::mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_system_error(errno);
}

fs::path create_temporary_directory(const fs::path& parent, std::string_view prefix) {
  std::string path = parent / (std::string(prefix) + "XXXXXX");
  if (::mkdtemp(path.data()) == nullptr) throw_system_error(errno);
  return path;
}

void create_directory_like(const fs::path& directory, const fs::path& reference) {
  fs::create_directories(directory);
  if (struct stat status{}; ::stat(reference.c_str(), &status) == 0) {
    std::ignore = ::chown(directory.c_str(), get_assignable_owner(status), status.st_gid);
    ::chmod(directory.c_str(), (status.st_mode & 07777) | S_IRWXU);
  }
}

void exchange_directories(const fs::path& staging, const fs::path& target) {
  check_syscall(::renameat2(AT_FDCWD, staging.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE));
}

// The exchange is one system call, so it has no intermediate state.
void recover_directories(const fs::path& /*staging*/, const fs::path& /*target*/) {}

void replace_file(const fs::path& from, const fs::path& to) {
  check_syscall(::rename(from.c_str(), to.c_str()));
}

bool rename_without_replacing(const fs::path& from, const fs::path& to) {
  int result = ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE);
  if (result < 0 && (errno == EINVAL || errno == ENOSYS)) {  // as on NFS
    result = ::link(from.c_str(), to.c_str());
    if (result == 0) ::unlink(from.c_str());
  }
  if (result < 0 && errno == EEXIST) return false;
  check_syscall(result);
  return true;
}

void sync_directory(const fs::path& directory) {
  if (const int descriptor = ::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); descriptor >= 0) {
    ::fsync(descriptor);
    ::close(descriptor);
  }
}

}  // namespace spile::platform
