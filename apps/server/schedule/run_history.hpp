#pragma once

#include <mutex>

#include "server/schedule/history_database.hpp"
#include "server/schedule/run_record.hpp"

namespace spile::server {

struct RunFilter {
  std::optional<std::string> job;
  std::optional<std::int64_t> id;
  std::optional<std::int64_t> before_id;
  std::optional<RunRecord::Status> status;
  bool needs_outcome = false;  ///< leaves out running and skipped runs, and verifications
  std::int64_t limit = 1;
};

/// The latest runs of each job, and how far its schedule has been followed. Each change is durable on return.
/// Its members throw TargetError. Thread-safe.
class RunHistory {
 public:
  /// Opens or creates the file, and marks its unfinished runs as interrupted. Throws TargetError if another
  /// server has it open, and UsageError if a newer Spile wrote it.
  explicit RunHistory(const std::filesystem::path& path);

  /// Returns the time up to which the runs of `job` have been started or skipped. That is `now` for a new job
  /// and after a change of `schedule`, which has therefore missed no run.
  RunTime register_schedule(const std::string& job, const std::string& schedule, RunTime now);

  /// Stores `run` and sets its id. The first attempt of a scheduled run also advances the time of
  /// register_schedule().
  void add_run(RunRecord& run);
  void update_run(const RunRecord& run);
  /// Adds or replaces the outcome of an entry, and updates the rest of `run`.
  void set_entry(const RunRecord& run, const JobEntryReport& entry, const EntryDetails& details);

  /// The newest first.
  std::vector<RunRecord> list_runs(const RunFilter& filter) const;
  std::optional<RunRecord> find_latest_run(const RunFilter& filter) const;
  /// The results of summarize_entry(), in the order in which the entries started.
  nlohmann::ordered_json list_entries(std::int64_t run_id) const;
  /// The JSON of its EntryDetails; null if there are none, or no longer.
  nlohmann::ordered_json find_details(std::int64_t run_id, const std::string& name) const;

 private:
  void write_outcome(const RunRecord& run);
  void remove_old_runs(const std::string& job);

  mutable std::mutex mutex_;
  mutable HistoryDatabase database_;
};

}  // namespace spile::server
