#pragma once

#include "spile/connection_keys.hpp"

namespace spile {

/// Connects systems that share one connection budget for each address, client and user. Thread-safe.
class SharedConnections {
 public:
  SharedConnections();

  /// Like spile::connect(). The first call for a user sets the budget, with `connections`; a later one may
  /// use fewer. The result has its own default options and metadata cache, and its cancel() stops no other
  /// system. If `options` name no password, that of the first call is used.
  System connect(const Options& options, const ConnectionKeys& keys = {}) const;

  /// From now on, a missing password is a UsageError even if there is a terminal.
  void disable_prompts() const;
  /// Like connect_with_keys(): a system with connections of its own, which tries even a password that SAP has
  /// rejected. Once it has logged on, the shared connections try that user's rejected passwords again.
  System connect_directly(const Options& options, const ConnectionKeys& keys, ConnectObserver observer) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace spile
