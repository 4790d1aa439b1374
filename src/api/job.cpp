#include "spile/job.hpp"

#include <algorithm>

#include "api/load_pipeline.hpp"

namespace spile {
namespace {

System connect_alone(const Options& options) { return connect(options); }

}  // namespace

bool is_transient_failure(int exit_status) {
  return std::ranges::contains(
      std::array{Error(Message()).exit_status(), ConnectionError({}, {}).exit_status(),
                 ServerError({}, {}).exit_status(), TargetError(Message()).exit_status()},
      exit_status);
}

Job::Job(const std::filesystem::path& path, const Options& overrides)
    : runner_(load_pipeline().open_job(path, overrides)) {}

const Options& Job::options() const { return runner_->get_options(); }

std::optional<std::chrono::sys_seconds> Job::find_next_run(std::chrono::sys_seconds after) const {
  return runner_->find_next_run(after);
}

std::vector<Options> Job::list_connection_options() const { return runner_->list_connection_options(); }

System Job::connect(std::string_view password) const {
  return spile::connect(list_connection_options().front(), password);
}

JobReport Job::run(const System& system, const JobListener& listener) const {
  JobAttempts attempts;
  return runner_->run(system, connect_alone, attempts, listener);
}

JobReport Job::run_attempt(const SystemConnector& connector, const std::stop_token& stop,
                           JobAttempts& attempts, const JobListener& listener) const {
  const System system = connector(list_connection_options().front()).with_context({.stop = stop});
  return runner_->run(system, connector, attempts, listener);
}

JobReport Job::verify(const System& system, const JobListener& listener) const {
  return runner_->verify(system, connect_alone, listener);
}

JobReport Job::verify_attempt(const SystemConnector& connector, const std::stop_token& stop,
                              const JobListener& listener) const {
  const System system = connector(list_connection_options().front()).with_context({.stop = stop});
  return runner_->verify(system, connector, listener);
}

std::filesystem::path create_state_directory(const Options& options, std::string_view name) {
  return load_pipeline().create_state_directory(parse_state_settings(options), name);
}

}  // namespace spile
