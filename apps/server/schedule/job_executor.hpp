#pragma once

#include "server/event_log.hpp"
#include "server/schedule/job_observer.hpp"
#include "server/schedule/run_history.hpp"
#include "server/schedule/watched_job_file.hpp"
#include "server/times.hpp"

namespace spile::server {

/// What all jobs of a server use. The referenced objects outlive the jobs.
struct JobServices {
  SystemConnector connector;
  RunHistory& history;
  EventLog& log;
  JobObserverFactory make_observer;
};

/// Runs one job, and records each attempt in the history, the log and the metrics. It runs one attempt
/// at a time.
class JobExecutor {
 public:
  /// What one run keeps between its attempts.
  struct Run {
    RunRecord::Trigger trigger = RunRecord::Trigger::Schedule;
    RunTime scheduled;
    Options overrides;
    int attempt_count = 0;
    std::optional<Job> job;  ///< loaded by the first attempt
    JobAttempts attempts;
  };

  JobExecutor(const WatchedJobFile& file, JobServices services);

  /// Records the start of the next attempt of `run`. Throws TargetError if the history cannot.
  RunRecord start_attempt(Run& run);
  /// Makes that attempt, which `stop` cancels. Returns the wait before a retry, or nullopt if the run is
  /// over.
  std::optional<std::chrono::milliseconds> finish_attempt(Run& run, RunRecord record,
                                                          const std::stop_token& stop);

  /// Adds `rows` and `seconds` to the summary of an entry that is running. Thread-safe.
  void add_progress(nlohmann::ordered_json& summary) const;

  /// Records that the run of `scheduled`, and any others up to now, do not take place.
  void skip_run(RunTime scheduled);

 private:
  /// Fills in the outcome of `record`, and returns whether a retry may improve it.
  bool execute_job(Run& run, RunRecord& record, const std::stop_token& stop);
  void record_state_change(RunRecord& record, const JobEntryReport& entry);
  JobListener make_listener(RunRecord& record);
  /// A run that has started goes on without its history.
  void update_history(const std::function<void()>& update);

  const WatchedJobFile& file_;
  JobServices services_;
  std::unique_ptr<JobObserver> observer_;
  std::map<std::string, EntryDetails> details_;  ///< of the running entries

  struct Progress {
    Clock::time_point started_at = Clock::now();
    std::int64_t row_count = 0;
  };
  mutable std::mutex progress_mutex_;
  std::map<std::string, Progress> progress_;
};

}  // namespace spile::server
