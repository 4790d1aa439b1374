#pragma once

#include "server/watchdog.hpp"
#include "server/web/downloads.hpp"
#include "server/web/origin_guard.hpp"

namespace spile::server {

/// The web page and its JSON API, which docs/web-api.md describes.
class WebApp {
 public:
  explicit WebApp(WebServices services);

  /// This object must outlive `http`.
  void add_routes(HttpServer& http);
  /// Rejects new requests, waits for the running ones until `deadline`, and then cancels them.
  void cancel_requests_at(Clock::time_point deadline);

 private:
  class ActiveRequest;

  HttpResponse handle_api_request(const ApiRoute& route, const HttpRequest& request);

  const WebServices services_;
  const OriginGuard guard_;
  Watchdog watchdog_;
  std::stop_source stop_;
  Downloads downloads_{stop_.get_token()};

  std::mutex mutex_;
  std::condition_variable request_ended_;
  int active_count_ = 0;
  bool is_draining_ = false;
};

}  // namespace spile::server
