#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string_view>

#include "platform/file.hpp"
#include "spile/error.hpp"

namespace spile {

/// A file that is replaced atomically: readers see the old content until commit().
///
/// Data goes to `.NAME.spile-partial` in the same directory. That file is also the lock against a concurrent
/// run, and replaces one left by a killed run. Missing directories are created, symlinks are followed, and
/// the old file's permissions are kept. "-" (standard output), pipes and devices are written directly. All
/// members throw TargetError, and write() also ClosedPipe.
class AtomicFile {
 public:
  /// Long enough for a killed run to release the lock, and for another run to finish a small file.
  static constexpr std::chrono::milliseconds default_lock_timeout{1000};

  explicit AtomicFile(const std::filesystem::path& path, const std::stop_token& stop = {},
                      std::chrono::milliseconds lock_timeout = default_lock_timeout);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  /// Discards the content unless it was committed.
  ~AtomicFile();

  /// Unbuffered.
  void write(std::string_view bytes);

  /// Syncs the content to disk and renames it to the final path.
  void commit();

  /// Throws if the file could not be written, without changing anything.
  static void check(const std::filesystem::path& path);
  static bool is_stream(const std::filesystem::path& path);

 private:
  void lock_partial_file(std::chrono::milliseconds lock_timeout, const std::stop_token& stop);

  std::filesystem::path path_;
  std::filesystem::path partial_;  ///< empty for a stream, and once committed
  platform::File file_;
  std::int64_t unsynced_bytes_ = 0;
};

/// Replaces the file at `path` atomically.
void write_file(const std::filesystem::path& path, std::string_view content);

/// Throws TargetError for a system call that failed with `code`.
[[noreturn]] void throw_file_error(std::string_view action, const std::filesystem::path& path,
                                   std::error_code code);

}  // namespace spile
