#include "server/web/web_app.hpp"

#include "server/web/assets.hpp"

namespace spile::server {
namespace {

using enum HttpServer::Method;

constexpr int max_json_depth = 8;

Json parse_parameters(const HttpRequest& request) {
  Json parameters = Json::object();
  if (request.body.empty()) {
    for (const auto& [name, text] : request.parameters) parameters[name] = text;
    return parameters;
  }
  const auto limit_depth = [](int depth, auto, const auto&) {
    if (depth > max_json_depth) throw UsageError({.problem = "the request's JSON is nested too deeply"});
    return true;
  };
  // The parser's own message would quote the body, which may hold a password.
  parameters = Json::parse(request.body, limit_depth, false);
  if (!parameters.is_object()) throw UsageError({.problem = "the request's body is no JSON object"});
  return parameters;
}

Json describe_session(const ApiRequest& request) {
  constexpr std::array role_names{"reader", "monitor", "administrator"};
  const WebServices& services = request.services;
  Json session{{"user", request.principal.user},
               {"role", role_names[std::to_underlying(request.principal.role)]},
               {"local", services.is_local()},
               {"version", version()}};
  if (request.principal.role == Role::Administrator && services.options.has("job-directory"))
    session["job_directory"] = services.options.text("job-directory");
  return session;
}

Json close_session(const ApiRequest& request) {
  request.services.authenticator.close_session(request.principal);
  return Json::object();
}

}  // namespace

class WebApp::ActiveRequest {
 public:
  explicit ActiveRequest(WebApp& app) : app_(app) {
    const std::scoped_lock lock(app_.mutex_);
    if (app_.is_draining_) throw Cancelled();
    ++app_.active_count_;
  }
  ActiveRequest(const ActiveRequest&) = delete;
  ActiveRequest& operator=(const ActiveRequest&) = delete;
  ~ActiveRequest() {
    const std::scoped_lock lock(app_.mutex_);
    --app_.active_count_;
    app_.request_ended_.notify_all();
  }

 private:
  WebApp& app_;
};

WebApp::WebApp(WebServices services)
    : services_(std::move(services)), guard_(services_.endpoint, services_.options.list("http-hosts")) {}

HttpResponse WebApp::handle_api_request(const ApiRoute& route, const HttpRequest& request) try {
  guard_.check_request(request);
  const Principal principal = services_.authenticator.admit(request.authorization, request.peer_address);
  principal.require_role(route.role);
  const ActiveRequest active(*this);
  const std::stop_source stop;
  const Watchdog::Watch watch(watchdog_, [&] {
    if (stop_.stop_requested() || request.has_departed()) stop.request_stop();
  });
  const Json result =
      route.handle({services_, request, principal, parse_parameters(request), stop.get_token()});
  return {.body = format_json(result), .headers = {{"Spile-Session", principal.session_token}}};
} catch (const Json::type_error& error) {
  throw UsageError({.problem = std::string("a value of the request has the wrong type: ") + error.what()});
}

void WebApp::add_routes(HttpServer& http) {
  std::vector<ApiRoute> routes{
      {Get, "session", Role::Reader, describe_session},
      {Delete, "session", Role::Reader, close_session},
      {Post, "download", Role::Reader, std::bind_front(&Downloads::prepare_download, &downloads_)},
      {Get, "download", Role::Reader, std::bind_front(&Downloads::get_status, &downloads_)}};
  for (const auto& list_routes : {list_connection_routes, list_table_routes, list_job_routes})
    routes.append_range(list_routes());
  for (const ApiRoute& route : routes)
    http.add_route(route.method, "/api/" + route.path,
                   std::bind_front(&WebApp::handle_api_request, this, route));

  http.add_route(Get, "/downloads/[0-9a-f]+", [this](const HttpRequest& request) {
    guard_.check_request(request);
    HttpResponse response = downloads_.open_download(request.path.substr(request.path.rfind('/') + 1));
    response.stream = [stream = std::move(response.stream), active = std::make_shared<ActiveRequest>(*this)](
                          const HttpResponse::Writer& write) { stream(write); };
    return response;
  });
  http.add_route(Get, R"(/(assets/[\w.-]+|licenses\.txt)?)", [this](const HttpRequest& request) {
    guard_.check_request(request);
    return serve_asset(request.path, services_.is_local() ? "ui" : "serve");
  });
}

void WebApp::cancel_requests_at(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  is_draining_ = true;
  request_ended_.wait_until(lock, deadline, [&] { return active_count_ == 0; });
  lock.unlock();
  stop_.request_stop();
}

}  // namespace spile::server
