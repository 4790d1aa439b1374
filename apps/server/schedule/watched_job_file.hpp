#pragma once

#include <mutex>

#include "spile/job.hpp"

namespace spile::server {

/// The options of the server that a job with the options `own` takes over: `state` and the system.
Options select_inherited_options(const Options& server, const Options& own);

/// A job file that may be edited while the server runs. Thread-safe.
class WatchedJobFile {
 public:
  WatchedJobFile(const std::filesystem::path& path, Options server_options);

  const std::filesystem::path& get_path() const { return path_; }
  /// The file's name without its extension.
  std::string get_name() const { return path_.stem().string(); }

  /// Reads the file as it is now. Throws UsageError.
  Job load_job(const Options& overrides = {}) const;

  /// Loads the file if it has been modified since the last call, and returns whether it was.
  bool reload_if_modified();
  /// The latest valid version.
  std::optional<Job> get_job() const;
  /// Why the latest version is invalid.
  std::optional<Message> get_error() const;

 private:
  const std::filesystem::path path_;
  const Options server_options_;

  mutable std::mutex mutex_;
  std::optional<std::filesystem::file_time_type> modified_at_;
  std::optional<Job> job_;
  std::optional<Message> error_;
};

}  // namespace spile::server
