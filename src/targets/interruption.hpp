#pragma once

// Waits in targets that a run's stop token ends.

#include <functional>

#include "common/stop.hpp"

namespace spile {

/// Paces the attempts to acquire a lock.
class LockWait {
 public:
  LockWait(std::chrono::milliseconds timeout, std::stop_token stop)
      : deadline_(std::chrono::steady_clock::now() + timeout), stop_(std::move(stop)) {}

  /// Sleeps until the next attempt. Returns false after the timeout or a stop.
  bool wait_for_retry() const;

 private:
  std::chrono::steady_clock::time_point deadline_;
  std::stop_token stop_;
};

/// Runs `call`, which may block in a database server. After `stop`, another thread calls `cancel` until it
/// returns, and its TargetError becomes Cancelled. Cleanup during stack unwinding is not cancelled.
void call_interruptibly(const std::stop_token& stop, const std::function<void()>& call,
                        const std::function<void()>& cancel);

}  // namespace spile
