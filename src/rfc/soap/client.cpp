#include "rfc/soap/client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "common/text.hpp"
#include "rfc/native/bytes.hpp"
#include "rfc/soap/envelope.hpp"

namespace spile::rfc::soap {
namespace {

using Cause = ConnectionError::Cause;

/// State shared by the connections of a destination. SAP keeps a session for 30 minutes unless it is logged
/// off, and about 100 open sessions block further logons of the user.
struct Session {
  Endpoint endpoint;
  std::mutex mutex;
  ConnectionParams params;
  std::vector<std::string> cookies;
  std::exception_ptr logon_error;
  std::string refused_password;  ///< that of `logon_error`

  ~Session() {
    if (std::ranges::none_of(cookies,
                             [](const std::string& cookie) { return cookie.contains("SAP_SESSIONID"); }))
      return;
    try {
      params.password.clear();
      EndpointConnection http(params, endpoint);
      http.client().add_cookies(cookies);
      http.post("/sap/public/bc/icf/logoff", "", "logging off", std::chrono::seconds(1),
                ResponseSizeLimit(1 << 20), {});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the session then ends by itself
    }
  }
};

class Client final : public Connection {
 public:
  Client(const ConnectionParams& params, std::shared_ptr<Session> session, const std::stop_token& stop)
      : params_(params),
        session_(std::move(session)),
        http_(params, session_->endpoint),
        trace_id_(params.trace ? params.trace->next_connection_id() : 0),
        system_{.client = params.client,
                .user = params.user,
                .language = params.language,
                .protection = session_->endpoint.describe_protection("SOAP")} {
    {
      const std::scoped_lock lock(session_->mutex);
      session_->params = params;
      http_.client().add_cookies(session_->cookies);
    }
    log_on(stop);
  }

  void call(const Call& call, Reply& reply, std::stop_token stop) override try {
    if (!usable_) throw ConnectionError(Cause::Lost, {.problem = http_.peer() + " was no longer connected"});
    if (auto fault = exchange(call, reply, "calling " + call.function, params_.call_timeout, stop)) {
      throw_server_error(call.function, std::move(*fault));
    }
  } catch (const LogonError& error) {
    // The password has changed since the logon. The caller's next logon reloads it, or reports the refusal.
    usable_ = false;
    throw ConnectionError(Cause::Lost, {error.problem(), error.remedy()});
  }

  bool is_usable() const override { return usable_; }
  const SystemInfo& system() const override { return system_; }

 private:
  /// HTTP has no separate logon. Any SOAP response, even a fault, confirms the password.
  void log_on(const std::stop_token& stop) {
    const Layout layout{{"RFCSYSID", Type::Char, 8},
                        {"RFCDEST", Type::Char, 32},
                        {"RFCSAPRL", Type::Char, 4},
                        {"RFCKERNRL", Type::Char, 4}};
    Call call{.function = "RFC_SYSTEM_INFO", .max_reply_bytes = 1 << 20};
    Reply reply;
    exchange(call.add("RFCSI_EXPORT", Parameter::Role::Export, Rows(layout)), reply, "logging on",
             params_.logon_timeout, stop);
    const Rows& info = reply["RFCSI_EXPORT"];
    system_.id = info.text(0, "RFCSYSID");
    system_.host = info.text(0, "RFCDEST");
    system_.release = info.text(0, "RFCSAPRL");
    system_.kernel = info.text(0, "RFCKERNRL");
    params_.report_step("logon", params_.describe_user());
  }

  std::optional<ServerError::Details> exchange(const Call& call, Reply& reply, const std::string& step,
                                               std::chrono::milliseconds timeout,
                                               const std::stop_token& stop) {
    if (const std::scoped_lock lock(session_->mutex);
        session_->logon_error && session_->refused_password == params_.password)
      std::rethrow_exception(session_->logon_error);
    const std::string request = write_request(call);
    write_trace(http_.peer() + ": " + step, request);
    const bool first = !std::exchange(usable_, false);
    const EndpointConnection::Response response =
        http_.post("", request, step, timeout, ResponseSizeLimit(call.max_reply_bytes), stop);
    if (first) params_.report_step("network", http_.peer());
    if (response.gzipped) gunzip(response.body, call, decompressed_);
    const std::string_view body = response.gzipped ? native::as_text(decompressed_.bytes()) : response.body;
    if (response.status == 401 || !is_envelope(body)) fail(response.status, body, step);
    write_trace(fmt::format("received HTTP status {}", response.status), body);

    auto fault = read_response(body, call, reply);
    reply.wire_bytes = response.body.size();
    usable_ = true;
    const std::scoped_lock lock(session_->mutex);
    session_->cookies = http_.client().list_cookies();
    return fault;
  }

  /// Only the text of `page` is traced, because its forms contain tokens.
  [[noreturn]] void fail(long status, std::string_view page, const std::string& step) {
    const std::string text = redact_values(extract_html_text(page), {params_.password});
    const std::string status_text = fmt::format("HTTP status {}{}{}", status, text.empty() ? "" : ", ", text);
    write_trace("received " + status_text, "");
    const std::string markup = lower(page);
    if (status == 401 ||
        (status == 200 && (markup.contains("password") || markup.contains("sap-system-login")))) {
      const std::scoped_lock lock(session_->mutex);
      session_->refused_password = params_.password;
      session_->logon_error = std::make_exception_ptr(make_logon_error(params_.describe_user(), status_text));
      std::rethrow_exception(session_->logon_error);
    }
    throw_status_error(status, "/sap/bc/soap/rfc",
                       fmt::format("{} did not serve SOAP while {}: {}", http_.peer(), step, status_text));
  }

  void write_trace(std::string_view event, std::string_view body) const {
    if (params_.trace) params_.trace->write(trace_id_, event, native::as_bytes(body));
  }

  ConnectionParams params_;
  std::shared_ptr<Session> session_;
  EndpointConnection http_;
  int trace_id_;
  SystemInfo system_;
  Buffer decompressed_;
  bool usable_ = false;
};

}  // namespace

ConnectionFactory make_connection_factory(Endpoint endpoint) {
  check_endpoint(endpoint);
  const auto session = std::make_shared<Session>();
  session->endpoint = std::move(endpoint);
  return [session](const ConnectionParams& params, const std::stop_token& stop) {
    return std::make_unique<Client>(params, session, stop);
  };
}

}  // namespace spile::rfc::soap
