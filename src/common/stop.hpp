#pragma once

#include <chrono>
#include <stop_token>

namespace spile {

/// A token that is stopped when either of two others is.
class CombinedStop {
 public:
  CombinedStop(const std::stop_token& first, const std::stop_token& second)
      : on_first_(first, Forward{source_}), on_second_(second, Forward{source_}) {}

  std::stop_token get_token() const { return source_.get_token(); }

 private:
  struct Forward {
    std::stop_source source;
    void operator()() { source.request_stop(); }
  };
  std::stop_source source_;
  std::stop_callback<Forward> on_first_;
  std::stop_callback<Forward> on_second_;
};

/// Throws Cancelled.
void throw_if_stopped(const std::stop_token& stop);

/// Returns false, without delay, once `stop` is requested.
bool sleep_unless_stopped(const std::stop_token& stop, std::chrono::milliseconds duration);

}  // namespace spile
