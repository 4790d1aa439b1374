#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "targets/db/database.hpp"

namespace spile {

/// Keeps the DuckDB files of a job open between its tables, since opening and closing a file costs more than
/// a small table does. Thread-safe.
class DuckDbFileCache {
 public:
  explicit DuckDbFileCache(std::stop_token stop) : stop_(std::move(stop)) {}

  /// Runs `load` while the file that `settings` name is open, and has the schema of their table. For another
  /// kind of target it only runs `load`.
  void run_with_open_file(const TargetSettings& settings, const std::function<void()>& load);

 private:
  struct File {
    std::unique_ptr<Database> database;
    int active_load_count = 0;
    std::int64_t started_load_count = 0;
    bool is_closing = false;
  };

  File& acquire_file(const TargetSettings& settings);
  void release_file(File& file);

  std::stop_token stop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, File> files_;
};

}  // namespace spile
