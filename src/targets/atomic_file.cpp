#include "targets/atomic_file.hpp"

#include <fmt/format.h>
#include <simdutf.h>

#include <cstring>

#include "targets/interruption.hpp"

namespace spile {
namespace {

namespace fs = std::filesystem;
using platform::File;

constexpr std::int64_t writeback_bytes = 8 << 20;

fs::path resolve_symlinks(fs::path path) {
  std::error_code ignored;
  for (int hops = 0; hops < 40 && fs::is_symlink(path, ignored); ++hops) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

fs::path get_parent_directory(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

/// Leaves room for a suffix, and cuts no character in two.
std::string shorten_name(const std::string& name) {
  return name.substr(0, simdutf::trim_partial_utf8(name.data(), std::min<std::size_t>(name.size(), 230)));
}

/// Returns nullopt if opening fails with `expected_error`.
std::optional<File> try_open(const fs::path& path, File::Mode mode, std::errc expected_error) try {
  return File(path, mode);
} catch (const std::system_error& error) {
  if (error.code() != expected_error) throw;
  return std::nullopt;
}

}  // namespace

void throw_file_error(std::string_view action, const fs::path& path, std::error_code code) {
  using enum std::errc;
  std::string remedy;
  if (code == no_space_on_device || code == file_too_large || platform::is_quota_error(code))
    remedy = "free some space or write elsewhere";
  if (code == permission_denied || code == read_only_file_system || code == operation_not_permitted)
    remedy = "choose a writable directory";
  if (code == is_a_directory) remedy = "name a file, or end the path with / for a dataset of Parquet parts";
  if (code == text_file_busy) remedy = "close the program that has it open";
  throw TargetError({fmt::format("cannot {} {}: {}", action, path.string(), code.message()), remedy});
}

bool AtomicFile::is_stream(const fs::path& path) { return platform::is_stream_path(path); }

void AtomicFile::check(const fs::path& path) try {
  if (is_stream(path)) return;
  std::error_code ignored;
  if (fs::is_directory(path, ignored))
    throw_file_error("write", path, make_error_code(std::errc::is_a_directory));
  if (fs::exists(path, ignored)) platform::check_write_access(path);
  fs::path directory = get_parent_directory(resolve_symlinks(path));
  while (!fs::exists(directory, ignored) && directory != get_parent_directory(directory))
    directory = get_parent_directory(directory);
  if (!fs::is_directory(directory, ignored))
    throw_file_error("write", path, make_error_code(std::errc::not_a_directory));
  platform::check_write_access(directory);
} catch (const std::system_error& error) {
  throw_file_error("write", path, error.code());
}

AtomicFile::AtomicFile(const fs::path& path, const std::stop_token& stop,
                       std::chrono::milliseconds lock_timeout)
    : path_(path) {
  if (is_stream(path)) {
    try {
      file_ = File::open_stream(path);
    } catch (const std::system_error& error) {
      throw_file_error("open", path, error.code());
    }
    return;
  }
  check(path);
  path_ = resolve_symlinks(path);
  std::error_code error;
  if (fs::create_directories(get_parent_directory(path_), error); error)
    throw_file_error("write", path, error);
  partial_ = get_parent_directory(path_) / ("." + shorten_name(path_.filename().string()) + ".spile-partial");
  lock_partial_file(lock_timeout, stop);
  file_.copy_permissions(path_);
}

void AtomicFile::lock_partial_file(std::chrono::milliseconds lock_timeout, const std::stop_token& stop) try {
  const LockWait lock_wait(lock_timeout, stop);
  do {
    auto file = try_open(partial_, File::Mode::CreateNew, std::errc::file_exists);
    const bool is_new = file.has_value();
    if (!is_new) file = try_open(partial_, File::Mode::WriteExisting, std::errc::no_such_file_or_directory);
    // The last holder may have renamed the file since we opened it.
    if (!file || !file->try_lock() || !file->has_path(partial_)) continue;
    if (is_new) {
      file_ = std::move(*file);
      return;
    }
    std::error_code ignored;
    fs::remove(partial_, ignored);
  } while (lock_wait.wait_for_retry());
  throw_if_stopped(stop);
  throw TargetError(
      {.problem = "another run is writing " + path_.string(), .remedy = "wait until it has ended"});
} catch (const std::system_error& error) {
  throw_file_error("write", path_, error.code());
}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  if (!partial_.empty()) fs::remove(partial_, ignored);
}

void AtomicFile::write(std::string_view bytes) try {
  file_.write(bytes);
  unsynced_bytes_ += std::ssize(bytes);
  if (!partial_.empty() && unsynced_bytes_ >= writeback_bytes) {
    file_.start_writeback();
    unsynced_bytes_ = 0;
  }
} catch (const std::system_error& error) {
  if (error.code() == std::errc::broken_pipe) throw ClosedPipe();
  throw_file_error("write", path_ == "-" ? "to standard output" : path_, error.code());
}

void AtomicFile::commit() try {
  if (partial_.empty()) return;
  file_.sync();
  if (!file_.has_path(partial_)) {
    partial_.clear();
    throw_file_error("finish", path_, make_error_code(std::errc::no_such_file_or_directory));
  }
  try {
    platform::replace_file(partial_, path_);
  } catch (const std::system_error& error) {
    throw_file_error("replace", path_, error.code());
  }
  partial_.clear();
  file_ = {};  // on Windows, an open file prevents the renaming of its directory
  platform::sync_directory(get_parent_directory(path_));
} catch (const std::system_error& error) {
  throw_file_error("write", path_, error.code());
}

void write_file(const fs::path& path, std::string_view content) {
  AtomicFile file(path);
  file.write(content);
  file.commit();
}

}  // namespace spile
