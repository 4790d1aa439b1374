#pragma once

// The file operations that std::filesystem and std::fstream lack. They throw std::system_error unless noted.
// On Windows, modes 0600 and 0700 are an access control list of the user and the system.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>

namespace spile::platform {

#ifdef _WIN32
using NativeHandle = std::intptr_t;
#else
using NativeHandle = int;
#endif

/// Owns a file descriptor or handle, which child processes do not inherit. All I/O is unbuffered.
class File {
 public:
  enum class Mode {
    Read,           ///< the file may be replaced or removed while it is open
    Overwrite,      ///< empties the file; a new file gets mode 0600
    Append,         ///< a new file gets mode 0600
    CreateNew,      ///< fails with file_exists
    WriteExisting,  ///< neither follows a symlink nor blocks
    Lock,           ///< read-only, so it may be a directory; a new file gets mode 0600
  };

  File() = default;
  File(const std::filesystem::path& path, Mode mode);
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  /// Opens a pipe or a device for writing. "-" is stdout.
  static File open_stream(const std::filesystem::path& path);
  /// Creates a file in get_temporary_directory(), which the system removes once it is closed.
  static File create_temporary();

  std::int64_t get_size() const;
  /// Writes all of `bytes`.
  void write(std::string_view bytes) const;
  /// Reads on from the last call, also in a pipe. Returns zero at the end.
  std::size_t read_some(std::span<char> destination) const;
  /// Fills all of `destination`. Several threads may call it at once.
  void read_at(std::int64_t offset, std::span<char> destination) const;

  /// Starts writing to disk without waiting, which shortens a later sync().
  void start_writeback() const;
  void sync() const;

  /// Takes an exclusive lock for the lifetime of this object. Returns false if another holds it, and true if
  /// the file system has no locks.
  bool try_lock() const;
  /// Whether `path` still names this file.
  bool has_path(const std::filesystem::path& path) const;
  /// Copies mode, group and, for root, owner from `reference` if it exists. Does not throw.
  void copy_permissions(const std::filesystem::path& reference) const;

 private:
  explicit File(NativeHandle descriptor);

  NativeHandle descriptor_ = -1;
};

struct FileId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  bool operator==(const FileId&) const = default;
};

/// Follows symlinks. Returns nullopt if `path` does not exist.
std::optional<FileId> find_file_id(const std::filesystem::path& path);

/// Whether `path` is "-", a standard stream, a pipe or a device.
bool is_stream_path(const std::filesystem::path& path);

bool is_quota_error(std::error_code code);

/// Throws unless the user may write the file `path`, or create entries in the directory `path`.
void check_write_access(const std::filesystem::path& path);

/// Creates `path` with mode 0600, or gives that mode to the regular file that is there. Call it before
/// opening a file for raw rows. It ignores failures, which the caller's own open reports.
void make_file_private(const std::filesystem::path& path);

/// Creates `path` with mode 0700 unless it exists.
void create_private_directory(const std::filesystem::path& path);

/// Creates a directory with mode 0700 in `parent`, whose name is `prefix` and a random suffix.
std::filesystem::path create_temporary_directory(const std::filesystem::path& parent,
                                                 std::string_view prefix);

/// Creates `directory` with the permissions of `reference`, as File::copy_permissions() copies them.
void create_directory_like(const std::filesystem::path& directory, const std::filesystem::path& reference);

/// Swaps two directories. If the process is killed, `target` has its old or its new content.
void exchange_directories(const std::filesystem::path& staging, const std::filesystem::path& target);

/// Undoes an exchange_directories() that a failure of the machine has interrupted. Does not throw.
void recover_directories(const std::filesystem::path& staging, const std::filesystem::path& target);

/// Renames a file atomically, also while Spile has it or `to` open.
void replace_file(const std::filesystem::path& from, const std::filesystem::path& to);

/// Renames a file atomically, unless `to` exists. Returns false then.
bool rename_without_replacing(const std::filesystem::path& from, const std::filesystem::path& to);

/// Makes the entries of `directory` durable. Does not throw, since some file systems do not support this.
void sync_directory(const std::filesystem::path& directory);

}  // namespace spile::platform
