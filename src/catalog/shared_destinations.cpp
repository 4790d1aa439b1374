#include "catalog/shared_destinations.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "common/text.hpp"
#include "rfc/logon_circuit_breaker.hpp"
#include "rfc/settings/address.hpp"
#include "rfc/settings/password.hpp"

namespace spile {
namespace {

using rfc::settings::Entry;
using Use = rfc::settings::Key::Use;

/// A connection of a ConnectionSet, which is returned on destruction.
class ConnectionLease final : public rfc::Connection {
 public:
  ConnectionLease(std::shared_ptr<ConnectionSet> connections, const rfc::Destination& destination,
                  std::string profile, const std::stop_token& stop)
      : connections_(std::move(connections)),
        profile_(std::move(profile)),
        connection_(connections_->acquire(destination, stop, profile_)) {}
  ~ConnectionLease() override { connections_->release(std::move(connection_), profile_); }

  void call(const rfc::Call& call, rfc::Reply& reply, std::stop_token stop) override try {
    connection_->call(call, reply, stop);
  } catch (const Error& error) {
    if (is_connection_lost(error)) connections_->close_idle();
    throw;
  }

  /// The borrowing pool then destroys it after each call, and keeps no idle connection from others.
  bool is_usable() const override { return false; }
  const rfc::SystemInfo& system() const override { return connection_->system(); }

 private:
  std::shared_ptr<ConnectionSet> connections_;
  std::string profile_;
  std::unique_ptr<rfc::Connection> connection_;
};

/// Equal for the spellings of one address, client and user.
std::string make_user_key(const Entry& entry) {
  std::string address = entry.get("url") + entry.get("wshost") + " " + entry.get("wsport");
  if (!entry.has("url") && !entry.has("wshost")) {
    const rfc::native::Address native = rfc::settings::make_native_address(entry);
    address = rfc::native::format_route(native.routers) + " " + native.server.name();
  }
  return lower(fmt::format("{}", std::tuple(address, parse_integer(entry.get("client")).value_or(-1),
                                            entry.get("user"), entry.get("alias_user"))));
}

/// The keys of `entry` that have a value and one of `uses`. Unknown keys are the SDK's.
Entry select_keys(const Entry& entry, std::initializer_list<Use> uses) {
  Entry selected;
  for (const auto& [name, value] : entry.properties) {
    const auto* key = rfc::settings::find_key(name);
    if (!value.empty() && std::ranges::contains(uses, key != nullptr ? key->use : Use::Sdk))
      selected.set(name, value);
  }
  return selected;
}

/// Differs if two connections of one user would behave differently.
std::string make_profile(const Entry& entry, const Options& options) {
  const ConnectionSettings settings = parse_connection_settings(options);
  return fmt::format("{}", std::tuple(entry.get("lang"), entry.get("group"), entry.get("no_compression"),
                                      select_keys(entry, {Use::Spile, Use::Sdk}).properties,
                                      settings.call_timeout.count(), settings.trace_path.value_or("")));
}

}  // namespace

SharedDestinations::User& SharedDestinations::get_user(Entry& entry) {
  User& user = users_[make_user_key(entry)];
  entry.inherit(user.password_keys);
  if (!user.circuit_breaker) user.circuit_breaker = std::make_shared<rfc::LogonCircuitBreaker>();
  return user;
}

void SharedDestinations::require_password(const Entry& entry, std::string_view password) const {
  if (!may_prompt_ && password.empty() && entry.has("user") && rfc::settings::needs_password_prompt(entry))
    entry.throw_usage_error("has no password", "add one to the connection, or set SAP_PASSWD");
}

rfc::Destination SharedDestinations::make_direct_destination(Entry entry, const Options& options,
                                                             std::string_view password,
                                                             rfc::ConnectStepObserver observer) {
  const auto shared_breaker = get_user(entry).circuit_breaker;
  require_password(entry, password);
  rfc::Destination destination = rfc::make_destination(entry, options, password, std::move(observer));
  destination.connect = [connect = destination.connect, shared_breaker](const std::stop_token& stop) {
    auto connection = connect(stop);
    shared_breaker->reset();
    return connection;
  };
  return destination;
}

rfc::Destination SharedDestinations::make_destination(Entry entry, const Options& options,
                                                      std::string_view password) {
  const Options merged = options.over(entry.defaults);
  User& user = get_user(entry);
  const std::string profile = make_profile(entry, merged);
  const std::string settings_key =
      fmt::format("{}", std::tuple(entry.name, entry.properties, profile,
                                   parse_connection_settings(merged).connect_timeout.count()));
  if (!user.destinations.contains(settings_key)) {
    require_password(entry, password);
    user.destinations[settings_key] =
        rfc::make_destination(entry, options, password, {}, user.circuit_breaker);
  }
  const rfc::Destination& direct = user.destinations.at(settings_key);
  if (!user.connections) {
    user.connections = std::make_shared<ConnectionSet>(direct, parse_load_settings(merged));
    user.password_keys = select_keys(entry, {Use::Password});
  }

  const int budget = user.connections->get_max_limit();
  return {.name = direct.name,
          .max_connections = direct.max_connections > 0 ? std::min(direct.max_connections, budget) : budget,
          .defaults = entry.defaults,
          .table_defaults = entry.table_defaults,
          .connect = [connections = user.connections, direct, profile](const std::stop_token& stop) {
            return std::make_unique<ConnectionLease>(connections, direct, profile, stop);
          }};
}

}  // namespace spile
