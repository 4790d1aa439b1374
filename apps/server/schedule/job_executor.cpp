#include "server/schedule/job_executor.hpp"

#include <algorithm>

namespace spile::server {

using Json = nlohmann::ordered_json;
using Status = RunRecord::Status;

JobExecutor::JobExecutor(const WatchedJobFile& file, JobServices services)
    : file_(file),
      services_(std::move(services)),
      observer_(services_.make_observer ? services_.make_observer(file.get_name())
                                        : std::make_unique<JobObserver>()) {
  for (const RunFilter& filter :
       {RunFilter{.job = file.get_name(), .status = Status::Succeeded, .needs_outcome = true},
        RunFilter{.job = file.get_name(), .needs_outcome = true}}) {
    if (const auto run = services_.history.find_latest_run(filter)) observer_->set_last_run(*run);
  }
}

RunRecord JobExecutor::start_attempt(Run& run) {
  RunRecord record{.job = file_.get_name(),
                   .trigger = run.trigger,
                   .attempt = ++run.attempt_count,
                   .scheduled = run.scheduled,
                   .started = get_current_time()};
  services_.history.add_run(record);
  if (record.trigger != RunRecord::Trigger::Verify) observer_->record_start();
  services_.log.write("run_started", {{"id", record.id},
                                      {"job", record.job},
                                      {"trigger", record.get_trigger_name()},
                                      {"attempt", record.attempt}});
  return record;
}

std::optional<std::chrono::milliseconds> JobExecutor::finish_attempt(Run& run, RunRecord record,
                                                                     const std::stop_token& stop) {
  details_.clear();
  const bool is_retryable = execute_job(run, record, stop) && !record.is_manual();
  record.finished = get_current_time();
  record.status = record.exit_status == 0 ? Status::Succeeded
                  : stop.stop_requested() ? Status::Cancelled
                                          : Status::Failed;
  const bool will_retry = record.status == Status::Failed && is_retryable && run.job &&
                          record.attempt <= run.job->options().number("run-retries");
  if (record.trigger != RunRecord::Trigger::Verify) observer_->record_end(record);
  update_history([&] { services_.history.update_run(record); });
  Json event = record.to_json();
  event["will_retry"] = will_retry;
  services_.log.write("run_finished", std::move(event));
  return will_retry ? std::optional(run.job->options().duration("run-retry-wait")) : std::nullopt;
}

bool JobExecutor::execute_job(Run& run, RunRecord& record, const std::stop_token& stop) try {
  if (!run.job) run.job = file_.load_job(run.overrides);
  const JobReport report =
      run.trigger == RunRecord::Trigger::Verify
          ? run.job->verify_attempt(services_.connector, stop, make_listener(record))
          : run.job->run_attempt(services_.connector, stop, run.attempts, make_listener(record));
  if (!report.has_run) {
    throw UsageError({file_.get_path().string() + " only makes a plan, and loads nothing",
                      "remove `explain`, and name a system other than dummy"});
  }
  record.exit_status = report.get_exit_status();
  const auto failed =
      std::ranges::find(report.entries, JobEntryReport::State::Failed, &JobEntryReport::state);
  if (failed != report.entries.end())
    record.set_failure({failed->name + ": " + failed->failure.problem, failed->failure.remedy});
  return std::ranges::any_of(report.entries, &JobEntryReport::is_retryable);
} catch (const Error& error) {
  record.exit_status = error.exit_status();
  record.set_failure({error.problem(), error.remedy()});
  return is_transient_failure(error.exit_status());
} catch (const std::exception& error) {
  record.exit_status = Error(Message()).exit_status();
  record.set_failure({error.what()});
  return true;
}

void JobExecutor::record_state_change(RunRecord& record, const JobEntryReport& entry) {
  const bool is_start = entry.state == JobEntryReport::State::Started;
  if (const std::scoped_lock lock(progress_mutex_); is_start) progress_[entry.name] = {};
  record.row_count += entry.run.verification ? entry.run.verification->sap_rows : entry.run.target.rows;
  EntryDetails details = std::exchange(details_[entry.name], {});
  details.add_report(entry.run);
  update_history([&] { services_.history.set_entry(record, entry, details); });
  if (is_start) return;
  Json event{{"id", record.id}, {"job", record.job}};
  event.update(summarize_entry(entry));
  services_.log.write("run_entry", std::move(event));
}

JobListener JobExecutor::make_listener(RunRecord& record) {
  return {
      .on_state_change = [this, &record](const JobEntryReport& entry) { record_state_change(record, entry); },
      .on_warning =
          [this, &record](const std::string& name, const std::string& message) {
            details_[name].add_note(message);
            services_.log.write("run_warning",
                                {{"id", record.id}, {"job", record.job}, {"name", name}, {"text", message}});
          },
      .on_difference = [this](const std::string& name,
                              const RowDifference& difference) { details_[name].add_difference(difference); },
      .on_progress =
          [this](const std::string& name, std::int64_t row_count) {
            const std::scoped_lock lock(progress_mutex_);
            progress_[name].row_count = row_count;
          }};
}

void JobExecutor::add_progress(Json& summary) const {
  const std::scoped_lock lock(progress_mutex_);
  const auto found = progress_.find(summary["name"]);
  if (summary["status"] != "started" || found == progress_.end()) return;
  summary["rows"] = found->second.row_count;
  summary["seconds"] = std::chrono::duration<double>(Clock::now() - found->second.started_at).count();
}

void JobExecutor::update_history(const std::function<void()>& update) try {
  update();
} catch (const TargetError& error) {
  services_.log.write("job_error",
                      {{"job", file_.get_name()}, {"error", error.problem()}, {"remedy", error.remedy()}});
}

void JobExecutor::skip_run(RunTime scheduled) {
  const RunTime now = get_current_time();
  RunRecord record{.job = file_.get_name(),
                   .trigger = RunRecord::Trigger::Missed,
                   .status = Status::Skipped,
                   .scheduled = scheduled,
                   .started = now,
                   .finished = now};
  services_.history.add_run(record);
  observer_->record_end(record);
  services_.log.write("run_skipped", record.to_json());
}

}  // namespace spile::server
