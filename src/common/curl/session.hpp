#pragma once

#include <curl/curl.h>

#include "common/http_module.hpp"

namespace spile {

template <auto release>
struct CurlDeleter {
  void operator()(auto* pointer) const { release(pointer); }
};
template <class Type, auto release>
using CurlPointer = std::unique_ptr<Type, CurlDeleter<release>>;

std::unique_ptr<WebSocket> make_curl_websocket(const HttpSettings& settings);

/// A libcurl handle with Spile's TLS, proxy and timeout settings.
class CurlSession final : public HttpSession {
 public:
  explicit CurlSession(HttpSettings settings);
  CurlSession(const CurlSession&) = delete;
  CurlSession& operator=(const CurlSession&) = delete;

  HttpResponse send(const HttpRequest& request) override;
  std::vector<std::string> list_cookies() const override;
  void add_cookie(const std::string& cookie) override { set(CURLOPT_COOKIELIST, cookie.c_str()); }

  /// Like send(), for a ws:// or wss:// URL. After status 101, get_handle() is the open WebSocket.
  HttpResponse upgrade(const HttpRequest& request);
  /// Waits until `deadline` for CURL_WAIT_POLLIN or CURL_WAIT_POLLOUT on that WebSocket, or for `stop`.
  void poll_socket(short events, std::chrono::steady_clock::time_point deadline, const std::stop_token& stop);

  CURL* get_handle() const { return easy_.get(); }
  /// The failure and its text, without secrets, for the latest error of this handle.
  HttpResponse describe_failure(CURLcode code) const;

  /// Throws UsageError.
  template <class Value>
  void set(CURLoption option, Value value) {
    check_option(curl_easy_setopt(easy_.get(), option, value));
  }
  template <class Value>
  Value get_info(CURLINFO info) const {
    Value value{};
    curl_easy_getinfo(easy_.get(), info, &value);
    return value;
  }

 private:
  static void check_option(CURLcode code);
  static std::size_t receive_body(char* bytes, std::size_t, std::size_t count, void* self);
  static int count_request(void* self, char*, char*, int, int);

  void configure_tls();
  void configure_credentials(const std::optional<AwsSigningKey>& key);
  void configure_request(const HttpRequest& request);
  std::optional<CURLcode> run_transfer(const HttpRequest& request);
  HttpResponse run_request(const HttpRequest& request);

  HttpSettings settings_;
  int send_count_ = 0;
  std::function<void(std::string_view)> on_body_;
  std::exception_ptr body_error_;
  char error_[CURL_ERROR_SIZE] = {};
  CurlPointer<curl_slist, curl_slist_free_all> headers_;
  CurlPointer<CURLM, curl_multi_cleanup> multi_;
  CurlPointer<CURL, curl_easy_cleanup> easy_;
};

}  // namespace spile
