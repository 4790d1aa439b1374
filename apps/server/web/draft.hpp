#pragma once

#include "server/web/services.hpp"
#include "spile/editing.hpp"

namespace spile::server {

/// The `settings` or `job_settings` of a request. Each value is a text, a list of texts or null.
SettingChanges parse_setting_changes(const ApiRequest& request, const char* name);

/// Throws HttpError if there is no job of the request's `job`.
std::shared_ptr<ScheduledJob> require_job(const ApiRequest& request);

/// A job file with the unsaved changes of a request. Every read of the page is an entry of one, so that a
/// preview shows what a run would load.
struct Draft {
  /// Throws UsageError or HttpError.
  explicit Draft(const ApiRequest& request);

  std::filesystem::path path;
  std::string entry;
  std::unique_ptr<JobDocument> document;
  ResolvedSection section;
};

}  // namespace spile::server
