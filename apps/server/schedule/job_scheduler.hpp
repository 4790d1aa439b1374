#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <nlohmann/json_fwd.hpp>

#include "server/schedule/job_observer.hpp"
#include "spile/job.hpp"

namespace spile::server {

class EventLog;
class RunHistory;
class ScheduledJob;
class WatchedJobFile;
struct RunFilter;

/// The job files of a server: those of the option `jobs`, and those in `job-directory`. Thread-safe.
class JobScheduler {
 public:
  enum class Mode {
    Server,  ///< follows the schedules
    Local,   ///< runs jobs on request only, with one history for each job directory
  };

  /// Loads the files, resolves the systems and passwords of `jobs` without a logon, and opens the history in
  /// `state` if there may be a job. `server_file` is no job. Throws UsageError or TargetError. `log` and
  JobScheduler(Mode mode, Options options, std::filesystem::path server_file, SystemConnector connector,
               EventLog& log, JobObserverFactory make_observer);
  /// Cancels the runs, and waits for them.
  ~JobScheduler();

  void start();
  /// No run starts after this.
  void stop_scheduling();
  /// Call it after stop_scheduling(). Waits for the runs until `deadline`, and then cancels them.
  void cancel_runs_at(std::chrono::steady_clock::time_point deadline);

  /// Applies the files that have been added, changed or removed.
  void refresh_jobs();
  /// Whether the option `jobs` names it.
  bool is_listed(const std::string& name) const;
  /// Null if there is none.
  std::shared_ptr<ScheduledJob> find_job(const std::string& name) const;

  nlohmann::ordered_json list_jobs() const;
  nlohmann::ordered_json list_runs(const RunFilter& filter) const;
  /// As RunHistory::find_details().
  nlohmann::ordered_json find_details(std::int64_t run_id, const std::string& entry) const;

 private:
  using Jobs = std::vector<std::shared_ptr<ScheduledJob>>;

  void add_job(std::unique_ptr<WatchedJobFile> file);
  Jobs get_jobs() const;

  const Mode mode_;
  const Options options_;
  const std::filesystem::path server_file_;
  const SystemConnector connector_;
  EventLog& log_;
  JobObserverFactory make_observer_;
  std::unique_ptr<RunHistory> history_;  ///< null without jobs

  mutable std::mutex mutex_;
  enum class State { Created, Started, Stopped } state_ = State::Created;
  Jobs jobs_;
};

}  // namespace spile::server
