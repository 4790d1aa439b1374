#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <fstream>
#include <semaphore>

#include "platform/terminal.hpp"
#include "sandbox/control.hpp"
#include "spile/error.hpp"
#include "spile/sandbox.hpp"

namespace spile::sandbox {
namespace {

namespace fs = std::filesystem;

void print_line(const std::string& text) {
  fmt::println("{}", text);
  std::fflush(stdout);
}

void write_certificates(const Addresses& addresses, const fs::path& directory) {
  if (addresses.ca_certificate.empty()) throw UsageError({.problem = "--certificates needs --https-port"});
  std::error_code error;  // reported when writing the files fails
  fs::create_directories(directory, error);
  for (const auto& [name, pem] : {std::pair("sandbox-ca.pem", addresses.ca_certificate),
                                  {"sandbox-client.pem", addresses.client_certificate},
                                  {"sandbox-client.key", addresses.client_key}}) {
    if (pem.empty()) continue;
    std::ofstream file(directory / name);
    if (pem == addresses.client_key)
      fs::permissions(directory / name, fs::perms::owner_read | fs::perms::owner_write, error);
    if (!(file << pem).flush()) throw UsageError({.problem = "cannot write " + (directory / name).string()});
  }
}

std::string format_summary(const Sandbox& sandbox, const Options& options) {
  const Addresses& addresses = sandbox.addresses();
  const bool is_default_password = sandbox.settings().password == Settings().password;
  std::string text =
      fmt::format("The sandbox SBX ({}) is listening. Ctrl-C stops it.\n\n", options.text("profile"));
  const auto line = [&](std::string_view what, const std::string& value) {
    text += fmt::format("  {:16}{}\n", what, value);
  };
  line("RFC", sandbox.url());
  if (sandbox.port() / 100 == 33) line("System number", fmt::format("{:02}", sandbox.port() % 100));
  line("Password", is_default_password ? sandbox.settings().password : "as in SPILE_SANDBOX_PASSWORD");
  if (addresses.gateway_ports.size() > 1)
    line("Gateway ports", fmt::format("{}", fmt::join(addresses.gateway_ports, ", ")));
  if (!addresses.snc_ports.empty()) line("RFC with SNC", sandbox.url("snc"));
  if (addresses.message_server_port != 0)
    line("Message server", fmt::format("port {}, group PUBLIC", addresses.message_server_port));
  for (const int port : addresses.router_ports)
    line("SAProuter", fmt::format("/H/{}/S/{}", sandbox.host(), port));
  if (addresses.http_port != 0) line("SOAP", sandbox.url("http"));
  if (addresses.https_port != 0) line("SOAP with TLS", sandbox.url("https"));
  if (addresses.http_port != 0 || addresses.https_port != 0)
    line("WebSocket RFC", sandbox.url(addresses.https_port != 0 ? "wss" : "ws"));
  return text + fmt::format("\nTry: SAP_PASSWD={} spile read T000 --sap '{}'",
                            is_default_password ? sandbox.settings().password : "$SPILE_SANDBOX_PASSWORD",
                            sandbox.url());
}

void run_control_loop(Control& control, const std::stop_token& stop) {
  std::string line;
  while (!stop.stop_requested()) {
    const auto input = platform::read_stdin(std::chrono::milliseconds(100));
    if (!input) continue;
    for (const char c : input->empty() ? "\n" : *input) {
      if (c != '\n') {
        line += c;
      } else if (line.find_first_not_of(" \t\r") != std::string::npos) {
        print_line(control.execute(std::exchange(line, "")));
      }
    }
    if (input->empty()) return;
  }
}

}  // namespace
}  // namespace spile::sandbox

namespace spile {

struct SandboxServer::State {
  explicit State(const Options& options) : server(sandbox::settings_from(options)) {}
  sandbox::Sandbox server;
  sandbox::Control control{server};
};

SandboxServer::SandboxServer(const Options& options) : state_(std::make_shared<State>(options)) {}

std::string SandboxServer::get_addresses() const { return state_->control.addresses(); }

std::string SandboxServer::get_password() const { return state_->server.settings().password; }

std::string SandboxServer::execute(std::string_view command) const {
  return state_->control.execute(command);
}

void serve_sandbox(const Options& options, const std::stop_token& stop) {
  using namespace sandbox;
  Sandbox sandbox(settings_from(options));
  Control control(sandbox);
  if (options.has("certificates")) write_certificates(sandbox.addresses(), options.text("certificates"));
  for (const auto& table : sandbox.settings().bench_tables)
    sandbox.prepare(table.name);  // before any benchmark starts timing
  print_line(options.flag("json") || options.flag("control") ? control.addresses()
                                                             : format_summary(sandbox, options));
  if (options.flag("control")) return run_control_loop(control, stop);
  std::binary_semaphore stopped(0);
  const std::stop_callback wake(stop, [&] { stopped.release(); });
  stopped.acquire();
}

}  // namespace spile
