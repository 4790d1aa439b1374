#include "common/http.hpp"

#include <mutex>

#include "common/http_module.hpp"
#include "platform/module.hpp"
#include "platform/process.hpp"
#include "platform/tls.hpp"

namespace spile {

const HttpModule& load_http_module() {
  static const HttpModule* const module = SPILE_LOAD_ENTRY_POINT("http", spile_get_http_module)();
  return *module;
}

struct HttpClient::Impl {
  HttpSettings settings;
  std::mutex mutex;
  std::vector<std::unique_ptr<HttpSession>> idle_sessions;

  /// The session becomes idle again when the returned pointer is destroyed.
  auto acquire_session() {
    const auto release = [this](HttpSession* session) {
      const std::scoped_lock lock(mutex);
      idle_sessions.emplace_back(session);
    };
    const std::scoped_lock lock(mutex);
    if (idle_sessions.empty()) idle_sessions.push_back(load_http_module().make_session(settings));
    HttpSession* const session = idle_sessions.back().release();
    idle_sessions.pop_back();
    return std::unique_ptr<HttpSession, decltype(release)>(session, release);
  }
};

HttpClient::HttpClient(const HttpSettings& settings) : impl_(std::make_unique<Impl>(settings)) {
  impl_->idle_sessions.push_back(load_http_module().make_session(settings));
}

HttpClient::~HttpClient() = default;

HttpResponse HttpClient::send(const HttpRequest& request) {
  if (!request.authorize) return impl_->acquire_session()->send(request);
  HttpRequest authorized = request;
  request.authorize(authorized);
  return impl_->acquire_session()->send(authorized);
}

std::vector<std::string> HttpClient::list_cookies() const { return impl_->acquire_session()->list_cookies(); }

void HttpClient::add_cookies(const std::vector<std::string>& cookies) {
  const auto session = impl_->acquire_session();
  for (const std::string& cookie : cookies) session->add_cookie(cookie);
}

std::string get_ca_file_variable() {
  const std::string path = platform::get_env("SSL_CERT_FILE");
  return path.empty() ? platform::get_env("CURL_CA_BUNDLE") : path;
}

std::string find_ca_file() {
  const std::string path = get_ca_file_variable();
  return path.empty() ? platform::find_system_authorities().file : path;
}

}  // namespace spile
