#pragma once

#include <nlohmann/json.hpp>

#include "server/authenticator.hpp"
#include "server/http.hpp"
#include "server/schedule/job_scheduler.hpp"
#include "server/system_registry.hpp"

namespace spile::server {

struct ApiRequest;
class Source;

using Json = nlohmann::ordered_json;

/// The systems whose tables `spile serve` publishes.
struct PublishedSystems {
  std::vector<std::string> names;
  std::function<std::unique_ptr<Source>(const ApiRequest&, const std::stop_token&)> open_source;
};

/// What the web page's API uses. The referenced objects outlive it.
struct WebServices {
  Options options;
  const Endpoint& endpoint;
  Authenticator& authenticator;
  SystemRegistry& systems;
  JobScheduler& scheduler;
  const PublishedSystems* published = nullptr;  ///< null in `spile ui`

  bool is_local() const { return published == nullptr; }
  /// Where new jobs are saved, or where their paths would start.
  std::filesystem::path get_job_directory() const {
    return options.text(options.has("job-directory") ? "job-directory" : "connection-directory");
  }
  /// The options that connect `system`, which is a saved connection, a sandbox or the server's own `sap`.
  /// Throws HttpError.
  Options get_connection_options(const std::string& system) const;
};

/// An authenticated request of the JSON API.
struct ApiRequest {
  const WebServices& services;
  const HttpRequest& http;
  Principal principal;
  Json parameters;  ///< an object: the body, or else the query string
  /// Stopped when the client has gone or the server stops.
  std::stop_token stop;

  /// Empty if it is absent.
  std::string get_text(const char* name) const { return parameters.value(name, ""); }
  /// Throws UsageError if it is absent or empty.
  std::string require_text(const char* name) const;
  /// Throws UsageError unless it is from 1 to `max`.
  std::optional<std::int64_t> find_number(const char* name, std::int64_t max) const;
};

struct ApiRoute {
  HttpServer::Method method;
  std::string path;
  Role role;
  std::function<Json(const ApiRequest&)> handle;
};

std::vector<ApiRoute> list_connection_routes();
std::vector<ApiRoute> list_table_routes();
std::vector<ApiRoute> list_job_routes();

}  // namespace spile::server
