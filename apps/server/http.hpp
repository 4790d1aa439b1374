#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <thread>

#include "server/endpoint.hpp"
#include "spile/error.hpp"

namespace httplib {
class Server;
}

namespace spile::server {

/// An error whose HTTP status does not follow from its kind.
class HttpError : public Error {
 public:
  enum class Status { Forbidden = 403, NotFound = 404, Conflict = 409 };
  HttpError(Status status, const Message& message) : Error(message), status_(status) {}

  Status get_status() const { return status_; }

 private:
  Status status_;
};

struct HttpRequest {
  std::string path;
  std::multimap<std::string, std::string> parameters;
  std::string body;
  std::string peer_address;
  std::string authorization;
  std::string host;
  std::string origin;
  /// Call it from any thread, while the handler runs.
  std::function<bool()> has_departed;
};

struct HttpResponse {
  using Writer = std::function<void(std::string_view bytes)>;

  std::string content_type = "application/json";
  std::string body;
  std::map<std::string, std::string> headers;
  /// In place of `body`. The writer throws Cancelled once the client has gone. If this throws, the response
  /// ends without its last chunk, so the client knows it to be incomplete.
  std::function<void(const Writer&)> stream;
};

/// On one line, and with U+FFFD for bytes that are not UTF-8.
std::string format_json(const nlohmann::ordered_json& json);
/// With `error`, `remedy` and `exit_status`, and without secrets.
nlohmann::ordered_json describe_error(const std::exception& error);

/// Serves /health and the routes that are added to it.
class HttpServer {
 public:
  enum class Method { Get, Post, Put, Delete };
  /// What it throws becomes a JSON error.
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  /// Throws UsageError.
  HttpServer(const Endpoint& endpoint, int port);
  /// Waits for the running handlers.
  ~HttpServer();

  /// Call it before start(). `pattern` is a regular expression.
  void add_route(Method method, const std::string& pattern, Handler handler);
  void start();
  /// Makes /health fail, so that a load balancer sends no more clients.
  void set_draining() { is_draining_ = true; }
  const std::string& get_url() const { return url_; }

 private:
  std::unique_ptr<httplib::Server> server_;
  std::string url_;
  std::atomic<bool> is_draining_ = false;
  std::jthread listener_;
};

}  // namespace spile::server
