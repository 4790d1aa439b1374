// The web server: logon and sessions for SOAP, and the upgrade to WebSocket RFC.

#include <fmt/format.h>

#include <random>
#include <set>

#include "common/text.hpp"
#include "sandbox/functions/xml.hpp"
#include "sandbox/net/envelope.hpp"
#include "sandbox/net/servers.hpp"
#include "sandbox/net/tls.hpp"

namespace spile::sandbox {
namespace {

constexpr const char* no_credentials = "No user and password were sent";

/// The user and the password.
std::optional<std::pair<std::string, std::string>> parse_basic_credentials(HttpRequest& request) {
  const std::string& header = request.headers["authorization"];
  const std::string pair = lower(header).starts_with("basic ") ? from_base64(header.substr(6)) : "";
  const std::size_t colon = pair.find(':');
  if (colon == std::string::npos) return std::nullopt;
  return std::pair(pair.substr(0, colon), pair.substr(colon + 1));
}

class Service {
 public:
  Service(System& system, Addresses* tls_addresses)
      : system_(system), cookie_(fmt::format("SAP_SESSIONID_{}_{}=", system_id, system.settings.client)) {
    if (tls_addresses != nullptr) tls_.emplace(system.settings, *tls_addresses);
  }

  void serve(Socket& socket) {
    if (tls_) socket.accept_tls(tls_->context());
    const auto connection_slot = system_.acquire_connection_slot();
    const auto make_busy_page = [] {
      HttpResponse page = make_html_page(503, "Service not available: too many connections");
      page.close = true;
      return page;
    };
    serve_http(system_, socket,
               {.handle_request =
                    [&](HttpRequest& request) {
                      return connection_slot ? handle_request(request, socket) : make_busy_page();
                    },
                .check_upgrade =
                    [&](HttpRequest& request) {
                      return connection_slot ? check_upgrade(request) : make_busy_page();
                    },
                .serve_websocket =
                    [&](const WebSocketPeer& peer) {
                      serve_websocket_rfc(system_, socket, peer, has_client_certificate());
                    }});
  }

 private:
  bool has_client_certificate() const { return tls_ && system_.settings.client_certificates; }

  HttpResponse make_logon_failure_page(const std::string& reason) const {
    HttpResponse page = make_html_page(401, "Logon failed: " + reason);
    page.headers["WWW-Authenticate"] = fmt::format("Basic realm=\"SAP NetWeaver Application Server [{}/{}]\"",
                                                   system_id, system_.settings.client);
    return page;
  }

  /// The logon is the first message. Only wrong credentials are tried here, so that each logon counts once.
  std::optional<HttpResponse> check_upgrade(HttpRequest& request) {
    if (request.path != "/sap/bc/rfc") return make_html_page(404, "Service cannot be reached");
    if (request.query["sap-apc-stateful"] != "true" ||
        request.headers["sec-websocket-protocol"] != websocket_subprotocol)
      return make_html_page(400, "Bad request");
    if (has_client_certificate()) return std::nullopt;
    const auto credentials = parse_basic_credentials(request);
    if (!credentials) return make_logon_failure_page(no_credentials);
    const auto decode = [](std::string_view text) {
      return rfc::native::from_latin1(rfc::native::as_bytes(text));
    };
    const std::string password = decode(credentials->second);
    if (password == system_.settings.password) return std::nullopt;
    return make_logon_failure_page(
        system_.log_on(request.headers["sap-client"], decode(credentials->first), password, 0));
  }

  HttpResponse handle_request(HttpRequest& request, Socket& socket) {
    if (system_.settings.soap_status != 0)
      return make_html_page(system_.settings.soap_status, "Service cannot be reached");
    if (request.path != "/sap/bc/soap/rfc" && request.path != "/sap/bc/soap/rfc/")
      return make_html_page(404, "Service cannot be reached");
    std::string new_cookie;
    if (!has_session(request.headers["cookie"])) {
      if (const std::string logon_error = log_on(request); !logon_error.empty())
        return make_logon_failure_page(logon_error);
      new_cookie = open_session() + "; path=/; HttpOnly";
    }
    const auto wait = [&](std::chrono::nanoseconds time) {
      if (socket.wait_until_readable(time)) throw Cancelled();
    };
    HttpResponse response =
        request.method == "POST" && request.headers["content-type"].starts_with("text/xml")
            ? handle_envelope(system_, std::move(request.body), wait)
            : make_html_page(415, "Unsupported media type");
    if (!new_cookie.empty()) response.headers["Set-Cookie"] = new_cookie;
    return response;
  }

  std::string log_on(HttpRequest& request) {
    const Settings& settings = system_.settings;
    const std::string client = request.query.try_emplace("sap-client", settings.client).first->second;
    if (has_client_certificate()) return system_.log_on(client, settings.user, std::nullopt, 0);
    const auto credentials = parse_basic_credentials(request);
    return credentials ? system_.log_on(client, credentials->first, credentials->second, 0) : no_credentials;
  }

  bool has_session(std::string_view cookies) {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(split(cookies, ';'),
                               [this](const auto& cookie) { return sessions_.contains(trim(cookie)); });
  }

  std::string open_session() {
    system_.count(&Counters::http_sessions);
    std::random_device random;
    const std::scoped_lock lock(mutex_);
    return *sessions_
                .insert(fmt::format("{}{:08x}{:08x}{:08x}{:08x}", cookie_, random(), random(), random(),
                                    random()))
                .first;
  }

  System& system_;
  std::string cookie_;
  std::optional<Tls> tls_;
  std::mutex mutex_;
  std::set<std::string, std::less<>> sessions_;
};

}  // namespace

Listener::Handler make_web_handler(System& system, Addresses* tls_addresses) {
  return [service = std::make_shared<Service>(system, tls_addresses)](Socket& socket) {
    service->serve(socket);
  };
}

}  // namespace spile::sandbox
