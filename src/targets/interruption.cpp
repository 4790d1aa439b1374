#include "targets/interruption.hpp"

#include <thread>

#include "spile/error.hpp"

namespace spile {

using namespace std::chrono_literals;

bool LockWait::wait_for_retry() const {
  return std::chrono::steady_clock::now() < deadline_ && sleep_unless_stopped(stop_, 10ms);
}

void call_interruptibly(const std::stop_token& stop, const std::function<void()>& call,
                        const std::function<void()>& cancel) {
  if (std::uncaught_exceptions() > 0) return call();
  std::jthread canceller;
  // A server ignores a cancel request that arrives before the statement, so the request is repeated.
  const std::stop_callback on_interruption(stop, [&] {
    canceller = std::jthread([&](const std::stop_token& has_returned) {
      while (sleep_unless_stopped(has_returned, 100ms)) cancel();
    });
  });
  try {
    call();
  } catch (const TargetError&) {
    throw_if_stopped(stop);
    throw;
  }
}

}  // namespace spile
