#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace spile {

/// Runs tasks in order on a thread of its own, so that writing overlaps with reading.
/// Destroying it waits for the running task and drops the others; declare it after what the tasks use.
class SerialExecutor {
 public:
  SerialExecutor() = default;
  ~SerialExecutor();

  /// Blocks while the queued tasks and `bytes` exceed the byte limit. Throws what an earlier task threw.
  void push(std::int64_t bytes, std::move_only_function<void()> task);

  /// Waits for all tasks, and throws what one of them threw.
  void finish();

 private:
  void run_worker();

  struct Task {
    std::int64_t bytes;
    std::move_only_function<void()> run;
  };
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> pending_;
  std::int64_t pending_bytes_ = 0;
  bool busy_ = false;
  bool closing_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace spile
