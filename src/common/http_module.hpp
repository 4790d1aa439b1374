#pragma once

// All that uses libcurl is in the module libspile_http, since loading it and its libraries takes a fifth of a
// small copy's time.

#include "common/websocket.hpp"

namespace spile {

/// Runs one request at a time, and keeps its connections and cookies.
class HttpSession {
 public:
  virtual ~HttpSession() = default;

  // As the members of HttpClient.
  virtual HttpResponse send(const HttpRequest& request) = 0;
  virtual std::vector<std::string> list_cookies() const = 0;
  virtual void add_cookie(const std::string& cookie) = 0;
};

/// Its functions throw UsageError if libcurl rejects a setting.
struct HttpModule {
  std::unique_ptr<HttpSession> (*make_session)(const HttpSettings& settings);
  std::unique_ptr<WebSocket> (*make_websocket)(const HttpSettings& settings);
  std::string (*get_curl_version)();
};

extern "C" const HttpModule* spile_get_http_module();

const HttpModule& load_http_module();

/// SSL_CERT_FILE or CURL_CA_BUNDLE; empty if neither is set.
std::string get_ca_file_variable();

}  // namespace spile
