#pragma once

#include <cstdint>
#include <string_view>

namespace spile {

/// FNV-1a over a sequence of strings. Unlike std::hash it is the same in every build, so it may be stored.
struct Fnv1aHash {
  std::uint64_t value = 0xCBF29CE484222325;

  void add(std::string_view text) {
    constexpr std::uint64_t prime = 0x100000001B3;
    for (const unsigned char byte : text) value = (value ^ byte) * prime;
    value = (value ^ 0xFF) * prime;
  }
};

}  // namespace spile
