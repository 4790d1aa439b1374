#pragma once

#include <atomic>

#include "common/stop.hpp"
#include "config/settings.hpp"
#include "rfc/connection.hpp"
#include "spile/error.hpp"

namespace spile {

/// Counters for RFC calls.
struct CallStats {
  std::atomic<std::int64_t> calls;
  std::atomic<std::int64_t> retries;
  std::atomic<std::int64_t> bytes;
  std::atomic<std::int64_t> microseconds;
};

/// Errors that a smaller request may avoid.
enum class ResourceErrorKind { None, Memory, Time, Database };
ResourceErrorKind classify_resource_error(const std::exception& error);

/// One run's access to the connections of a system. Each is acquired for one call, in FIFO order, so
/// concurrent reads share them fairly. Thread-safe.
class ConnectionPool {
 public:
  struct Context {
    std::stop_token stop;
    CallStats* call_stats = nullptr;
    bool caller_reduces_request = false;  ///< do not retry database errors; the caller sends less
  };

  ConnectionPool(rfc::Destination destination, const LoadSettings& settings);
  /// The connections of `other`, for calls that `stop` cancels too.
  ConnectionPool(const ConnectionPool& other, const std::stop_token& stop);

  /// Retries transient errors with exponential backoff. The first logon is never retried.
  void call(const rfc::Call& call, rfc::Reply& reply, const Context& context);
  void call(const rfc::Call& call, rfc::Reply& reply) { this->call(call, reply, Context{}); }

  /// Logs on if no connection has been opened yet.
  rfc::SystemInfo system();

  const rfc::Destination& destination() const;
  int retries() const;
  /// The configured maximum. Fewer are open for a while after SAP has rejected one.
  int limit() const;

  /// Cancels the calls of all runs, and logs off.
  void cancel();
  /// Stopped by cancel(), and by this run's token.
  std::stop_token cancellation() const { return stop_chain_->stop.get_token(); }

 private:
  struct Connections;

  std::shared_ptr<Connections> connections_;
  /// Keeps the chain of tokens connected for as long as a derived pool uses it.
  struct StopChain {
    std::shared_ptr<const StopChain> parent;
    CombinedStop stop;
  };
  std::shared_ptr<const StopChain> stop_chain_;
};

}  // namespace spile
