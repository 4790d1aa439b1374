#include "server/schedule/watched_job_file.hpp"

#include <utility>

namespace spile::server {

Options select_inherited_options(const Options& server, const Options& own) {
  std::vector<std::string_view> names{"state"};
  // The server's password must not be sent to another system.
  if (!own.has("sap")) {
    names.append_range(std::array{"sap", "property"});
    if (server.has("sap")) names.emplace_back("connection-directory");
    if (!own.has("password-file") && !own.has("password-command") && !own.has("property"))
      names.append_range(std::array{"password-file", "password-command"});
  }
  Options inherited;
  for (const std::string_view name : names) {
    if (own.has(name) || !server.has(name)) continue;
    for (const std::string& value : server.list(name)) inherited.set(name, value);
  }
  return inherited;
}

WatchedJobFile::WatchedJobFile(const std::filesystem::path& path, Options server_options)
    : path_(std::filesystem::absolute(path).lexically_normal()), server_options_(std::move(server_options)) {}

Job WatchedJobFile::load_job(const Options& overrides) const {
  return Job(path_, overrides.over(select_inherited_options(server_options_, Job(path_).options())));
}

bool WatchedJobFile::reload_if_modified() {
  const std::scoped_lock lock(mutex_);
  std::error_code ignored;
  const auto modified_at = std::filesystem::last_write_time(path_, ignored);
  if (std::exchange(modified_at_, modified_at) == modified_at) return false;
  try {
    job_ = load_job();
    error_.reset();
  } catch (const Error& error) {
    error_ = {error.problem(), error.remedy()};
  }
  return true;
}

std::optional<Job> WatchedJobFile::get_job() const {
  const std::scoped_lock lock(mutex_);
  return job_;
}

std::optional<Message> WatchedJobFile::get_error() const {
  const std::scoped_lock lock(mutex_);
  return error_;
}

}  // namespace spile::server
