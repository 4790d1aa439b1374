#include "server/schedule/job_scheduler.hpp"

#include <fmt/format.h>

#include <ranges>

#include "server/password_hash.hpp"
#include "server/schedule/scheduled_job.hpp"
#include "spile/text.hpp"

namespace spile::server {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

std::vector<std::unique_ptr<WatchedJobFile>> load_job_files(const Options& options, bool needs_schedules) {
  std::vector<std::unique_ptr<WatchedJobFile>> files;
  for (const std::string& path : options.list("jobs")) {
    auto file = std::make_unique<WatchedJobFile>(path, options);
    file->reload_if_modified();
    if (!file->load_job().options().has("schedule") && needs_schedules) {
      throw UsageError(
          {path + " has no schedule",
           "add a line such as schedule = '15 2 * * *' above its first section or to [defaults]"});
    }
    for (const auto& other : files) {
      if (other->get_name() != file->get_name()) continue;
      throw UsageError({fmt::format("the jobs {} and {} both have the name {}", other->get_path().string(),
                                    file->get_path().string(), file->get_name()),
                        "list each file once, and give each a file name of its own"});
    }
    files.push_back(std::move(file));
  }
  return files;
}

/// The first connect() of a system sets its budget, and finds a missing password.
void connect_systems(const Options& options, std::span<const std::unique_ptr<WatchedJobFile>> files,
                     const SystemConnector& connector) {
  if (options.has("sap") && !files.empty()) connector(options);
  for (const auto& file : files) std::ranges::for_each(file->load_job().list_connection_options(), connector);
}

/// Tells a job, also an invalid one, from the TOML files of other programs.
bool is_job_file(const fs::path& path) try {
  if (std::error_code ignored;
      lower(path.extension().string()) != ".toml" || !fs::is_regular_file(path, ignored))
    return false;
  return std::ranges::any_of(split(lower(read_text_file(path.string())), '\n'), [](const std::string& line) {
    const std::string_view text = trim(line);
    return trim(text.substr(text.starts_with('[') ? 1 : 0)).starts_with("tables");
  });
} catch (const UsageError&) {
  return false;
}

}  // namespace

JobScheduler::JobScheduler(Mode mode, Options options, fs::path server_file, SystemConnector connector,
                           EventLog& log, JobObserverFactory make_observer)
    : mode_(mode),
      options_(std::move(options)),
      server_file_(std::move(server_file)),
      connector_(std::move(connector)),
      log_(log),
      make_observer_(std::move(make_observer)) {
  auto files = load_job_files(options_, mode == Mode::Server);
  const std::string directory = options_.text("job-directory");
  if (files.empty() && directory.empty()) return;
  if (std::error_code ignored; !directory.empty() && !fs::is_directory(directory, ignored))
    throw UsageError({"--job-directory " + directory + " is no directory", "create it first"});
  if (mode == Mode::Server) connect_systems(options_, files, connector_);
  history_ = std::make_unique<RunHistory>(
      mode == Mode::Server ? create_state_directory(options_, "server") / "history.db"
                           : create_state_directory(options_, "ui") /
                                 (compute_signature("history", fs::canonical(directory).string()) + ".db"));
  for (auto& file : files) add_job(std::move(file));
  refresh_jobs();
}

JobScheduler::~JobScheduler() {
  stop_scheduling();
  cancel_runs_at({});
}

void JobScheduler::add_job(std::unique_ptr<WatchedJobFile> file) {
  const auto job = std::make_shared<ScheduledJob>(std::move(file),
                                                  JobServices{connector_, *history_, log_, make_observer_});
  job->reload_file();
  if (state_ == State::Started && mode_ == Mode::Server) job->start();
  jobs_.push_back(job);
}

void JobScheduler::refresh_jobs() {
  const std::scoped_lock lock(mutex_);
  if (state_ == State::Stopped) return;
  std::error_code ignored;
  std::erase_if(jobs_, [&](const auto& job) {
    return job->is_idle() && !is_listed(job->get_name()) && !fs::exists(job->get_path(), ignored);
  });
  for (const auto& job : jobs_) job->reload_file();
  for (const fs::path& path : fs::directory_iterator(options_.text("job-directory"), ignored)) {
    if (!std::ranges::contains(jobs_, path.stem().string(), &ScheduledJob::get_name) && is_job_file(path) &&
        !fs::equivalent(path, server_file_, ignored))
      add_job(std::make_unique<WatchedJobFile>(path, options_));
  }
  std::ranges::sort(jobs_ | std::views::drop(options_.list("jobs").size()), {}, &ScheduledJob::get_name);
}

bool JobScheduler::is_listed(const std::string& name) const {
  return std::ranges::contains(options_.list("jobs"), name,
                               [](const fs::path& path) { return path.stem().string(); });
}

JobScheduler::Jobs JobScheduler::get_jobs() const {
  const std::scoped_lock lock(mutex_);
  return jobs_;
}

std::shared_ptr<ScheduledJob> JobScheduler::find_job(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(jobs_, name, &ScheduledJob::get_name);
  return found == jobs_.end() ? nullptr : *found;
}

void JobScheduler::start() {
  const std::scoped_lock lock(mutex_);
  if (state_ != State::Created) return;
  state_ = State::Started;
  if (mode_ == Mode::Server) std::ranges::for_each(jobs_, &ScheduledJob::start);
}

void JobScheduler::stop_scheduling() {
  const std::scoped_lock lock(mutex_);
  state_ = State::Stopped;
  std::ranges::for_each(jobs_, &ScheduledJob::stop_scheduling);
}

void JobScheduler::cancel_runs_at(std::chrono::steady_clock::time_point deadline) {
  for (const auto& job : get_jobs()) job->cancel_run_at(deadline);
}

Json JobScheduler::find_details(std::int64_t run_id, const std::string& entry) const {
  return history_ ? history_->find_details(run_id, entry) : Json();
}

Json JobScheduler::list_jobs() const {
  Json jobs = Json::array();
  for (const auto& job : get_jobs()) jobs.push_back(job->to_json());
  return jobs;
}

Json JobScheduler::list_runs(const RunFilter& filter) const {
  Json runs = Json::array();
  if (!history_) return runs;
  for (const RunRecord& run : history_->list_runs(filter)) {
    runs.push_back(run.to_json());
    Json& entries = runs.back()["tables"] = history_->list_entries(run.id);
    if (const auto job = run.status == RunRecord::Status::Running ? find_job(run.job) : nullptr) {
      for (Json& entry : entries) job->get_executor().add_progress(entry);
    }
  }
  return runs;
}

}  // namespace spile::server
