#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/// SIMD and SWAR helpers. They read past the end of a cell, into Buffer::slack.
namespace spile::decode {

inline constexpr std::size_t vector_bytes = 16;

/// Returns a bit for each byte that equals `character`, in `VectorCount` (up to 3) vectors.
template <std::size_t VectorCount>
std::uint64_t match_mask(const char* bytes, char character) {
  std::uint64_t mask = 0;
#ifdef __SSE2__
  for (std::size_t i = 0; i < VectorCount; ++i) {
    const __m128i chunk = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes) + i);
    const auto bits =
        static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(chunk, _mm_set1_epi8(character))));
    mask |= bits << i * vector_bytes;
  }
#else
  for (std::size_t i = 0; i < VectorCount * vector_bytes; ++i)
    mask |= std::uint64_t{bytes[i] == character} << i;
#endif
  return mask;
}

/// Returns a mask of the lowest `count` bits, which must be under 64.
inline std::uint64_t prefix_mask(std::size_t count) { return (std::uint64_t{1} << count) - 1; }

/// Compares cells with one of up to 24 bytes, without a branch. By default no cell matches.
class CellMatcher {
 public:
  CellMatcher() = default;
  explicit CellMatcher(std::string_view cell) {
    if (cell.size() > sizeof words_) return;
    size_ = cell.size();
    cell.copy(reinterpret_cast<char*>(words_), size_);
    std::memset(masks_, 0xFF, size_);
  }

  bool matches(std::string_view cell) const {
    std::uint64_t difference = cell.size() ^ size_;
    for (std::size_t i = 0; i < word_count; ++i) {
      std::uint64_t word = 0;
      std::memcpy(&word, cell.data() + i * sizeof word, sizeof word);
      difference |= (word ^ words_[i]) & masks_[i];
    }
    return difference == 0;
  }

 private:
  static constexpr std::size_t word_count = 3;

  std::size_t size_ = SIZE_MAX;
  std::uint64_t words_[word_count]{};
  std::uint64_t masks_[word_count]{};
};

constexpr std::uint64_t broadcast_byte(std::uint8_t value) { return 0x0101010101010101ULL * value; }

/// Up to 8 characters, right-aligned in a word that is filled up with `padding`.
inline std::uint64_t load_right_aligned(const char* text, std::size_t count, char padding) {
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  const std::size_t half_shift = (8 - count) * 4;
  return ((word ^ broadcast_byte(padding)) << half_shift << half_shift) ^ broadcast_byte(padding);
}

inline std::uint64_t replace_leading_spaces_with_zeros(std::uint64_t word) {
  const std::uint64_t non_spaces = word ^ broadcast_byte(' ');
  return word | ((non_spaces - 1) & ~non_spaces & broadcast_byte('0' ^ ' '));
}

/// Non-zero if any byte is not a digit.
inline std::uint64_t non_digit_mask(std::uint64_t word) {
  const std::uint64_t values = word ^ broadcast_byte('0');
  return (values | (values + broadcast_byte(6))) & broadcast_byte(0xF0);
}

inline std::uint32_t parse_eight_digits(std::uint64_t word) {
  word = ((word & broadcast_byte(0x0F)) * 2561) >> 8;
  word = ((word & 0x00FF00FF00FF00FF) * 6553601) >> 16;
  return static_cast<std::uint32_t>(((word & 0x0000FFFF0000FFFF) * 42949672960001) >> 32);
}

}  // namespace spile::decode
