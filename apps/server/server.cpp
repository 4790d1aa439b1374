#include "server/query_run.hpp"  // first, for Arrow's own C structures
// clang-format off
#include "spile/server.hpp"
// clang-format on

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <condition_variable>

#include "platform/process.hpp"
#include "server/authenticator.hpp"
#include "server/event_log.hpp"
#include "server/flight/flight_server.hpp"
#include "server/http.hpp"
#include "server/password_hash.hpp"
#include "server/schedule/job_metrics.hpp"
#include "server/schedule/job_scheduler.hpp"
#include "server/schedule/run_filter.hpp"
#include "server/web/published_source.hpp"
#include "server/web/web_app.hpp"
#include "spile/text.hpp"

namespace spile::server {
namespace {

constexpr int default_http_port = 32080;
/// Nothing limits the guessing of a token but its length.
constexpr std::size_t min_remote_token_length = 16;

std::string read_token(const Endpoint& endpoint) {
  std::string token(trim(platform::get_env("SPILE_SERVE_TOKEN")));
  if (!endpoint.is_loopback && !token.empty() && token.size() < min_remote_token_length) {
    throw UsageError({fmt::format("SPILE_SERVE_TOKEN needs {} characters on an address other than loopback",
                                  min_remote_token_length),
                      "make one with `openssl rand -hex 32`"});
  }
  return token;
}

Publication::Callbacks make_callbacks(const SystemConnector& connector, EventLog& log,
                                      QueryMetrics& metrics) {
  return {.connect = connector,
          .on_warning = [&](const std::string& message) { log.write("warning", {{"text", message}}); },
          .on_cache_load =
              [&](const ScanFigures& load) {
                metrics.count_cache_load(load);
                log.write("cache_load", {{"table", load.system + "." + load.figures.table},
                                         {"seconds", load.seconds},
                                         {"sap_calls", load.figures.calls},
                                         {"sap_rows", load.figures.rows_received}});
              }};
}

void add_monitoring_routes(HttpServer& http, Authenticator& authenticator, const JobScheduler& scheduler,
                           const prometheus::Registry& metrics) {
  const auto add_route = [&](const std::string& path, const HttpServer::Handler& handler) {
    http.add_route(HttpServer::Method::Get, path, [&authenticator, handler](const HttpRequest& request) {
      authenticator.admit(request.authorization, request.peer_address).require_role(Role::Monitor);
      return handler(request);
    });
  };
  add_route("/jobs", [&](const auto&) { return HttpResponse{.body = format_json(scheduler.list_jobs())}; });
  add_route("/runs", [&](const HttpRequest& request) {
    return HttpResponse{.body = format_json(scheduler.list_runs(parse_run_filter(request.parameters)))};
  });
  add_route("/metrics", [&](const auto&) {
    return HttpResponse{"text/plain; version=0.0.4",
                        prometheus::TextSerializer().Serialize(metrics.Collect())};
  });
}

/// Meanwhile it looks for new job files, and returns free memory to the system when queries pause, which each
/// of malloc's arenas would keep.
void wait_until_stopped(const std::stop_token& stop, QuerySlots& slots, JobScheduler& scheduler) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any timer;
  std::int64_t trimmed_count = 0;
  while (!timer.wait_for(lock, stop, std::chrono::seconds(2), [&] { return stop.stop_requested(); })) {
    scheduler.refresh_jobs();
    const auto ended_count = slots.count_ended_if_idle();
    if (ended_count && std::exchange(trimmed_count, *ended_count) != *ended_count)
      platform::release_free_memory();
  }
}

void run_server(const std::filesystem::path& path, const Options& overrides, const std::stop_token& stop,
                const std::function<void(const ServerAddresses&)>& on_ready) {
  EventLog log;
  prometheus::Registry registry;
  QueryMetrics metrics(registry);
  SystemRegistry systems;
  const SystemConnector connector = std::bind_front(&SystemRegistry::connect, &systems);
  const auto publication = open_publication(path, overrides, make_callbacks(connector, log, metrics));
  const Options& options = publication->get_options();
  const Endpoint endpoint(options);
  Authenticator authenticator(read_token(endpoint), publication->list_users(), options.number("max-requests"),
                              std::bind_front(&QueryMetrics::count_rejection, &metrics));
  const auto base_directory = path.empty() ? std::filesystem::current_path() : absolute(path).parent_path();
  const Options job_options = options.over({{"connection-directory", base_directory.string()}});
  systems.set_budget(options);
  JobScheduler scheduler(JobScheduler::Mode::Server, job_options, path, connector, log,
                         std::bind_front(make_job_metrics, std::ref(registry)));
  const std::stop_callback stop_scheduling(stop, [&] { scheduler.stop_scheduling(); });
  QueryServices services{*publication, log, metrics};
  const PublishedSystems published{publication->list_systems(),
                                   std::bind_front(open_published_source, std::ref(services))};
  WebApp web_app({job_options, endpoint, authenticator, systems, scheduler, &published});
  HttpServer http(
      endpoint, options.has("http-port") ? static_cast<int>(options.number("http-port")) : default_http_port);
  add_monitoring_routes(http, authenticator, scheduler, registry);
  web_app.add_routes(http);

  publication->start(stop);
  systems.get_connections().disable_prompts();
  FlightServer flight(endpoint, static_cast<int>(options.number("flight-port")), authenticator, services);
  scheduler.start();
  http.start();
  on_ready({flight.get_url(), http.get_url()});

  wait_until_stopped(stop, services.slots, scheduler);
  http.set_draining();
  log.write("draining", nlohmann::ordered_json::object());
  const auto deadline = std::chrono::steady_clock::now() + options.duration("drain-timeout");
  flight.drain(options.duration("drain-timeout"));
  scheduler.cancel_runs_at(deadline);
  web_app.cancel_requests_at(deadline);
}

}  // namespace
}  // namespace spile::server

const spile::ServerModule* spile_get_server_module() {
  static constexpr spile::ServerModule module{spile::server::run_server, spile::server::make_password_hash};
  return &module;
}
