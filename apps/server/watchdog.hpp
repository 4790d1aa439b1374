#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace spile::server {

/// Calls each registered check 20 times a second, since a client's departure must be polled for.
class Watchdog {
 public:
  /// Registers `check` for its lifetime. Do not create or destroy one inside a check.
  class Watch {
   public:
    Watch(Watchdog& watchdog, std::function<void()> check) : watchdog_(watchdog) {
      const std::scoped_lock lock(watchdog_.mutex_);
      position_ = watchdog_.checks_.insert(watchdog_.checks_.end(), std::move(check));
    }
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() {
      const std::scoped_lock lock(watchdog_.mutex_);
      watchdog_.checks_.erase(position_);
    }

   private:
    Watchdog& watchdog_;
    std::list<std::function<void()>>::iterator position_;
  };

 private:
  void run_checks(const std::stop_token& stop) {
    std::condition_variable_any timer;
    std::unique_lock lock(mutex_);
    while (
        !timer.wait_for(lock, stop, std::chrono::milliseconds(50), [&] { return stop.stop_requested(); })) {
      for (const auto& check : checks_) check();
    }
  }

  std::mutex mutex_;
  std::list<std::function<void()>> checks_;
  std::jthread thread_{[this](const std::stop_token& stop) { run_checks(stop); }};
};

}  // namespace spile::server
