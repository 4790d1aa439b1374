#pragma once

#include <stop_token>
#include <thread>

namespace spile::platform {

/// During its lifetime, Ctrl-C and a request to terminate stop its token, so that the run can clean up. After
/// a second signal the process exits within two seconds. Only one instance may exist at a time.
class InterruptHandler {
 public:
  InterruptHandler();
  InterruptHandler(const InterruptHandler&) = delete;
  InterruptHandler& operator=(const InterruptHandler&) = delete;
  ~InterruptHandler();

  std::stop_token get_token() const { return interrupted_.get_token(); }

 private:
  std::stop_source interrupted_;
  std::jthread waiter_;
};

/// Detects Ctrl-C in a program that has its own handler, which still receives the signal.
class InterruptObserver {
 public:
  InterruptObserver();
  InterruptObserver(const InterruptObserver&) = delete;
  InterruptObserver& operator=(const InterruptObserver&) = delete;
  ~InterruptObserver();

  /// Since the construction.
  bool was_interrupted() const;

 private:
  unsigned initial_count_;
};

/// Supervisors often send two signals in a row, so the second one leaves time to clean up.
inline constexpr unsigned cleanup_timeout_seconds = 2;

}  // namespace spile::platform
