#include "targets/serial_executor.hpp"

namespace spile {
namespace {

constexpr std::int64_t max_pending_bytes = 8 << 20;

}  // namespace

SerialExecutor::~SerialExecutor() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void SerialExecutor::push(std::int64_t bytes, std::move_only_function<void()> task) {
  std::unique_lock lock(mutex_);
  if (!thread_.joinable()) thread_ = std::thread([this] { run_worker(); });
  changed_.wait(lock,
                [&] { return failure_ || pending_.empty() || pending_bytes_ + bytes <= max_pending_bytes; });
  if (failure_) std::rethrow_exception(failure_);
  pending_.emplace_back(bytes, std::move(task));
  pending_bytes_ += bytes;
  changed_.notify_all();
}

void SerialExecutor::finish() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || (pending_.empty() && !busy_); });
  if (failure_) std::rethrow_exception(failure_);
}

void SerialExecutor::run_worker() {
  std::unique_lock lock(mutex_);
  while (!failure_) {
    changed_.wait(lock, [&] { return closing_ || !pending_.empty(); });
    if (closing_) return;
    Task task = std::move(pending_.front());
    pending_.pop_front();
    pending_bytes_ -= task.bytes;
    busy_ = true;
    changed_.notify_all();
    lock.unlock();
    std::exception_ptr failure;
    try {
      std::exchange(task.run, nullptr)();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    busy_ = false;
    changed_.notify_all();
  }
}

}  // namespace spile
