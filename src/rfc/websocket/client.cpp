#include "rfc/websocket/client.hpp"

#include <fmt/format.h>

#include "common/http_module.hpp"
#include "common/stop.hpp"
#include "rfc/native/logon.hpp"
#include "rfc/native/outline.hpp"
#include "rfc/settings/language.hpp"
#include "rfc/step_context.hpp"
#include "rfc/websocket/reply_scanner.hpp"

namespace spile::rfc::websocket {
namespace {

using Cause = ConnectionError::Cause;

constexpr std::string_view service_path = "/sap/bc/rfc";

/// The credentials of the upgrade request are Latin-1, like those of the logon.
HttpSettings make_http_settings(const Endpoint& endpoint, ConnectionParams params) {
  params.user = native::to_latin1(params.user, "user");
  params.password = native::to_latin1(params.password, "password");
  return add_logon(endpoint.http, params);
}

class Client final : public Connection {
 public:
  Client(const ConnectionParams& params, const Endpoint& endpoint, native::Profile profile,
         const std::stop_token& stop)
      : socket_(load_http_module().make_websocket(make_http_settings(endpoint, params))),
        context_(params, format_origin(parse_endpoint_url(endpoint))),
        profile_(profile),
        timeout_(params.call_timeout) {
    open(params, stop);
    params.report_step("network", context_.peer());
    log_on(params, stop);
    system_.protection = endpoint.describe_protection("WebSocket RFC");
    params.report_step("logon", params.describe_user());
  }

  void call(const Call& call, Reply& reply, std::stop_token stop) override {
    throw_if_stopped(stop);
    context_.set_step("calling " + call.function);
    if (!usable_) context_.fail(Cause::Lost, "was no longer connected");
    request_.clear();
    native::write_call(request_, call, profile_);
    context_.write_trace("sent", request_.bytes(), native::outline_message);
    usable_ = false;
    native::ReplyStatus status = exchange(call, reply, {timeout_, std::move(stop)});
    usable_ = status.keeps_session();
    if (status.failure) throw_server_error(call.function, std::move(*status.failure));
  }

  bool is_usable() const override { return usable_; }
  const SystemInfo& system() const override { return system_; }

 private:
  void open(const ConnectionParams& params, const std::stop_token& stop) {
    context_.set_step("opening the WebSocket");
    const HttpResponse response =
        socket_->open({.url = fmt::format("{}{}?sap-apc-stateful=true", context_.peer(), service_path),
                       .headers = {"Sec-WebSocket-Protocol: rfc.sap.com", "sap-rfc-options: rfc-delta=off",
                                   "sap-rfc-subtype: sync", "sap-client: " + params.client,
                                   "sap-language: " + settings::to_language_code(params.language)},
                       .idle_timeout = params.logon_timeout,
                       .stop = stop});
    const long status = response.failure == HttpFailure::ProxyDenied ? 407 : response.status;
    const std::string outcome =
        status == 0 ? sanitize_message(response.body) : fmt::format("HTTP status {}", status);
    context_.write_trace(outcome);
    if (status == 101) return;
    if (status == 401) throw make_logon_error(params.describe_user(), outcome);
    if (response.failure == HttpFailure::IdleTimeout) context_.fail_after_timeout(params.logon_timeout);
    const std::string problem = context_.format_problem("failed", outcome);
    if (status == 0) throw_transfer_error(response.failure, problem);
    throw_status_error(status, service_path, problem);
  }

  void log_on(const ConnectionParams& params, const std::stop_token& stop) {
    context_.set_step("logging on");
    native::Logon logon = native::make_logon(params, profile_);
    logon.guid.reset();  // a real system ignored a logon with a random one, and accepted one without
    native::write_logon_records(request_, logon);
    context_.write_trace("sent", request_.bytes(), native::outline_message);
    request_.clear();
    native::write_logon_records(request_, native::add_password(logon, params));
    Reply reply;
    native::ReplyStatus status =
        exchange({.max_reply_bytes = native::max_logon_reply_bytes}, reply, {params.logon_timeout, stop});
    if (const auto reason = native::find_logon_rejection(status)) {
      throw_logon_error(
          params.describe_user(), *reason,
          "SAP answers the same while its parameter rfc/websocket/external_active keeps WebSocket RFC off");
    }
    system_ = native::complete_system_info(std::move(status.system), params);
    usable_ = true;
  }

  /// Sends `request_` and decodes the reply. A failure closes the WebSocket, which is the only way to cancel.
  native::ReplyStatus exchange(const Call& call, Reply& reply, const WebSocket::Wait& wait) try {
    return context_.with_error_context([&] {
      socket_->send(request_.bytes(), wait);
      receive_reply(ResponseSizeLimit(call.max_reply_bytes), wait);
      native::ReplyStatus status = native::decode_reply({received_.data(), received_.size()}, call, reply);
      reply.wire_bytes = received_.size();
      return status;
    });
  } catch (const WebSocketError& error) {
    socket_->close();
    if (error.kind == WebSocketError::Kind::Timeout) context_.fail_after_timeout(wait.idle_timeout);
    const std::string reason = sanitize_message(error.what());
    if (error.kind == WebSocketError::Kind::Network) context_.fail(Cause::Lost, "was cut off", reason);
    context_.fail(is_connection_limit_message(reason) ? Cause::Busy : Cause::Lost, "closed the WebSocket",
                  reason);
  } catch (const Error&) {
    socket_->close();
    throw;
  }

  void receive_reply(const ResponseSizeLimit& size_limit, const WebSocket::Wait& wait) try {
    received_.resize(0);
    for (ReplyScanner scanner; !scanner.is_complete(received_.bytes());) {
      socket_->receive_some(received_, wait);
      size_limit.check_encoded_size(received_.size());
    }
    context_.write_trace("received", received_.bytes(), native::outline_message);
  } catch (const std::exception&) {
    context_.write_trace("received part of a reply", received_.bytes(), native::outline_message);
    throw;
  }

  std::unique_ptr<WebSocket> socket_;
  StepContext context_;
  native::Profile profile_;
  std::chrono::milliseconds timeout_;
  SystemInfo system_;
  Buffer request_;
  Buffer received_;
  bool usable_ = false;
};

}  // namespace

ConnectionFactory make_connection_factory(Endpoint endpoint, native::Profile profile) {
  check_endpoint(endpoint);
  return
      [endpoint = std::move(endpoint), profile](const ConnectionParams& params, const std::stop_token& stop) {
        return std::make_unique<Client>(params, endpoint, profile, stop);
      };
}

}  // namespace spile::rfc::websocket
