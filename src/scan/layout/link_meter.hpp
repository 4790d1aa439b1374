#pragma once

#include <chrono>
#include <mutex>

#include "rfc/connection.hpp"

namespace spile::scan {

/// Estimates the bandwidth of the network and the speed of SAP from the replies of one read. Each estimate is
/// the best observation, since waits elsewhere only make a call slower. Thread-safe.
class LinkMeter {
 public:
  using Seconds = std::chrono::duration<double>;

  void add_reply(const rfc::Reply& reply, std::size_t row_count, Seconds call_time);

  /// Whether bytes cost more time than compressing them does.
  bool is_slow() const;
  /// Whether the replies were slow, but are too few for is_slow().
  bool is_undecided() const;

  /// The time for `byte_count` bytes on the link that all connections share, plus `row_count` rows in SAP.
  Seconds estimate_time(double byte_count, double row_count, std::size_t connection_count) const;

 private:
  mutable std::mutex mutex_;
  int reply_count_ = 0;
  Seconds time_per_byte_{};
  Seconds time_per_row_{};
};

}  // namespace spile::scan
