#pragma once

#include <cstdint>
#include <vector>

namespace spile::pages {

/// Assigns indices to the distinct values of a column in insertion order. Holds fewer than 65,536 values.
class Dictionary {
 public:
  /// A short value itself, or the hash of a long one.
  struct Key {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    bool operator==(const Key&) const = default;
  };

  std::size_t size() const { return keys_.size(); }

  /// Returns the index of a value. `equals(index)` confirms a matching `key`; `on_insert()` is called for a
  /// new value.
  template <class Equals, class OnInsert>
  std::uint16_t get_or_insert(Key key, Equals equals, OnInsert on_insert) {
    std::size_t slot = get_home_slot(key);
    for (; slots_[slot] != empty_slot; slot = get_next_slot(slot)) {
      if (keys_[slots_[slot]] == key && equals(slots_[slot])) [[likely]]
        return slots_[slot];
    }
    on_insert();
    return add(key, slot);
  }

 private:
  static constexpr std::uint16_t empty_slot = 0xFFFF;
  static constexpr int initial_bits = 7;

  std::size_t get_home_slot(Key key) const {
    const std::uint64_t mixed = (key.low + key.high * 0xC2B2AE3D27D4EB4F) * 0x9E3779B97F4A7C15;
    return (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15 >> shift_;
  }
  std::size_t get_next_slot(std::size_t slot) const { return (slot + 1) & (slots_.size() - 1); }

  /// Keeps the load factor low, since each collision costs a branch misprediction.
  [[gnu::noinline]] std::uint16_t add(Key key, std::size_t slot) {
    const auto number = static_cast<std::uint16_t>(keys_.size());
    slots_[slot] = number;
    keys_.push_back(key);
    if (keys_.size() * 4 <= slots_.size()) return number;
    slots_.assign(slots_.size() * 4, empty_slot);
    shift_ -= 2;
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      for (slot = get_home_slot(keys_[i]); slots_[slot] != empty_slot;) slot = get_next_slot(slot);
      slots_[slot] = static_cast<std::uint16_t>(i);
    }
    return number;
  }

  std::vector<std::uint16_t> slots_ = std::vector<std::uint16_t>(1 << initial_bits, empty_slot);
  std::vector<Key> keys_;
  int shift_ = 64 - initial_bits;
};

}  // namespace spile::pages
