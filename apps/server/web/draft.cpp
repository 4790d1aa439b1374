#include "server/web/draft.hpp"

#include <fmt/format.h>

#include "server/option_groups.hpp"
#include "server/schedule/scheduled_job.hpp"
#include "spile/text.hpp"

namespace spile::server {
namespace {

using enum HttpError::Status;

constexpr std::size_t max_job_name_bytes = 100;

std::filesystem::path make_new_job_path(const ApiRequest& request, const std::string& name) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c >= 0x80 || std::string_view("_-. ").contains(c);
  };
  if (name.size() > max_job_name_bytes || name.starts_with('.') || trim(name) != name ||
      !std::ranges::all_of(name, is_allowed)) {
    throw UsageError({fmt::format("a job cannot be named {:?}", name.substr(0, max_job_name_bytes)),
                      fmt::format("use up to {} letters, digits, _ and -", max_job_name_bytes)});
  }
  auto path = request.services.get_job_directory() / (name + ".toml");
  if (!name.empty() && (exists(symlink_status(path)) || request.services.scheduler.find_job(name)))
    throw HttpError(Conflict, {"the name " + name + " is taken", "choose another"});
  return path;
}

/// A job of `spile serve` takes the server's own system without naming it.
SettingChanges make_system_settings(const WebServices& services, const std::string& system) {
  SettingChanges settings;
  if (!services.is_local() && lower(system) == lower(services.options.text("sap"))) return settings;
  Options options = services.get_connection_options(system);
  if (options.text("connection-directory") == services.get_job_directory())
    options.unset("connection-directory");
  for (const auto& [name, values] : options.values()) {
    auto& texts = settings[name].emplace();
    for (const std::string& value : values) texts.push_back(replace_all(value, "${", "$${"));
  }
  return settings;
}

/// What an entry of an existing job needs in order to read `system`.
SettingChanges make_entry_system_settings(const WebServices& services, const JobDocument& document,
                                          const std::string& system) {
  const SettingTexts defaults = document.get_defaults();
  const std::string own =
      defaults.contains("sap") ? join(defaults.at("sap"), ",") : services.options.text("sap");
  if (lower(own) == lower(system)) return {};
  if (system.empty()) throw UsageError({"this job reads " + own, "save the table in a new job"});
  return {{"sap", services.get_connection_options(system).list("sap")}};
}

}  // namespace

SettingChanges parse_setting_changes(const ApiRequest& request, const char* name) {
  SettingChanges changes;
  for (const auto& [option, value] : request.parameters.value(name, std::map<std::string, Json>())) {
    if (value.is_null()) {
      changes[option];
    } else {
      changes[option] = (value.is_array() ? value : Json::array({value})).get<std::vector<std::string>>();
    }
  }
  return changes;
}

std::shared_ptr<ScheduledJob> require_job(const ApiRequest& request) {
  const std::string name = request.require_text("job");
  auto job = request.services.scheduler.find_job(name);
  if (!job) throw HttpError(NotFound, {.problem = "there is no job " + name});
  return job;
}

Draft::Draft(const ApiRequest& request) {
  const WebServices& services = request.services;
  const std::string create = request.get_text("job").empty() ? "job" : request.get_text("create");
  if (create != "job" && create != "entry" && !create.empty())
    throw UsageError({"create cannot be " + create, "give job or entry"});
  path = create == "job" ? make_new_job_path(request, request.get_text("job"))
                         : require_job(request)->get_path();
  document = open_job_document(path, create == "job");
  entry = trim(request.require_text(request.get_text("entry").empty() ? "table" : "entry"));

  SettingChanges changes = parse_setting_changes(request, "settings");
  const bool has_entry = std::ranges::contains(document->list_sections(), upper(entry),
                                               [](const JobSection& other) { return upper(other.name); });
  if (create.empty() && !has_entry) throw HttpError(NotFound, {.problem = "the job has no entry " + entry});
  if (!create.empty()) {
    if (has_entry)
      throw HttpError(Conflict, {"the job has an entry " + entry + " already", "give this one another name"});
    const std::string table = upper(trim(request.require_text("table")));
    if ((table + entry).find_first_of("*?,") != std::string::npos)
      throw UsageError({.problem = "the name of a table or an entry has no *, ? or comma"});
    if (upper(entry) != table) changes["source"] = {table};
    const std::string system = request.get_text("system");
    create == "job" ? document->change_defaults(make_system_settings(services, system))
                    : changes.merge(make_entry_system_settings(services, *document, system));
  }
  document->change_defaults(parse_setting_changes(request, "job_settings"));
  document->change_section(entry, changes);
  section =
      document->resolve_section(entry, select_inherited_options(services.options, document->get_options()));
}

}  // namespace spile::server
