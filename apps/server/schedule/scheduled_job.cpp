#include "server/schedule/scheduled_job.hpp"

#include "server/http.hpp"
#include "spile/redaction.hpp"

namespace spile::server {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::ordered_json;
using Status = RunRecord::Status;
using Trigger = RunRecord::Trigger;

/// How soon an edit of the file or a step of the clock is noticed.
constexpr std::chrono::milliseconds poll_interval = 1s;
/// A run that would start later than this, as after a suspend, is a missed one.
constexpr std::chrono::milliseconds max_start_delay = 1min;
constexpr std::chrono::milliseconds wait_after_error = 30s;

constexpr std::array state_names{"waiting", "running", "retrying"};

std::optional<RunTime> find_next_run(const Job& job, RunTime after) {
  return job.find_next_run(std::chrono::floor<std::chrono::seconds>(after));
}

bool makes_up_missed_runs(const Job& job) { return job.options().text("missed-runs") == "once"; }

}  // namespace

ScheduledJob::ScheduledJob(std::unique_ptr<WatchedJobFile> file, const JobServices& services)
    : file_(std::move(file)), services_(services), executor_(*file_, services) {}

ScheduledJob::~ScheduledJob() {
  stop_scheduling();
  cancel_run();
}

void ScheduledJob::start() {
  if (const auto job = file_->get_job()) register_schedule(*job);
  const std::scoped_lock lock(mutex_);
  idle_since_ = get_current_time();
  follows_schedule_ = true;
  schedule_thread_ = std::async(std::launch::async, [this] { follow_schedule(); });
}

void ScheduledJob::stop_scheduling() { scheduling_stop_.request_stop(); }

void ScheduledJob::cancel_run_at(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [&] { return state_ == State::Waiting; });
  lock.unlock();
  cancel_run();
}

void ScheduledJob::cancel_run() {
  std::unique_lock lock(mutex_);
  const std::stop_source stop = run_stop_;
  lock.unlock();
  stop.request_stop();
}

bool ScheduledJob::is_idle() const {
  const std::scoped_lock lock(mutex_);
  return state_ == State::Waiting;
}

std::optional<std::stop_token> ScheduledJob::claim_run() {
  const std::scoped_lock lock(mutex_);
  if (state_ != State::Waiting || scheduling_stop_.stop_requested()) return std::nullopt;
  state_ = State::Running;
  run_stop_ = {};
  return run_stop_.get_token();
}

std::int64_t ScheduledJob::start_run(Trigger trigger, const Options& overrides) {
  const std::scoped_lock lock(manual_run_mutex_);
  const auto stop = claim_run();
  if (!stop)
    throw HttpError(HttpError::Status::Conflict,
                    {"the job " + get_name() + " is still running", "wait, or cancel it"});
  Claim claim(this);
  JobExecutor::Run run{.trigger = trigger, .scheduled = get_current_time(), .overrides = overrides};
  const RunRecord record = executor_.start_attempt(run);
  manual_run_ = std::async(std::launch::async, [this, run, record, stop, claim = std::move(claim)]() mutable {
    const Claim own = std::move(claim);
    executor_.finish_attempt(run, record, *stop);
  });
  return record.id;
}

void ScheduledJob::reload_file() {
  if (!file_->reload_if_modified()) return;
  if (const auto error = file_->get_error()) log_error(*error);
}

void ScheduledJob::follow_schedule() {
  for (bool is_first = true; !scheduling_stop_.stop_requested(); is_first = false) {
    try {
      is_first ? resume_stopped_run() : handle_next_run();
    } catch (const std::exception& error) {
      log_error({error.what()});
      sleep_for(wait_after_error);
    }
  }
}

void ScheduledJob::resume_stopped_run() {
  const auto job = file_->get_job();
  // Without checkpoints, the run would repeat its finished appends.
  if (!job || !job->options().flag("resume") || !makes_up_missed_runs(*job)) return;
  const auto last = services_.history.find_latest_run({.job = get_name(), .needs_outcome = true});
  if (!last || last->is_manual()) return;
  // A run that kills the server must not do so at every start.
  if (last->status == Status::Cancelled ||
      (last->status == Status::Interrupted && last->trigger != Trigger::Resume))
    execute_run(Trigger::Resume, last->scheduled);
}

