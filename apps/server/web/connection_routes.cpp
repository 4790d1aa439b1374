#include "platform/process.hpp"
#include "server/web/source.hpp"
#include "spile/diagnosis.hpp"
#include "spile/editing.hpp"
#include "spile/redaction.hpp"
#include "spile/text.hpp"

namespace spile::server {
namespace {

/// `id` is null for an entry that cannot be used.
Json describe_system(const Json& id, const ConnectionSummary& summary) {
  return {{"id", id},
          {"name", redact_secrets(summary.name)},
          {"address", redact_secrets(summary.address)},
          {"origin", summary.origin},
          {"note", redact_secrets(summary.note)}};
}

/// The default system is the first.
Json list_systems(const ApiRequest& request) {
  const WebServices& services = request.services;
  Json systems = Json::array();
  for (const std::string& name : services.is_local() ? std::vector<std::string>() : services.published->names)
    systems.push_back(describe_system(published_prefix + name, {.name = name, .origin = "published"}));
  if (request.principal.role != Role::Administrator) return systems;

  const std::string own = services.options.text("sap");
  auto saved = list_connections(services.get_connection_options(""));
  const auto own_entries = std::ranges::stable_partition(
      saved, [&](const auto& entry) { return lower(entry.name) == lower(own); });
  const bool has_variable = own.empty() && platform::find_env("SPILE_SAP");
  if (has_variable) systems.push_back(describe_system("", {.origin = "SPILE_SAP"}));
  if (!own.empty() && own_entries.begin() == saved.begin())
    systems.push_back(describe_system(own, {.name = own, .origin = "--sap"}));
  for (const ConnectionSummary& entry : saved) {
    const bool is_usable = !entry.name.empty() || (!entry.address.empty() && own.empty() && !has_variable);
    systems.push_back(describe_system(is_usable ? Json(entry.name) : Json(), entry));
  }
  return systems;
}

Json describe_keys(const std::map<std::string, std::optional<std::string>>& keys) {
  Json json = Json::object();
  for (const auto& [name, value] : keys) json[name] = value ? Json(redact_secrets(*value)) : Json();
  return json;
}

Json get_connection(const ApiRequest& request) {
  const std::string name = request.get_text("name");
  const ConnectionDetails details = describe_connection(request.services.get_connection_options(name));
  const bool has_session_password = !request.services.systems.get_password_keys(name).empty();
  return {{"file", details.path.string()},
          {"keys", describe_keys(details.keys)},
          {"inherited_keys", describe_keys(details.inherited_keys)},
          {"has_session_password", has_session_password},
          {"needs_password", details.needs_password && !has_session_password}};
}

Json put_connection(const ApiRequest& request) {
  const std::string name = request.require_text("name");
  const auto has_name = [&](const ConnectionSummary& other) { return lower(other.name) == lower(name); };
  if (request.parameters.value("create", false) &&
      std::ranges::any_of(list_connections(request.services.get_connection_options("")), has_name))
    throw HttpError(HttpError::Status::Conflict,
                    {"there is a connection " + name + " already", "choose another name"});
  KeyChanges changes;
  for (const auto& [key, value] : request.parameters.value("keys", std::map<std::string, Json>()))
    changes[key] = value.is_null() ? std::nullopt : std::optional(value.get<std::string>());
  const std::string password = request.get_text("session_password");
  if (!changes.empty()) save_connection(name, changes);
  // The password in memory may not fit the new keys.
  if (!changes.empty() || !password.empty()) request.services.systems.set_password(name, password);
  request.services.systems.clear_caches();
  return Json::object();
}

Json delete_connection(const ApiRequest& request) {
  remove_connection(request.require_text("name"));
  request.services.systems.set_password(request.get_text("name"), "");
  request.services.systems.clear_caches();
  return Json::object();
}

/// Like `spile doctor`, it logs on anew and once.
Json test_connection(const ApiRequest& request) {
  constexpr std::array verdicts{"ok", "note", "failed"};
  SystemRegistry& systems = request.services.systems;
  const std::string name = request.get_text("name");
  const Options options = request.services.get_connection_options(name);
  Json result{{"findings", Json::array()}, {"authorizations", Json::array()}};
  const auto add_finding = [&](const Finding& finding) {
    result["findings"].push_back({{"verdict", verdicts[std::to_underlying(finding.severity)]},
                                  {"subject", finding.subject},
                                  {"text", redact_secrets(finding.text)}});
  };
  const System system = systems.get_connections()
                            .connect_directly(options, systems.get_password_keys(name),
                                              [&](const auto& step, const auto& detail) {
                                                add_finding({.subject = step, .text = detail});
                                              })
                            .with_context({.stop = request.stop});
  const Diagnosis diagnosis =
      diagnose(system, request.parameters.value("tables", std::vector<std::string>()), add_finding);
  for (const auto& [object, values, purpose, is_required, is_granted] : diagnosis.authorizations) {
    result["authorizations"].push_back({{"object", object},
                                        {"values", values},
                                        {"purpose", purpose},
                                        {"required", is_required},
                                        {"granted", is_granted ? Json(*is_granted) : Json()}});
  }
  result["exit_status"] = diagnosis.exit_status;
  systems.clear_caches();
  return result;
}

}  // namespace

std::vector<ApiRoute> list_connection_routes() {
  using enum HttpServer::Method;
  return {{Get, "systems", Role::Reader, list_systems},
          {Get, "connection", Role::Administrator, get_connection},
          {Put, "connection", Role::Administrator, put_connection},
          {Delete, "connection", Role::Administrator, delete_connection},
          {Post, "doctor", Role::Administrator, test_connection}};
}

}  // namespace spile::server
