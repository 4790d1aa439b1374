#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "targets/file/output.hpp"
#include "targets/store/input_file.hpp"

namespace spile {

struct StoredFile {
  std::string path;  ///< relative to the listed directory
  std::int64_t bytes = 0;
  std::chrono::sys_seconds modified;
};

struct ListOptions {
  bool recursive = false;
  std::string start_after;  ///< selects the relative paths that sort after it
};

/// A file system: local, or a bucket. Paths use `/`. Thread-safe. Members throw TargetError or Cancelled.
class Store {
 public:
  virtual ~Store() = default;

  virtual bool is_remote() const = 0;
  /// The path as the user would write it, without secrets.
  virtual std::string display_name(const std::string& path) const = 0;

  virtual std::unique_ptr<Output> create(const std::string& path) = 0;
  /// Atomically creates the file with all of `content`, unless it exists. Returns false if it exists. After
  /// an exception, the file may have been created.
  virtual bool create_exclusive(const std::string& path, std::string_view content) = 0;
  /// Null if there is no such file. Given its size in `bytes`, an object store sends no request, and reports
  /// a missing file at the first read.
  virtual std::shared_ptr<InputFile> open(const std::string& path,
                                          std::optional<std::int64_t> bytes = {}) = 0;
  /// The files in `directory`, which has no trailing slash, sorted by path. A missing directory is empty.
  virtual std::vector<StoredFile> list(const std::string& directory, const ListOptions& options = {}) = 0;
  /// Returns whether the file is absent afterwards, and does not throw. After a stop request and during
  /// stack unwinding it still works, with a short timeout.
  virtual bool remove(const std::string& path) = 0;
  /// Throws if a file cannot be created at `path`, as far as that is detectable without writing.
  virtual void check(const std::string& path) = 0;
  /// Aborts the incomplete uploads of killed runs to paths that start with `prefix` and that `is_own_path`
  /// accepts. Only S3 keeps such uploads indefinitely.
  virtual void abort_stale_uploads(const std::string& /*prefix*/,
                                   const std::function<bool(const std::string&)>& /*is_own_path*/) {}

  std::optional<std::string> read_content(const std::string& path);
  /// SHA-256; empty if there is no such file.
  std::string compute_checksum(const std::string& path);
};

/// What --to names, if it is not a database.
struct FileLocation {
  std::shared_ptr<Store> store;
  std::string path;
  std::stop_token stop;  ///< ends the wait for a local lock
};

/// Credentials and endpoints that an Iceberg catalog vends, such as s3.access-key-id. They override the
/// environment, and unknown keys are ignored.
using StoreProperties = std::map<std::string, std::string>;

/// Throws UsageError for a scheme that is not known.
FileLocation resolve_location(const std::string& target, const std::stop_token& stop = {},
                              const StoreProperties& properties = {});

/// Mutual exclusion for stores without locks: the later run takes the lease, and the earlier one fails.
class Lease {
 public:
  /// For the file or dataset `name` in `directory`.
  Lease(Store& store, const std::string& directory, const std::string& name);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { store_.remove(marker_); }

  /// Throws TargetError if another run has taken over.
  void confirm() const;

 private:
  Store& store_;
  std::string marker_;
};

}  // namespace spile
