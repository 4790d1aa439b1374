#include "common/curl/session.hpp"

#include <fmt/format.h>

#include "common/stop.hpp"
#include "common/text.hpp"
#include "common/url.hpp"
#include "platform/tls.hpp"
#include "spile/error.hpp"
#include "spile/version.hpp"

namespace spile {
namespace {

using Clock = std::chrono::steady_clock;

HttpFailure classify_failure(CURLcode code) {
  switch (code) {
    case CURLE_OPERATION_TIMEDOUT:
      return HttpFailure::ConnectTimeout;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return HttpFailure::ServerCertificate;
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_BAD_FUNCTION_ARGUMENT:
    case CURLE_SSL_CLIENTCERT:
      return HttpFailure::ClientCertificate;
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
      return HttpFailure::NotHttp;
    default:
      return HttpFailure::Network;
  }
}

/// A proxy would reach its own machine, or that machine's metadata service.
bool is_local_host(std::string_view host) { return is_loopback_host(host) || host.starts_with("169.254."); }

}  // namespace

void CurlSession::check_option(CURLcode code) {
  if (code == CURLE_OK) return;
  throw UsageError(
      {.problem = fmt::format("libcurl rejects a setting of the connection: {}", curl_easy_strerror(code))});
}

std::size_t CurlSession::receive_body(char* bytes, std::size_t, std::size_t count, void* self) {
  CurlSession& session = *static_cast<CurlSession*>(self);
  try {
    session.on_body_({bytes, count});
    return count;
  } catch (...) {
    session.body_error_ = std::current_exception();
    return CURL_WRITEFUNC_ERROR;
  }
}

int CurlSession::count_request(void* self, char*, char*, int, int) {
  ++static_cast<CurlSession*>(self)->send_count_;
  return CURL_PREREQFUNC_OK;
}

CurlSession::CurlSession(HttpSettings settings) : settings_(std::move(settings)) {
  [[maybe_unused]] static const CURLcode initialized = [] {
    curl_global_sslset(CURLSSLBACKEND_OPENSSL, nullptr, nullptr);  // a libcurl may have several
    return curl_global_init(CURL_GLOBAL_DEFAULT);
  }();
  multi_.reset(curl_multi_init());
  easy_.reset(curl_easy_init());
  if (!multi_ || !easy_) throw std::bad_alloc();
  set(CURLOPT_USERAGENT, fmt::format("spile/{}", version()).c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_BUFFERSIZE, 256L << 10);
  set(CURLOPT_CONNECTTIMEOUT_MS,
      static_cast<long>(std::min<std::int64_t>(settings_.connect_timeout.count(), INT32_MAX)));
  set(CURLOPT_COOKIEFILE, "");
  set(CURLOPT_ERRORBUFFER, error_);
  set(CURLOPT_WRITEFUNCTION, &receive_body);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_PREREQFUNCTION, &count_request);
  set(CURLOPT_PREREQDATA, this);
  configure_tls();
}

void CurlSession::configure_tls() {
  const auto set_if_not_empty = [&](CURLoption option, const std::string& text) {
    if (!text.empty()) set(option, text.c_str());
  };
  const std::string ca_file = settings_.ca_file.empty() ? get_ca_file_variable() : settings_.ca_file;
  if (ca_file.empty()) {
    const platform::SystemAuthorities authorities = platform::find_system_authorities();
    set_if_not_empty(CURLOPT_CAINFO, authorities.file);
    set_if_not_empty(CURLOPT_CAPATH, authorities.directory);
    if (authorities.has_native_store) set(CURLOPT_SSL_OPTIONS, long{CURLSSLOPT_NATIVE_CA});
  }
  set_if_not_empty(CURLOPT_CAINFO, ca_file);
  set_if_not_empty(CURLOPT_SSLCERT, settings_.cert_file);
  set_if_not_empty(CURLOPT_SSLKEY, settings_.key_file);
  set(CURLOPT_KEYPASSWD, settings_.key_password.c_str());  // even if empty, or OpenSSL asks on the terminal
  const std::string name = lower(settings_.cert_file);
  if (name.ends_with(".p12") || name.ends_with(".pfx")) set(CURLOPT_SSLCERTTYPE, "P12");
}

void CurlSession::configure_credentials(const std::optional<AwsSigningKey>& key) {
  const std::string& password = key ? key->secret_key : settings_.password;
  set(CURLOPT_USERNAME, password.empty() ? nullptr : (key ? key->access_key : settings_.user).c_str());
  set(CURLOPT_PASSWORD, password.empty() ? nullptr : password.c_str());
  if (key) set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:{}", key->region, settings_.aws_service).c_str());
  set(CURLOPT_HTTPAUTH, key ? CURLAUTH_AWS_SIGV4 : CURLAUTH_BASIC);
}

void CurlSession::configure_request(const HttpRequest& request) {
  set(CURLOPT_URL, request.url.c_str());
  configure_credentials(request.aws_key);
  const bool overrides_proxy =
      !settings_.proxy.empty() || is_local_host(parse_url(request.url).value_or(Url()).host);
  set(CURLOPT_PROXY, overrides_proxy ? settings_.proxy.c_str() : nullptr);
  set(CURLOPT_NOPROXY, overrides_proxy ? "" : nullptr);
  headers_.reset(curl_slist_append(nullptr, "Expect:"));
  for (const std::string& header : request.headers)
    headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
  set(CURLOPT_HTTPHEADER, headers_.get());
  // SigV4 hashes this buffer for any method, so it must never be that of the previous request.
  set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
  set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : std::to_address(request.body.begin()));
  set(CURLOPT_HTTPGET, 1L);
  if (request.method == "HEAD") set(CURLOPT_NOBODY, 1L);
  set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "POST" || request.method == "PUT") set(CURLOPT_POST, 1L);
}

