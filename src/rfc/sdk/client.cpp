#include "rfc/sdk/client.hpp"

#include <fmt/format.h>

#include <condition_variable>
#include <future>
#include <thread>

#include "common/text.hpp"
#include "rfc/failure.hpp"
#include "rfc/sdk/invocation.hpp"
#include "rfc/settings/language.hpp"

namespace spile::rfc::sdk {
namespace {

using Cause = ConnectionError::Cause;
using Kind = ServerError::Kind;

/// Returns a thread that calls `interrupt` if `stop` is requested or `timeout` expires before the thread
/// object is destroyed.
std::jthread start_watchdog(std::chrono::milliseconds timeout, const std::stop_token& stop,
                            std::function<void()> interrupt) {
  return std::jthread([=, interrupt = std::move(interrupt)](const std::stop_token& finished) {
    std::stop_source wake_source;
    const auto wake = [&] { wake_source.request_stop(); };
    const std::stop_callback on_stop(stop, wake), on_finish(finished, wake);
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, wake_source.get_token(), timeout, [] { return false; });
    if (!finished.stop_requested()) interrupt();
  });
}

class Client final : public Connection {
 public:
  Client(Api api, Target target, const ConnectionParams& params)
      : api_(std::move(api)),
        target_(std::move(target)),
        trace_(params.trace),
        timeout_(params.call_timeout),
        trace_id_(trace_ ? trace_->next_connection_id() : 0) {
    target_.secrets.push_back(params.password);
    auto values = target_.parameters;
    values.insert({{"client", params.client},
                   {"user", params.user},
                   {"passwd", params.password},
                   {"lang", settings::to_language_code(params.language)}});
    std::vector<std::pair<std::u16string, std::u16string>> wide;
    for (const auto& [key, value] : values) {
      if (!value.empty()) wide.emplace_back(to_utf16(upper(key)), to_utf16(value));
    }
    std::vector<ConnectionParameter> parameters(wide.size());
    for (std::size_t i = 0; i < wide.size(); ++i)
      parameters[i] = {wide[i].first.c_str(), wide[i].second.c_str()};
    write_trace("logging on through " + api_.path);
    try {
      handle_ =
          call_checked(api_.RfcOpenConnection, parameters.data(), static_cast<unsigned>(parameters.size()));
    } catch (const Failure& failure) {
      const ErrorInfo& error = failure.info;
      if (to_utf8_field(error.key) == no_authority_error)
        throw_server_error("RFCPING", {.name = std::string(no_authority_error)});
      // Any ABAP-side error during logon may have counted as a failed attempt, so it must not be retried.
      if (error.group == logon_failure_group ||
          (error.code >= Code::LogonFailure && error.code <= Code::AbapException)) {
        throw_logon_error(params.describe_user(), format_message(error));
      }
      fail(error, "logging on");
    }
    Attributes attributes{};
    ErrorInfo ignored;
    api_.RfcGetConnectionAttributes(handle_, &attributes, &ignored);
    system_ = {to_utf8_field(attributes.system_id),
               to_utf8_field(attributes.partner_host),
               to_utf8_field(attributes.partner_release),
               to_utf8_field(attributes.kernel_release),
               params.client,
               to_utf8_field(attributes.user),
               params.language,
               target_.protection};
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() override {
    if (ErrorInfo ignored; handle_ != nullptr) api_.RfcCloseConnection(handle_, &ignored);
  }

  void call(const Call& call, Reply& reply, std::stop_token stop) override {
    if (stop.stop_requested()) throw Cancelled();
    const std::string step = "calling " + call.function;
    if (!is_usable())
      throw ConnectionError(Cause::Lost, {.problem = target_.name + " was no longer connected"});
    write_trace(step);
    const Handle handle = handle_;
    std::optional<ErrorInfo> error;
    try {
      const std::jthread watchdog = start_watchdog(timeout_, stop, [&] {
        ErrorInfo ignored;
        if (api_.RfcCancel(handle, &ignored) == Code::Ok) handle_ = nullptr;  // which also closes it
      });
      invoke(api_, handle, call, reply);
    } catch (const Failure& failure) {
      error = failure.info;
    }
    if (!error) return;
    if (!is_usable()) stop.stop_requested() ? throw Cancelled() : throw_timeout(target_.name, step, timeout_);
    // After these errors the SDK has closed the connection and may reuse its handle.
    if (error->code <= Code::Timeout && error->code != Code::AbapException) handle_ = nullptr;
    throw_if_from_abap(*error, call.function);
    fail(*error, step);
  }

  bool is_usable() const override { return handle_ != nullptr; }
  const SystemInfo& system() const override { return system_; }

 private:
  std::string format_message(const ErrorInfo& error) const {
    return sanitize_message(redact_values(to_utf8_field(error.message), target_.secrets));
  }

  void throw_if_from_abap(const ErrorInfo& error, const std::string& function) const {
    ServerError::Details details{.name = to_utf8_field(error.key),
                                 .text = format_message(error),
                                 .message_class = to_utf8_field(error.message_class),
                                 .message_number = to_utf8_field(error.message_number)};
    for (std::size_t i = 0; i < details.variables.size(); ++i)
      details.variables[i] = to_utf8_field(error.variables[i]);
    switch (error.code) {
      case Code::AbapException:
        break;
      case Code::NotFound:
        details.name = "FU_NOT_FOUND";
        break;
      case Code::AuthorizationFailure:
        details.name = no_authority_error;
        break;
      case Code::RuntimeFailure:
        details.kind = Kind::Dump;
        break;
      case Code::AbapMessage:
        details.kind = Kind::Abort;
        break;
      default:
        return;
    }
    write_trace(details.name);
    throw_server_error(function, std::move(details));
  }

  [[noreturn]] void fail(const ErrorInfo& error, const std::string& step) const {
    const std::string reason = format_message(error);
    const std::string problem =
        fmt::format("SAP's library failed on {} while {}: {}", target_.name, step, reason);
    write_trace(problem);
    if (error.code == Code::InvalidParameter) throw UsageError({.problem = problem});
    const bool lost = error.code <= Code::Cancelled || error.code == Code::InvalidHandle;
    throw ConnectionError(error.code == Code::Timeout           ? Cause::Timeout
                          : !lost                               ? Cause::Protocol
                          : is_connection_limit_message(reason) ? Cause::Busy
                                                                : Cause::Lost,
                          {.problem = problem});
  }

  void write_trace(std::string_view event) const {
    if (trace_) trace_->write(trace_id_, event);
  }

  Api api_;
  Target target_;
  std::shared_ptr<Trace> trace_;
  std::chrono::milliseconds timeout_;
  int trace_id_;
  Handle handle_ = nullptr;
  SystemInfo system_;
};

}  // namespace

bool is_configured(const std::string& home) try {
  return !home.empty() || !load_api(home).path.empty();
} catch (const UsageError&) {
  return false;
}

ConnectionFactory make_connection_factory(Target target) {
  const Api api = load_api(target.home);
  return [api, target = std::move(target)](const ConnectionParams& params,
                                           const std::stop_token& stop) -> std::unique_ptr<Connection> {
    params.report_step("sdk", api.path);
    // RfcOpenConnection supports neither timeouts nor cancellation, so it runs on a detached thread.
    std::packaged_task<std::unique_ptr<Client>()> task(
        [=] { return std::make_unique<Client>(api, target, params); });
    auto result = task.get_future();
    std::thread(std::move(task)).detach();
    const auto deadline = std::chrono::steady_clock::now() + params.logon_timeout;
    while (result.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      if (stop.stop_requested()) throw Cancelled();
      if (std::chrono::steady_clock::now() >= deadline)
        throw_timeout(target.name, "logging on", params.logon_timeout);
    }
    auto client = result.get();
    params.report_step("logon", params.describe_user());
    return client;
  };
}

}  // namespace spile::rfc::sdk
