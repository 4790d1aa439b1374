#pragma once

#include <map>

#include "catalog/connection_set.hpp"
#include "rfc/settings/saved.hpp"

namespace spile {

/// Makes destinations whose connections are borrowed, call by call, from one ConnectionSet for each address,
/// client and user. It is not thread-safe, but the destinations are, and they may outlive it.
class SharedDestinations {
 public:
  /// Like rfc::make_destination(). It reads the password only for settings that it has not seen before.
  rfc::Destination make_destination(rfc::settings::Entry entry, const Options& options,
                                    std::string_view password);
  /// For SharedConnections::connect_directly().
  rfc::Destination make_direct_destination(rfc::settings::Entry entry, const Options& options,
                                           std::string_view password, rfc::ConnectStepObserver observer);
  void disable_prompts() { may_prompt_ = false; }

 private:
  struct User {
    std::shared_ptr<ConnectionSet> connections;
    std::shared_ptr<rfc::LogonCircuitBreaker> circuit_breaker;
    rfc::settings::Entry password_keys;                    ///< of the first destination
    std::map<std::string, rfc::Destination> destinations;  ///< by all of their settings
  };

  /// Adds that user's source of the password to `entry`.
  User& get_user(rfc::settings::Entry& entry);
  void require_password(const rfc::settings::Entry& entry, std::string_view password) const;

  std::map<std::string, User> users_;
  bool may_prompt_ = true;
};

}  // namespace spile
