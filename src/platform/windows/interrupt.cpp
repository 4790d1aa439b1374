#include "platform/interrupt.hpp"

#include <windows.h>

#include <atomic>
#include <mutex>

#include "spile/error.hpp"

namespace spile::platform {
namespace {

std::mutex mutex;
std::stop_source current_source;
std::atomic<unsigned> event_count = 0;
std::atomic<unsigned> observed_count = 0;

/// Each event has a thread of its own.
BOOL WINAPI handle_event(DWORD event) {
  const unsigned count = ++event_count;
  std::unique_lock lock(mutex);
  std::stop_source source = current_source;
  lock.unlock();
  source.request_stop();
  // After any other event, such as closing the console, returning would end the process at once.
  if (count == 1 && (event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT)) return TRUE;
  ::Sleep(cleanup_timeout_seconds * 1000);
  return ::TerminateProcess(::GetCurrentProcess(), Cancelled().exit_status());
}

BOOL WINAPI observe_event(DWORD event) {
  if (event == CTRL_C_EVENT) ++observed_count;
  return FALSE;
}

}  // namespace

InterruptHandler::InterruptHandler() {
  const std::scoped_lock lock(mutex);
  current_source = interrupted_;
  ::SetConsoleCtrlHandler(handle_event, TRUE);
}

InterruptHandler::~InterruptHandler() {
  // After an event the process is exiting, and a second one must not change its status.
  if (event_count == 0) ::SetConsoleCtrlHandler(handle_event, FALSE);
}

InterruptObserver::InterruptObserver() : initial_count_(observed_count) {
  ::SetConsoleCtrlHandler(observe_event, TRUE);
}

InterruptObserver::~InterruptObserver() { ::SetConsoleCtrlHandler(observe_event, FALSE); }

bool InterruptObserver::was_interrupted() const { return observed_count != initial_count_; }

}  // namespace spile::platform
