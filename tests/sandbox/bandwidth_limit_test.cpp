#include "sandbox/bandwidth_limit.hpp"

#include <gtest/gtest.h>

namespace spile::sandbox {
namespace {

using namespace std::chrono_literals;

constexpr BandwidthLimit::Clock::time_point start(1h);

TEST(BandwidthLimit, TransfersQueueBehindEachOther) {
  BandwidthLimit limit(100);
  EXPECT_EQ(limit.reserve(1'250'000, start), start + 100ms);
  EXPECT_EQ(limit.reserve(125'000, start + 40ms), start + 110ms);
}

TEST(BandwidthLimit, IdleTimeIsNotSavedUp) {
  BandwidthLimit limit(100);
  limit.reserve(125'000, start);
  EXPECT_EQ(limit.reserve(125'000, start + 1s), start + 1010ms);
}

TEST(BandwidthLimit, ZeroIsUnlimited) { EXPECT_EQ(BandwidthLimit(0).reserve(1'000'000'000, start), start); }

}  // namespace
}  // namespace spile::sandbox