/// Uses the multi interface, so that a stop request ends the transfer immediately. Returns nullopt after
/// the idle timeout.
std::optional<CURLcode> CurlSession::run_transfer(const HttpRequest& request) {
  curl_multi_add_handle(multi_.get(), easy_.get());
  const std::stop_callback wake(request.stop, [this] { curl_multi_wakeup(multi_.get()); });
  auto deadline = Clock::now() + request.idle_timeout;
  auto stop_deadline = Clock::time_point::max();
  throw_if_stopped(request.stop);
  for (curl_off_t previous_bytes = 0;;) {
    if (request.stop.stop_requested())
      stop_deadline =
          std::min(stop_deadline, Clock::now() + std::chrono::seconds(request.may_commit ? 2 : 0));
    if (Clock::now() >= stop_deadline) throw Cancelled();
    int ignored = 0;
    if (curl_multi_perform(multi_.get(), &ignored) != CURLM_OK) return CURLE_FAILED_INIT;
    if (const CURLMsg* done = curl_multi_info_read(multi_.get(), &ignored)) return done->data.result;
    const curl_off_t bytes =
        get_info<curl_off_t>(CURLINFO_SIZE_UPLOAD_T) + get_info<curl_off_t>(CURLINFO_SIZE_DOWNLOAD_T);
    if (std::exchange(previous_bytes, bytes) != bytes) deadline = Clock::now() + request.idle_timeout;
    const auto remaining_ms = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (remaining_ms <= 0) return std::nullopt;
    const std::int64_t max_poll_ms = request.stop.stop_requested() ? 20 : 60'000;
    curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(std::min(remaining_ms, max_poll_ms)), nullptr);
  }
}

HttpResponse CurlSession::describe_failure(CURLcode code) const {
  const long proxy_status = get_info<long>(CURLINFO_HTTP_CONNECTCODE);
  // libcurl quotes an unparsable proxy URL in full, including its password.
  const bool is_quotable = error_[0] != '\0' && !std::string_view(error_).contains('@');
  return {.failure =
              proxy_status == 403 || proxy_status == 407 ? HttpFailure::ProxyDenied : classify_failure(code),
          .body = is_quotable ? error_ : curl_easy_strerror(code)};
}

HttpResponse CurlSession::run_request(const HttpRequest& request) {
  HttpResponse response;
  configure_request(request);
  on_body_ = request.on_body ? request.on_body : [&](std::string_view part) { response.body += part; };
  error_[0] = '\0';
  send_count_ = 0;
  const std::optional<CURLcode> code = run_transfer(request);
  if (body_error_) std::rethrow_exception(std::exchange(body_error_, nullptr));
  if (!code) {
    response = {.failure = HttpFailure::IdleTimeout, .body = "the server stopped responding"};
  } else if (*code != CURLE_OK) {
    response = describe_failure(*code);
  } else {
    response.status = get_info<long>(CURLINFO_RESPONSE_CODE);
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(easy_.get(), CURLH_HEADER, -1, header)) != nullptr;) {
      response.headers.emplace(lower(header->name), header->value);
    }
  }
  response.send_count = send_count_;
  return response;
}

HttpResponse CurlSession::send(const HttpRequest& request) {
  const auto remove = [this](CURL* handle) { curl_multi_remove_handle(multi_.get(), handle); };
  const std::unique_ptr<CURL, decltype(remove)> removal_guard(easy_.get(), remove);
  return run_request(request);
}

std::vector<std::string> CurlSession::list_cookies() const {
  const CurlPointer<curl_slist, curl_slist_free_all> list(get_info<curl_slist*>(CURLINFO_COOKIELIST));
  std::vector<std::string> cookies;
  for (const curl_slist* item = list.get(); item != nullptr; item = item->next)
    cookies.emplace_back(item->data);
  return cookies;
}

// The handle stays in `multi_`, since its removal would close the connection.
HttpResponse CurlSession::upgrade(const HttpRequest& request) {
  set(CURLOPT_PROTOCOLS_STR, "ws,wss");
  set(CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
  set(CURLOPT_HTTPPROXYTUNNEL, 1L);
  set(CURLOPT_CONNECT_ONLY, 2L);
  HttpResponse response = run_request(request);
  // libcurl reports any other status as a failure of the transfer.
  if (const long status = get_info<long>(CURLINFO_RESPONSE_CODE); status >= 200) return {.status = status};
  return response;
}

void CurlSession::poll_socket(short events, Clock::time_point deadline, const std::stop_token& stop) {
  curl_waitfd socket{.fd = get_info<curl_socket_t>(CURLINFO_ACTIVESOCKET), .events = events};
  const std::stop_callback wake(stop, [this] { curl_multi_wakeup(multi_.get()); });
  const auto remaining_ms = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  curl_multi_poll(multi_.get(), &socket, 1,
                  static_cast<int>(std::clamp<std::int64_t>(remaining_ms, 0, 60'000)), nullptr);
}

}  // namespace spile
