#include "gil.hpp"

#include <future>
#include <memory>
#include <thread>

#include "messages.hpp"

namespace spile::python {
namespace {

/// `wait` must not throw.
bool run_without_gil(const std::function<bool()>& wait) {
  PyThreadState* state = PyEval_SaveThread();
  const bool result = wait();
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // At its exit Python ends daemon threads by unwinding, which would abort the process further up.
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
  return result;
}

}  // namespace

bool is_python_thread() { return Py_IsInitialized() != 0 && PyGILState_GetThisThreadState() != nullptr; }

void run_and_wait(const StoppableWork& work, const std::function<void()>& tick) {
  constexpr auto interval = std::chrono::milliseconds(50);
  if (!is_python_thread()) return work({});
  // Some consumers of a stream hold the GIL when they ask for a batch, and some do not.
  const nb::gil_scoped_acquire gil;
  forward_log();
  // Not the thread's own source, which is stopped at its end: a Read keeps the token with which it was
  // planned.
  std::stop_source stop;
  std::packaged_task<void()> task([&] { work(stop.get_token()); });
  auto done = task.get_future();
  const std::jthread worker(std::move(task));
  try {
    for (bool is_running = true; is_running;) {
      is_running = run_without_gil([&] { return done.wait_for(interval) == std::future_status::timeout; });
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      forward_log();
      if (tick) tick();
    }
  } catch (...) {
    run_without_gil([&] { return stop.request_stop(), done.wait(), true; });
    throw;
  }
  done.get();
}

void post_to_main_thread(std::function<void()> action) {
  using Action = std::function<void()>;
  const auto run = [](void* pending) {
    try {
      (*std::unique_ptr<Action>(static_cast<Action*>(pending)))();
      return 0;
    } catch (nb::python_error& error) {
      error.restore();
      return -1;
    }
  };
  auto* pending = new Action(std::move(action));
  if (Py_IsInitialized() == 0 || Py_AddPendingCall(run, pending) != 0) delete pending;
}

}  // namespace spile::python
