#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "common/log.hpp"
#include "common/text.hpp"
#include "config/settings.hpp"
#include "rfc/failure.hpp"
#include "rfc/logon_circuit_breaker.hpp"
#include "rfc/native/logon.hpp"
#include "rfc/settings/language.hpp"
#include "rfc/settings/password.hpp"
#include "rfc/settings/saved.hpp"
#include "rfc/settings/url.hpp"
#include "rfc/transport.hpp"
#include "spile/redaction.hpp"

namespace spile::rfc {
namespace {

using settings::Entry;

ConnectionParams make_connection_params(const Entry& entry, const ConnectionSettings& connection) {
  ConnectionParams params{.user = entry.get("user"), .call_timeout = connection.call_timeout};
  const std::int64_t client = parse_integer(entry.get("client")).value_or(-1);
  if (client < 0 || client > 999) {
    entry.throw_usage_error(entry.has("client")
                                ? fmt::format("has the client '{}'", sanitize_message(entry.get("client")))
                                : "names no client",
                            "give three digits, as in client=100");
  }
  params.client = fmt::format("{:03}", client);
  if (entry.has("lang")) {
    const auto key = settings::find_language_key(entry.get("lang"));
    if (!key) {
      entry.throw_usage_error(
          fmt::format("has the unknown language '{}'", sanitize_message(entry.get("lang"))),
          "give two letters, such as EN or DE");
    }
    params.language = *key;
  }
  params.connect_timeout = connection.connect_timeout;
  params.logon_timeout = std::min(3 * params.connect_timeout, params.call_timeout);
  return params;
}

int parse_peak_limit(const Entry& entry) {
  const std::int64_t limit =
      entry.has("peak_limit") ? parse_integer(entry.get("peak_limit")).value_or(-1) : 0;
  if (limit < 0)
    entry.throw_usage_error("has a peak_limit that is not a non-negative integer",
                            "set it to the maximum number of connections, or 0 for no limit");
  return static_cast<int>(std::min<std::int64_t>(limit, INT32_MAX));
}

/// Shows no value that is a secret, names the source of one, or belongs to an unknown key.
std::string describe_keys(const Entry& entry) {
  std::string text = "keys:";
  for (const auto& [name, value] : entry.properties) {
    if (value.empty()) continue;
    const settings::Key* key = settings::find_key(name);
    const bool is_shown =
        key != nullptr && key->use != settings::Key::Use::Password && !settings::is_secret(name, value);
    text += fmt::format(" {}={}", sanitize_message(name), is_shown ? sanitize_message(value) : "***");
  }
  return text;
}

/// Called last, so that the user is not prompted for a connection that then fails validation.
void resolve_password(ConnectionParams& params, const Entry& entry, std::string_view explicit_password,
                      bool is_optional) {
  if (params.user.empty() && !entry.has("alias_user")) {
    if (is_optional) return;
    entry.throw_usage_error("names no user", "put USER@ before the host, or set user or SAP_USER");
  }
  params.password = explicit_password.empty() ? settings::fetch_password(entry) : explicit_password;
  if (params.password.empty() && !is_optional) {
    params.password = settings::prompt_password(
        entry, fmt::format("Password for {}: ", settings::describe_connection(entry)));
  }
}

/// Empty unless the password comes from a command or a regular file; a pipe can be read only once.
std::function<std::string()> make_password_reader(Entry entry, const ConnectionParams& params,
                                                  Transport transport) {
  if (std::error_code ignored; std::filesystem::is_regular_file(entry.get("passwd_file"), ignored)) {
    entry.properties["passwd_file"] = std::filesystem::absolute(entry.get("passwd_file")).string();
  } else if (!entry.has("passwd_command")) {
    return {};
  }
  return [entry = std::move(entry), params, transport] {
    ConnectionParams reloaded = params;
    reloaded.password = settings::fetch_password(entry);
    register_secret(reloaded.password);
    if (transport == Transport::Native) native::check_logon(reloaded);
    return reloaded.password;
  };
}

}  // namespace

Destination resolve_destination(const Options& options, std::string_view password,
                                ConnectStepObserver observer) {
  return make_destination(settings::choose_connection(options), options, password, std::move(observer));
}

Destination make_destination(const Entry& entry, const Options& options, std::string_view password,
                             ConnectStepObserver observer,
                             std::shared_ptr<LogonCircuitBreaker> circuit_breaker) {
  const ConnectionSettings merged = parse_connection_settings(options.over(entry.defaults));
  const Transport transport = choose_transport(entry);

  Destination destination{.name = entry.name.empty() ? settings::describe_connection(entry) : entry.name,
                          .max_connections = parse_peak_limit(entry),
                          .defaults = entry.defaults,
                          .table_defaults = entry.table_defaults};

  ConnectionParams params = make_connection_params(entry, merged);
  ConnectionFactory factory = make_connection_factory(entry, transport);
  params.observer = std::move(observer);
  if (merged.trace_path || merged.support_bundle_path) {
    params.trace = std::make_shared<Trace>(merged.trace_path, merged.support_bundle_path);
    params.trace->write_outline(0, describe_keys(entry));
  }
  resolve_password(params, entry, password, is_passwordless_logon(entry, transport));
  register_secret(params.password);
  for (const auto& [key, value] : entry.properties) {
    if (settings::is_secret(key, value)) register_secret(value);
  }
  if (transport == Transport::Native) native::check_logon(params);

  const auto source = std::make_shared<PasswordSource>(
      params.password, password.empty() ? make_password_reader(entry, params, transport) : nullptr);
  if (!circuit_breaker) circuit_breaker = std::make_shared<LogonCircuitBreaker>();
  destination.connect = [params = std::move(params), factory = std::move(factory), name = destination.name,
                         source, circuit_breaker](const std::stop_token& stop) {
    const auto log_on = [&](const std::string& current_password) {
      ConnectionParams current = params;
      current.password = current_password;
      try {
        auto connection = factory(current, stop);
        log_event("logon", {{"connection", name}, {"system", connection->system().id}});
        return connection;
      } catch (const Error& error) {
        log_event("logon_failed", {{"connection", name}, {"error", error.problem()}});
        throw;
      }
    };
    return circuit_breaker->run_logon(*source, log_on, stop);
  };
  return destination;
}

}  // namespace spile::rfc
