#include "runner/scheduler.hpp"

#include <thread>

#include "pipeline/compare/verify.hpp"
#include "pipeline/shared/reads.hpp"
#include "runner/duckdb_lock.hpp"
#include "runner/progress.hpp"
#include "runner/queue.hpp"
#include "runner/tasks.hpp"
#include "targets/db/duckdb_file_cache.hpp"

namespace spile::runner {
namespace {

using config::JobEntry;
using pipeline::SharedReads;
using enum JobEntryReport::State;

bool is_sap_failure(int exit_status) {
  return exit_status == ConnectionError({}, {}).exit_status() ||
         exit_status == ServerError({}, {}).exit_status();
}

class Scheduler {
 public:
  Scheduler(JobAction action, JobConnections& connections, const config::JobDefinition& job,
            JobAttempts& attempts, const JobListener& listener)
      : action_(action), connections_(connections), job_(job), attempts_(attempts), listener_(listener) {
    // With several systems, a failed logon fails only the entries of its system.
    if (job.get_systems().list_all().size() == 1) connections.get_identity(job.get_systems().get_main());
    const config::JobSettings settings = job.get_settings();
    if (settings.state.resumes && action == JobAction::Copy) progress_.emplace(job, *attempts.today);
    entries_ = connections.list_entries(progress_ ? progress_->today() : *attempts.today);
    duckdb_lock_.emplace(entries_, stop_);
    queue_.emplace(entries_);
    worker_count_ = std::clamp<std::int64_t>(static_cast<std::int64_t>(queue_->get_group_count()), 1,
                                             settings.parallel.value_or(connections.get_connection_limit()));
    for (const JobEntry& entry : entries_) reports_.push_back({entry.name});
    // Counted from the start, so that the first entry does not take the memory of all.
    *active_count_ = static_cast<int>(worker_count_);
  }

  JobResult run() {
    {
      std::vector<std::jthread> threads(worker_count_);
      for (auto& thread : threads) thread = std::jthread([this] { run_worker(); });
    }
    if (fatal_error_) std::rethrow_exception(fatal_error_);
    const bool all_done = std::ranges::all_of(reports_, [](const JobEntryReport& report) {
      return report.state == Done || report.state == DoneBefore;
    });
    if (progress_ && all_done) progress_->remove();
    if (progress_ && !all_done && !is_connection_lost_ && !stop_.stop_requested())
      progress_->mark_abandoned();
    return {std::move(entries_), std::move(reports_)};
  }

 private:
  EntryQueue::Group* claim_next_group(std::unique_lock<std::mutex>& lock) {
    while (!stop_.stop_requested() && !fatal_error_ && queue_->has_waiting_group()) {
      if (auto* group = queue_->claim_group()) return group;
      --*active_count_;
      resource_released_.wait(lock);
      ++*active_count_;
    }
    return nullptr;
  }

  void run_worker() {
    std::unique_lock lock(mutex_);
    while (EntryQueue::Group* group = claim_next_group(lock)) {
      // A query runs alone, and may attach these files.
      if (group->is_query) duckdb_files_.emplace(stop_);
      lock.unlock();
      run_group(group->entries);
      lock.lock();
      queue_->release_group(*group);
      resource_released_.notify_all();
    }
    --*active_count_;
  }

  void run_group(const std::vector<std::size_t>& indices) try {
    // One view, so that equal conditions refer to the same fields.
    const auto catalog = connections_.get_system(entries_[indices.front()].system).catalog();
    if (indices.size() == 1) return process_entry(indices.front(), catalog, nullptr);
    const auto memberships = SharedReads::make_group(indices.size());
    std::vector<std::jthread> threads;
    threads.reserve(indices.size());
    for (std::size_t i = 0; i < indices.size(); ++i) {
      threads.emplace_back([&, i] {
        process_entry(indices[i], catalog, memberships[i]);
        memberships[i]->leave();
      });
    }
  } catch (...) {
    record_fatal_error();
  }

  void record_fatal_error() {
    const std::scoped_lock lock(mutex_);
    fatal_error_ = std::current_exception();
  }

  void process_entry(std::size_t index, const std::shared_ptr<Catalog>& catalog,
                     const std::shared_ptr<SharedReads>& shared_reads) try {
    const JobEntry& entry = entries_[index];
    if (const auto skipped = find_skipped_report(entry)) return set_report(index, *skipped);
    set_report(index, {.name = entry.name, .state = Started});
    set_report(index, run_entry(entry.name, [&] {
                 return run_cancellably(stop_, [&] { return run_action(entry, catalog, shared_reads); });
               }));
  } catch (...) {
    record_fatal_error();
  }

  /// Nothing if the entry has to run.
  std::optional<JobEntryReport> find_skipped_report(const JobEntry& entry) try {
    if (action_ == JobAction::Verify && !entry.failure) {
      std::string obstacle = config::respell_for_job(entry.find_verify_obstacle());
      if (obstacle.empty() && is_write_only(job_.make_request(entry)))
        obstacle = "its format is not read back";
      if (!obstacle.empty())
        return JobEntryReport{.name = entry.name, .state = Skipped, .failure = {obstacle}};
    }
    if (const std::scoped_lock lock(mutex_); attempts_.final_reports.contains(entry.name))
      return attempts_.final_reports.at(entry.name);
    if (!progress_) return std::nullopt;
    const Identity identity = connections_.get_identity(entry.system);
    const std::scoped_lock lock(mutex_);
    if (!progress_->is_done(entry, identity)) return std::nullopt;
    return JobEntryReport{.name = entry.name, .state = DoneBefore};
  } catch (const Error&) {
    return std::nullopt;  // the run reports it
  }