RunTime ScheduledJob::register_schedule(const Job& job) {
  const std::string schedule = job.options().text("schedule") + " " + job.options().text("time-zone");
  return services_.history.register_schedule(get_name(), schedule, get_current_time());
}

void ScheduledJob::handle_next_run() {
  reload_file();
  const auto job = file_->get_job();
  std::unique_lock lock(mutex_);
  const RunTime idle_since = idle_since_;
  const bool is_waiting = state_ == State::Waiting;
  lock.unlock();
  const auto due = job && is_waiting ? find_next_run(*job, register_schedule(*job)) : std::nullopt;
  const RunTime now = get_current_time();
  if (!due || now < *due) {
    sleep_for(due ? std::min(*due - now, poll_interval) : poll_interval);
  } else if (*due > idle_since && now - *due <= max_start_delay) {
    execute_run(Trigger::Schedule, *due);
  } else if (makes_up_missed_runs(*job)) {
    execute_run(Trigger::Missed, *due);
  } else {
    executor_.skip_run(*due);
  }
}

void ScheduledJob::execute_run(Trigger trigger, RunTime scheduled) {
  const auto stop = claim_run();
  if (!stop) return;
  const Claim claim(this);
  const std::stop_callback end_retry_wait(*stop, [this] {
    const std::scoped_lock lock(mutex_);
    changed_.notify_all();
  });
  JobExecutor::Run run{.trigger = trigger, .scheduled = scheduled};
  while (!scheduling_stop_.stop_requested() && !stop->stop_requested()) {
    set_state(State::Running);
    const auto retry_wait = executor_.finish_attempt(run, executor_.start_attempt(run), *stop);
    if (!retry_wait) break;
    set_state(State::Retrying, get_current_time() + *retry_wait);
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, scheduling_stop_.get_token(), *retry_wait,
                      [&] { return stop->stop_requested(); });
  }
}

void ScheduledJob::set_state(State state, std::optional<RunTime> retry_time) {
  const std::scoped_lock lock(mutex_);
  state_ = state;
  retry_time_ = retry_time;
  if (state == State::Waiting) idle_since_ = get_current_time();
  changed_.notify_all();
}

void ScheduledJob::log_error(const Message& message) const {
  services_.log.write("job_error",
                      {{"job", get_name()}, {"error", message.problem}, {"remedy", message.remedy}});
}

void ScheduledJob::sleep_for(std::chrono::milliseconds duration) {
  std::unique_lock lock(mutex_);
  std::condition_variable_any().wait_for(lock, scheduling_stop_.get_token(), duration, [] { return false; });
}

Json ScheduledJob::to_json() const {
  const auto job = file_->get_job();
  const auto get_option = [&](std::string_view name) {
    return job && job->options().has(name) ? Json(job->options().text(name)) : Json();
  };
  const auto find_run = [&](const RunFilter& filter) {
    const auto run = services_.history.find_latest_run(filter);
    return run ? run->to_json() : Json();
  };
  std::unique_lock lock(mutex_);
  const auto next_run = job && follows_schedule_ ? find_next_run(*job, get_current_time()) : std::nullopt;
  Json json{{"name", get_name()},
            {"file", file_->get_path().string()},
            {"schedule", get_option("schedule")},
            {"time_zone", get_option("time-zone")},
            {"state", state_names[std::to_underlying(state_)]},
            {"next_run", format_run_time(retry_time_ ? retry_time_ : next_run)}};
  lock.unlock();
  json["last_run"] = find_run({.job = get_name(), .needs_outcome = true});
  json["last_success"] = find_run({.job = get_name(), .status = Status::Succeeded, .needs_outcome = true});
  if (const auto error = file_->get_error())
    json.update({{"error", redact_secrets(error->problem)}, {"remedy", redact_secrets(error->remedy)}});
  return json;
}

}  // namespace spile::server
