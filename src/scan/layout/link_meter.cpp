#include "scan/layout/link_meter.hpp"

#include <algorithm>

namespace spile::scan {
namespace {

/// A smaller reply shows the latency, not the bandwidth.
constexpr std::size_t min_reply_bytes = 64 << 10;
/// A busy processor can delay one or two.
constexpr int min_reply_count = 3;
constexpr LinkMeter::Seconds max_fast_time_per_byte(1 / 30e6);

}  // namespace

void LinkMeter::add_reply(const rfc::Reply& reply, std::size_t row_count, Seconds call_time) {
  // Without SAP's own time, as over SOAP, the time of the transfer is unknown.
  if (reply.wire_bytes < min_reply_bytes || reply.server_time.count() == 0 || row_count == 0) return;
  const Seconds server_time = reply.server_time;
  const Seconds per_byte = std::max(call_time - server_time, Seconds()) / reply.wire_bytes;
  const Seconds per_row = server_time / row_count;
  const std::scoped_lock lock(mutex_);
  time_per_byte_ = reply_count_ > 0 ? std::min(time_per_byte_, per_byte) : per_byte;
  time_per_row_ = reply_count_ > 0 ? std::min(time_per_row_, per_row) : per_row;
  reply_count_ = std::min(reply_count_ + 1, min_reply_count);
}

bool LinkMeter::is_slow() const {
  const std::scoped_lock lock(mutex_);
  return reply_count_ == min_reply_count && time_per_byte_ > max_fast_time_per_byte;
}

bool LinkMeter::is_undecided() const {
  const std::scoped_lock lock(mutex_);
  return reply_count_ < min_reply_count && time_per_byte_ > max_fast_time_per_byte;
}

LinkMeter::Seconds LinkMeter::estimate_time(double byte_count, double row_count,
                                            std::size_t connection_count) const {
  const std::scoped_lock lock(mutex_);
  return time_per_byte_ * byte_count + time_per_row_ * row_count / connection_count;
}

}  // namespace spile::scan
