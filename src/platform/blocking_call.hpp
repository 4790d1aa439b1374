#pragma once

#include <future>
#include <system_error>

#include "platform/abandoned_thread.hpp"
#include "platform/socket.hpp"
#include "spile/error.hpp"

namespace spile::platform {

/// Runs `action`, a library call that can neither time out nor be cancelled, on a thread of its own. When
/// `wait` ends, that thread runs on, so `action` must own what it uses. Throws as `action` does, Cancelled,
/// or std::system_error with std::errc::timed_out.
template <class Action>
auto run_blocking_call(Action action, const WaitContext& wait) {
  std::packaged_task<std::invoke_result_t<Action>()> task(std::move(action));
  auto result = task.get_future();
  std::jthread thread(std::move(task));
  while (result.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (!wait.stop.stop_requested() && std::chrono::steady_clock::now() < wait.deadline) continue;
    abandon_thread(std::move(thread));
    if (wait.stop.stop_requested()) throw Cancelled();
    throw std::system_error(std::make_error_code(std::errc::timed_out));
  }
  return result.get();
}

}  // namespace spile::platform
