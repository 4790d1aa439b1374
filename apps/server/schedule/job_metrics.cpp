#include "server/schedule/job_metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>

namespace spile::server {
namespace {

using enum RunRecord::Status;

// Prometheus uses the label `job` for the scrape target.
constexpr const char* job_label = "job_name";

prometheus::Gauge& add_gauge(prometheus::Registry& registry, const std::string& job, const std::string& name,
                             const std::string& help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add({{job_label, job}});
}

prometheus::Counter& add_counter(prometheus::Registry& registry, const prometheus::Labels& labels,
                                 const std::string& name, const std::string& help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry).Add(labels);
}

class JobMetrics final : public JobObserver {
 public:
  JobMetrics(prometheus::Registry& registry, const std::string& job);

  void record_start() override;
  void record_end(const RunRecord& run) override;
  void set_last_run(const RunRecord& run) override;

 private:
  prometheus::Gauge& running_;
  prometheus::Gauge& last_success_time_;
  prometheus::Gauge& last_run_failed_;
  prometheus::Gauge& last_run_seconds_;
  prometheus::Gauge& last_run_rows_;
  prometheus::Counter& rows_;
  std::map<RunRecord::Status, prometheus::Counter*> runs_;
};

JobMetrics::JobMetrics(prometheus::Registry& registry, const std::string& job)
    : running_(add_gauge(registry, job, "spile_job_running", "1 while the job runs")),
      last_success_time_(add_gauge(registry, job, "spile_job_last_success_timestamp_seconds",
                                   "End of the last successful run; 0 if there is none")),
      last_run_failed_(
          add_gauge(registry, job, "spile_job_last_run_failed", "1 if the last run did not succeed")),
      last_run_seconds_(
          add_gauge(registry, job, "spile_job_last_run_duration_seconds", "Duration of the last run")),
      last_run_rows_(add_gauge(registry, job, "spile_job_last_run_rows", "Rows that the last run loaded")),
      rows_(add_counter(registry, {{job_label, job}}, "spile_job_rows_total", "Rows that runs have loaded")) {
  for (const RunRecord::Status status : {Succeeded, Failed, Cancelled, Skipped}) {
    const std::string name(RunRecord::status_names[std::to_underlying(status)]);
    runs_[status] = &add_counter(registry, {{job_label, job}, {"status", name}}, "spile_job_runs_total",
                                 "Runs that have ended, including retries");
  }
}

void JobMetrics::record_start() { running_.Set(1); }

void JobMetrics::record_end(const RunRecord& run) {
  if (run.status != Skipped) set_last_run(run);
  rows_.Increment(static_cast<double>(run.row_count));
  runs_.at(run.status)->Increment();
  running_.Set(0);
}

void JobMetrics::set_last_run(const RunRecord& run) {
  if (run.status == Succeeded)
    last_success_time_.Set(std::chrono::duration<double>(run.finished->time_since_epoch()).count());
  last_run_failed_.Set(run.status == Succeeded ? 0 : 1);
  last_run_seconds_.Set(run.get_seconds().value_or(0));
  last_run_rows_.Set(static_cast<double>(run.row_count));
}

}  // namespace

std::unique_ptr<JobObserver> make_job_metrics(prometheus::Registry& registry, const std::string& job) {
  return std::make_unique<JobMetrics>(registry, job);
}

}  // namespace spile::server
