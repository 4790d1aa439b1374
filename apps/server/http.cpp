#include "server/http.hpp"

#define CPPHTTPLIB_OPENSSL_SUPPORT
#include <httplib.h>

#include <nlohmann/json.hpp>

#include "platform/socket_options.hpp"
#include "server/request_error.hpp"
#include "spile/redaction.hpp"

namespace spile::server {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* json_type = "application/json";
constexpr std::size_t max_body_bytes = 1'000'000;
/// A download or a query holds its thread, and must not hold up /health.
constexpr std::size_t idle_thread_count = 4;
constexpr std::size_t max_thread_count = 512;
constexpr std::chrono::seconds write_timeout{30};

int get_current_status() try { throw; } catch (const HttpError& error) {
  return std::to_underlying(error.get_status());
} catch (const RequestError& error) {
  using enum RequestError::Cause;
  return error.cause() == RateLimit ? httplib::TooManyRequests_429
         : error.cause() == Timeout ? httplib::GatewayTimeout_504
                                    : httplib::Unauthorized_401;
} catch (const UsageError&) {
  return httplib::BadRequest_400;
} catch (const Cancelled&) {
  return httplib::ServiceUnavailable_503;
} catch (const Error& error) {
  return error.exit_status() == 1 ? httplib::InternalServerError_500 : httplib::BadGateway_502;
} catch (...) {
  return httplib::InternalServerError_500;
}

bool write_stream(const std::function<void(const HttpResponse::Writer&)>& stream,
                  httplib::DataSink& sink) try {
  stream([&](std::string_view bytes) {
    // An empty chunk would be the last one.
    if (!bytes.empty() && !sink.write(bytes.data(), bytes.size())) throw Cancelled();
  });
  sink.done();
  return true;
} catch (const std::exception&) {
  return false;
}

void handle_request(const HttpServer::Handler& handler, const httplib::Request& request,
                    httplib::Response& response) try {
  HttpResponse result = handler({.path = request.path,
                                 .parameters = request.params,
                                 .body = request.body,
                                 .peer_address = request.remote_addr,
                                 .authorization = request.get_header_value("Authorization"),
                                 .host = request.get_header_value("Host"),
                                 .origin = request.get_header_value("Origin"),
                                 .has_departed = request.is_connection_closed});
  for (const auto& [name, value] : result.headers) {
    response.headers.erase(name);
    response.set_header(name, value);
  }
  if (!result.stream) return response.set_content(std::move(result.body), result.content_type);
  response.set_chunked_content_provider(
      result.content_type, [stream = std::move(result.stream)](std::size_t, httplib::DataSink& sink) {
        return write_stream(stream, sink);
      });
} catch (const std::exception& error) {
  response.status = get_current_status();
  response.set_content(format_json(describe_error(error)), json_type);
  if (response.status == httplib::Unauthorized_401) response.set_header("WWW-Authenticate", "Bearer");
}

}  // namespace

std::string format_json(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json describe_error(const std::exception& error) {
  const auto* known = dynamic_cast<const Error*>(&error);
  return {{"error", redact_secrets(known != nullptr ? known->problem() : error.what())},
          {"remedy", redact_secrets(known != nullptr ? known->remedy() : "")},
          {"exit_status", known != nullptr ? known->exit_status() : 1}};
}

HttpServer::HttpServer(const Endpoint& endpoint, int port)
    : server_(endpoint.has_tls() ? std::make_unique<httplib::SSLServer>(endpoint.certificate_path.c_str(),
                                                                        endpoint.key_path.c_str())
                                 : std::make_unique<httplib::Server>()) {
  // The default would share the port with another server.
  server_->set_socket_options(platform::set_listener_options);
  server_->set_payload_max_length(max_body_bytes);
  server_->set_keep_alive_timeout(1);
  server_->set_write_timeout(write_timeout);
  server_->set_tcp_nodelay(true);
  server_->new_task_queue = [] { return new httplib::ThreadPool(idle_thread_count, max_thread_count); };
  server_->set_default_headers({{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}});
  server_->Get("/health", [this](const httplib::Request&, httplib::Response& response) {
    const bool is_draining = is_draining_;
    response.status = is_draining ? httplib::ServiceUnavailable_503 : httplib::OK_200;
    response.set_content(nlohmann::json{{"status", is_draining ? "draining" : "ok"}}.dump(), json_type);
  });
  const int bound_port = port == 0 ? server_->bind_to_any_port(endpoint.address)
                         : server_->bind_to_port(endpoint.address, port) ? port
                                                                         : -1;
  if (bound_port < 0) endpoint.throw_cannot_listen("http-port", port);
  url_ = endpoint.format_url(endpoint.has_tls() ? "https" : "http", bound_port);
}

HttpServer::~HttpServer() { server_->stop(); }

void HttpServer::add_route(Method method, const std::string& pattern, Handler handler) {
  const httplib::Server::Handler route = std::bind_front(handle_request, std::move(handler));
  switch (method) {
    case Method::Get:
      server_->Get(pattern, route);
      break;
    case Method::Post:
      server_->Post(pattern, route);
      break;
    case Method::Put:
      server_->Put(pattern, route);
      break;
    case Method::Delete:
      server_->Delete(pattern, route);
      break;
  }
}

void HttpServer::start() {
  listener_ = std::jthread([this] { server_->listen_after_bind(); });
  server_->wait_until_ready();
}

}  // namespace spile::server