  bool is_write_only(const CopyRequest& request) const {
    return !is_database(request.target.address) &&
           open_target(request.target, request.source.text, stop_)->get_kind() == Target::Kind::WriteOnly;
  }

  bool can_retry(const JobEntry& entry, int exit_status) const {
    // A target may fail after its commit, which only a checkpoint tells apart.
    const bool may_append_twice = entry.appends() && !progress_ && !is_sap_failure(exit_status);
    return is_transient_failure(exit_status) && !may_append_twice;
  }

  /// Whether a retry of the run leaves `entry` out.
  static bool is_final(const JobEntry& entry, const JobEntryReport& report) {
    // A query may have read the target of an entry that the retry loads.
    if (entry.is_query() && !entry.appends()) return false;
    return report.state != Started && !report.is_retryable;
  }

  void set_report(std::size_t index, JobEntryReport report) {
    const std::scoped_lock lock(mutex_);
    const JobEntry& entry = entries_[index];
    report.is_retryable = report.state == Failed && can_retry(entry, report.exit_status);
    if (is_final(entry, report)) {
      attempts_.final_reports[entry.name] =
          report.state == Done ? JobEntryReport{.name = entry.name, .state = DoneBefore} : report;
    }
    reports_[index] = std::move(report);
    if (progress_ && (reports_[index].state == Done || reports_[index].state == DoneBefore))
      progress_->set_done(entry, connections_.get_identity(entry.system));
    if (listener_.on_state_change) listener_.on_state_change(reports_[index]);
  }

  RunReport run_action(const JobEntry& entry, const std::shared_ptr<Catalog>& catalog,
                       const std::shared_ptr<SharedReads>& shared_reads) try {
    CopyRequest request =
        action_ == JobAction::Copy ? job_.make_request(entry) : job_.make_verify_request(entry);
    connections_.get_identity(entry.system);
    connections_.add_systems(request.query);
    request.shared_reads = shared_reads;
    auto& load_time = request.scan.transform.load_time;
    load_time = SharedReads::load_once(shared_reads.get(), "load time", [&] { return load_time; });
    request.scan.load.concurrent_reads = active_count_;
    if (progress_) request.state.checkpoint_directory = progress_->get_checkpoint_directory(entry);
    const RunContext run{.stop = stop_,
                         .on_progress =
                             [&](std::int64_t rows) {
                               if (!listener_.on_progress) return;
                               const std::scoped_lock lock(mutex_);
                               listener_.on_progress(entry.name, rows);
                             },
                         .on_warning =
                             [&](const std::string& message) {
                               const std::scoped_lock lock(mutex_);
                               if (listener_.on_warning) listener_.on_warning(entry.name, message);
                             }};
    RunReport report;
    if (action_ == JobAction::Verify) {
      pipeline::CopyContext context({request, run}, catalog);
      report = pipeline::verify(context, [&](const RowDifference& difference) {
        const std::scoped_lock lock(mutex_);
        if (listener_.on_difference) listener_.on_difference(entry.name, difference);
      });
    } else if (entry.is_query()) {
      report = copy_source(catalog, request, run);
    } else {
      duckdb_files_->run_with_open_file(request.target, [&] { report = copy_source(catalog, request, run); });
    }
    if (shared_reads && action_ == JobAction::Copy && !shared_reads->format_note().empty())
      report.target.notes.push_back(shared_reads->format_note());
    return report;
  } catch (const ConnectionError&) {
    is_connection_lost_ = true;
    throw;
  }

  JobAction action_;
  JobConnections& connections_;
  const config::JobDefinition& job_;
  JobAttempts& attempts_;  ///< guarded by mutex_
  const JobListener& listener_;
  std::stop_token stop_ = connections_.get_stop_token();
  std::optional<JobProgress> progress_;
  std::vector<JobEntry> entries_;
  std::int64_t worker_count_ = 1;
  /// The workers that have a group. They share the memory for pages.
  std::shared_ptr<std::atomic<int>> active_count_ = std::make_shared<std::atomic<int>>();
  std::atomic<bool> is_connection_lost_ = false;
  std::optional<DuckDbLock> duckdb_lock_;
  std::optional<DuckDbFileCache> duckdb_files_{std::in_place, stop_};

  std::mutex mutex_;
  std::condition_variable resource_released_;
  std::optional<EntryQueue> queue_;
  std::vector<JobEntryReport> reports_;
  std::exception_ptr fatal_error_;
};

}  // namespace

JobResult run_entries(JobAction action, JobConnections& connections, const config::JobDefinition& job,
                      JobAttempts& attempts, const JobListener& listener) {
  return Scheduler(action, connections, job, attempts, listener).run();
}

}  // namespace spile::runner
