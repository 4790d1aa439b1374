#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <thread>

namespace spile::sandbox {

/// One direction of a network link that all connections share. Thread-safe.
class BandwidthLimit {
 public:
  using Clock = std::chrono::steady_clock;

  /// 0 means unlimited.
  explicit BandwidthLimit(std::int64_t megabits_per_second) : megabits_per_second_(megabits_per_second) {}

  /// Queues `byte_count` bytes behind those of earlier calls. Returns the time at which they have passed.
  Clock::time_point reserve(std::int64_t byte_count, Clock::time_point now) {
    if (megabits_per_second_ == 0) return now;
    const std::scoped_lock lock(mutex_);
    return idle_time_ =
               std::max(idle_time_, now) + std::chrono::nanoseconds(byte_count * 8000 / megabits_per_second_);
  }

  void wait_for_transfer(std::int64_t byte_count) {
    std::this_thread::sleep_until(reserve(byte_count, Clock::now()));
  }

 private:
  std::int64_t megabits_per_second_;
  std::mutex mutex_;
  Clock::time_point idle_time_;
};

}  // namespace spile::sandbox
