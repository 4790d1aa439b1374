#pragma once

#include "common/buffer.hpp"
#include "rfc/failure.hpp"
#include "rfc/web_endpoint.hpp"

namespace spile::rfc::soap {

/// One connection to an endpoint that passed check_endpoint(). Use it from one thread at a time.
class EndpointConnection {
 public:
  struct Response {
    long status = 0;
    bool gzipped = false;
    std::string_view body;  ///< valid until the next request
  };

  EndpointConnection(const ConnectionParams& params, const Endpoint& endpoint);

  /// POSTs `body` to `path`, or to the SOAP service if `path` is empty. `step` is the phrase after "while" in
  /// error messages, and `timeout` is an idle timeout. Throws ConnectionError or Cancelled.
  Response post(std::string_view path, std::string_view body, std::string_view step,
                std::chrono::milliseconds timeout, const ResponseSizeLimit& size_limit,
                const std::stop_token& stop);

  HttpClient& client() { return client_; }
  const std::string& peer() const { return peer_; }  ///< scheme://host:port

 private:
  HttpClient client_;
  std::string peer_;
  std::string service_path_;
  std::string query_;
  Buffer body_;
};

}  // namespace spile::rfc::soap
