#pragma once

#include <condition_variable>
#include <future>

#include "server/schedule/job_executor.hpp"

namespace spile::server {

/// Runs one job by its schedule or on request, and never twice at once. Thread-safe.
class ScheduledJob {
 public:
  ScheduledJob(std::unique_ptr<WatchedJobFile> file, const JobServices& services);
  /// Cancels the current run, and waits for it.
  ~ScheduledJob();

  /// Starts to follow the schedule.
  void start();
  /// No run or retry starts after this.
  void stop_scheduling();
  /// Call it after stop_scheduling(). Cancels a run that has not ended by `deadline`, without waiting for
  /// that.
  void cancel_run_at(std::chrono::steady_clock::time_point deadline);

  /// Starts a run outside the schedule, and returns its id. Throws HttpError if the job is running.
  std::int64_t start_run(RunRecord::Trigger trigger, const Options& overrides);
  /// Cancels the current run and its retries, without waiting.
  void cancel_run();
  bool is_idle() const;
  /// Applies an edit of the file without delay.
  void reload_file();

  std::string get_name() const { return file_->get_name(); }
  const std::filesystem::path& get_path() const { return file_->get_path(); }
  const JobExecutor& get_executor() const { return executor_; }
  /// Its schedule, state, next run and last outcome.
  nlohmann::ordered_json to_json() const;

 private:
  enum class State { Waiting, Running, Retrying };
  /// Makes the job Waiting again on destruction.
  struct ReleaseClaim {
    void operator()(ScheduledJob* job) const { job->set_state(State::Waiting); }
  };
  using Claim = std::unique_ptr<ScheduledJob, ReleaseClaim>;

  void follow_schedule();
  void resume_stopped_run();
  /// Starts or skips the run that is due, or else waits for up to a second.
  void handle_next_run();
  /// Makes the job Running. Returns the token that cancels that run, or nullopt if none may start.
  std::optional<std::stop_token> claim_run();
  void execute_run(RunRecord::Trigger trigger, RunTime scheduled);
  /// Returns the time up to which its runs have been handled.
  RunTime register_schedule(const Job& job);
  void set_state(State state, std::optional<RunTime> retry_time = {});
  void log_error(const Message& message) const;
  /// Returns without delay after stop_scheduling().
  void sleep_for(std::chrono::milliseconds duration);

  const std::unique_ptr<WatchedJobFile> file_;
  const JobServices services_;
  JobExecutor executor_;
  std::stop_source scheduling_stop_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  State state_ = State::Waiting;
  std::optional<RunTime> retry_time_;
  RunTime idle_since_;  ///< a run that was due until then is a missed one
  std::stop_source run_stop_;
  bool follows_schedule_ = false;

  std::mutex manual_run_mutex_;
  // Last, since their destructors wait for the threads.
  std::future<void> manual_run_;
  std::future<void> schedule_thread_;
};

}  // namespace spile::server
