#include "server/schedule/run_filter.hpp"
#include "server/schedule/scheduled_job.hpp"
#include "server/web/draft.hpp"
#include "spile/text.hpp"

namespace spile::server {
namespace {

/// Between reading a job file and replacing it.
std::mutex edit_mutex;

Json list_jobs(const ApiRequest& request) {
  request.services.scheduler.refresh_jobs();
  return request.services.scheduler.list_jobs();
}

Json get_job(const ApiRequest& request) {
  request.services.scheduler.refresh_jobs();
  const auto document = open_job_document(require_job(request)->get_path(), false);
  Json job{
      {"settings", document->get_defaults()}, {"entries", Json::array()}, {"text", document->get_text()}};
  for (const auto& [name, table, settings, inherited_settings, has_target_section] :
       document->list_sections()) {
    job["entries"].push_back({{"name", name},
                              {"table", table},
                              {"settings", settings},
                              {"inherited_settings", inherited_settings},
                              {"has_target_section", has_target_section}});
  }
  return job;
}

/// A list, such as that of masks, would otherwise lose the items that another user has added.
void require_expected_settings(const ApiRequest& request, const std::string& entry) {
  const SettingChanges expected = parse_setting_changes(request, "expected_settings");
  if (expected.empty()) return;
  for (const JobSection& section :
       open_job_document(require_job(request)->get_path(), false)->list_sections()) {
    for (const auto& [name, texts] : expected) {
      const auto found = section.settings.find(name);
      if (upper(section.name) == upper(entry) &&
          (found == section.settings.end() ? std::nullopt : std::optional(found->second)) != texts)
        throw HttpError(HttpError::Status::Conflict,
                        {"the setting " + name + " has been changed elsewhere meanwhile",
                         "discard your changes, and make them again"});
    }
  }
}

/// The page suggests the same address for each design of a table.
void reject_shared_target(const ApiRequest& request, const Draft& draft) {
  const auto get_target = [](const ResolvedSection& section) {
    return std::tuple(section.table, section.options.text("to"), section.options.text("table"));
  };
  const Options& options = draft.section.options;
  if (options.text("mode") != "replace" || options.has("delete-where")) return;
  for (const Json& job : request.services.scheduler.list_jobs()) {
    if (job.contains("error") || job["name"] == request.get_text("job")) continue;
    const auto document = open_job_document(job["file"].get<std::string>(), false);
    for (const JobSection& section : document->list_sections()) {
      if (section.table == draft.section.table &&
          get_target(document->resolve_section(section.name, {})) == get_target(draft.section))
        throw HttpError(HttpError::Status::Conflict,
                        {"the job " + job["name"].get<std::string>() + " loads this target too",
                         "choose another address or table"});
    }
  }
}

Json put_job(const ApiRequest& request) {
  request.require_text("job");
  if (request.get_text("create") == "job" && !request.services.options.has("job-directory"))
    throw UsageError({"this server has no directory for new jobs", "start it with --job-directory"});
  const std::scoped_lock lock(edit_mutex);
  const Draft draft(request);
  request.get_text("create").empty() ? require_expected_settings(request, draft.entry)
                                     : reject_shared_target(request, draft);
  draft.document->save();
  request.services.scheduler.refresh_jobs();
  return {{"file", draft.path.string()}, {"entry", draft.entry}};
}

Json delete_job(const ApiRequest& request) {
  const std::scoped_lock lock(edit_mutex);
  const auto job = require_job(request);
  if (request.parameters.contains("entry")) {
    const auto document = open_job_document(job->get_path(), false);
    document->remove_section(request.require_text("entry"));
    document->save();
  } else if (!job->is_idle() || request.services.scheduler.is_listed(job->get_name())) {
    throw HttpError(HttpError::Status::Conflict,
                    {.problem = "a job cannot be deleted while it runs, or while --jobs names it"});
  } else {
    std::filesystem::remove(job->get_path());
  }
  request.services.scheduler.refresh_jobs();
  return Json::object();
}

Json list_runs(const ApiRequest& request) {
  return request.services.scheduler.list_runs(parse_run_filter(request.http.parameters));
}

Json get_run_details(const ApiRequest& request) {
  const RunFilter filter = parse_run_filter({{"id", request.require_text("id")}});
  const Json details =
      request.services.scheduler.find_details(filter.id.value_or(0), request.require_text("entry"));
  return details.is_null() ? Json::object() : details;
}

Json start_run(const ApiRequest& request) {
  const bool verifies = request.parameters.value("verify", false);
  Options overrides;
  for (const auto& [name, texts] : parse_setting_changes(request, "settings")) {
    const bool is_allowed = name == "only" || name == "max-deletes" ||
                            (verifies ? name == "repair" || name == "keys-only" : name == "full");
    if (!is_allowed) throw UsageError({"this run has no setting " + name, "change the job instead"});
    for (const std::string& text : texts.value_or(std::vector<std::string>())) overrides.set(name, text);
  }
  using enum RunRecord::Trigger;
  return {{"id", require_job(request)->start_run(verifies ? Verify : Manual, overrides)}};
}

Json cancel_run(const ApiRequest& request) {
  require_job(request)->cancel_run();
  return Json::object();
}

}  // namespace

std::vector<ApiRoute> list_job_routes() {
  using enum HttpServer::Method;
  return {{Get, "jobs", Role::Monitor, list_jobs},       {Get, "job", Role::Administrator, get_job},
          {Put, "job", Role::Administrator, put_job},    {Delete, "job", Role::Administrator, delete_job},
          {Get, "runs", Role::Monitor, list_runs},       {Get, "run", Role::Administrator, get_run_details},
          {Post, "run", Role::Administrator, start_run}, {Delete, "run", Role::Administrator, cancel_run}};
}

}  // namespace spile::server
