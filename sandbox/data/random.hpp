#pragma once

#include <cstdint>
#include <iterator>
#include <limits>

namespace spile::sandbox {

/// SplitMix64, which gives the same numbers everywhere and costs nothing to seed.
class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : state_(seed) { state_ = next() ^ stream; }

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
  }
  std::int64_t next_below(std::int64_t end) {
    return static_cast<std::int64_t>(static_cast<unsigned __int128>(next()) * end >> 64);
  }
  bool bernoulli(int percent) { return next_below(100) < percent; }
  const auto& pick(const auto& items) { return items[next_below(std::ssize(items))]; }

 private:
  std::uint64_t state_;
};

}  // namespace spile::sandbox
