// `spile ui`.

#include <condition_variable>

#include "server/browser.hpp"
#include "server/event_log.hpp"
#include "server/web/web_app.hpp"
#include "spile/server.hpp"

namespace spile::server {
namespace {

namespace fs = std::filesystem;

/// Jobs resolve their paths elsewhere.
Options make_paths_absolute(Options options) {
  if (!options.has("job-directory")) options.set("job-directory", ".");
  for (const char* name : {"job-directory", "connection-directory", "password-file", "state"}) {
    if (options.has(name)) options.set(name, fs::weakly_canonical(fs::absolute(options.text(name))).string());
  }
  return options;
}

void run_local_server(const Options& arguments, const std::stop_token& stop,
                      const std::function<void(const std::string&)>& on_address) {
  if (arguments.has("trace"))
    throw UsageError({"--trace would record all rows that the page shows", "trace a `spile read` instead"});
  const Options options = make_paths_absolute(arguments);
  EventLog log;
  SystemRegistry systems;
  systems.set_budget(options);
  if (options.has("sap")) systems.get_system(options);
  systems.get_connections().disable_prompts();
  JobScheduler scheduler(JobScheduler::Mode::Local, options, {},
                         std::bind_front(&SystemRegistry::connect, &systems), log, {});

  std::mutex mutex;
  std::condition_variable_any login;
  bool needs_address = true;
  Authenticator authenticator([&] {
    const std::scoped_lock lock(mutex);
    needs_address = true;
    login.notify_all();
  });
  const Endpoint endpoint((Options()));
  WebApp web_app({options, endpoint, authenticator, systems, scheduler});
  HttpServer http(endpoint, options.has("http-port") ? static_cast<int>(options.number("http-port")) : 0);
  web_app.add_routes(http);
  http.start();

  const auto make_address = [&] { return http.get_url() + "/#token=" + authenticator.issue_login_token(); };
  std::optional<BrowserLaunch> browser;
  if (!options.flag("no-browser")) browser.emplace(create_state_directory(options, "ui"), make_address());
  for (std::unique_lock lock(mutex); login.wait(lock, stop, [&] { return needs_address; });) {
    needs_address = false;
    lock.unlock();
    try {
      on_address(make_address());
    } catch (const ClosedPipe&) {  // NOLINT(bugprone-empty-catch): the reader has its address
    }
    lock.lock();
  }
  scheduler.stop_scheduling();
  scheduler.cancel_runs_at({});
  web_app.cancel_requests_at({});
}

}  // namespace
}  // namespace spile::server

decltype(&spile::serve_ui) spile_get_ui_module() { return spile::server::run_local_server; }
