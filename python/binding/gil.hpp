#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <optional>
#include <stop_token>

namespace spile::python {

namespace nb = nanobind;

using StoppableWork = std::function<void(const std::stop_token&)>;

/// Runs `work` on a worker thread without the GIL, while the calling thread checks signals, forwards the log
/// and calls `tick` with the GIL. Only an exception from one of these stops the token of `work`, and is then
/// rethrown. Callable from any thread, with or without the GIL; a non-Python thread runs `work` directly.
void run_and_wait(const StoppableWork& work, const std::function<void()>& tick = {});

/// Like run_and_wait(), and returns the result of `work`.
template <class Work>
auto run_interruptibly(Work work, const std::function<void()>& tick = {}) {
  std::optional<decltype(work(std::stop_token()))> result;
  run_and_wait([&](const std::stop_token& stop) { result.emplace(work(stop)); }, tick);
  return std::move(*result);
}

/// Whether this thread can take the GIL without a risk that its holder waits for this thread.
bool is_python_thread();

/// Schedules `action` on Python's main thread, which raises what it throws. Needs no GIL.
void post_to_main_thread(std::function<void()> action);

}  // namespace spile::python
