#include "targets/file/parquet/packing.hpp"

#include <algorithm>
#include <array>

namespace spile::pages {
namespace {

constexpr std::size_t group_size = 8;
/// The most values that a one-byte header can count; other writers use the same limit.
constexpr std::size_t max_packed_count = 63 * group_size;
/// Shorter runs save less than their headers cost the reader.
constexpr std::size_t min_run_length = 2 * group_size;

/// Writes 16 bytes, of which the first `width` are significant.
void pack_group(std::uint8_t* out, const std::uint16_t* numbers, int width) {
  const auto pack_four = [&](const std::uint16_t* at) {
    return at[0] | std::uint64_t{at[1]} << width | std::uint64_t{at[2]} << 2 * width |
           std::uint64_t{at[3]} << 3 * width;
  };
  const auto bits = static_cast<unsigned __int128>(pack_four(numbers + 4)) << 4 * width | pack_four(numbers);
  std::memcpy(out, &bits, sizeof bits);
}

/// How many numbers at the start are equal, in whole groups. Zero for fewer than `min_run_length`.
std::size_t get_run_length(std::span<const std::uint16_t> numbers) {
  const std::uint16_t* first = numbers.data();
  if (numbers.size() < min_run_length ||
      std::memcmp(first, first + 1, (min_run_length - 1) * sizeof *first) != 0)
    return 0;
  std::size_t count = min_run_length;
  while (count + group_size <= numbers.size() &&
         std::memcmp(first, first + count, group_size * sizeof *first) == 0)
    count += group_size;
  return count;
}

}  // namespace

void write_bit_packed(Buffer& out, std::span<const std::uint16_t> numbers, int width) {
  std::uint8_t* at = out.extend((numbers.size() + group_size - 1) / group_size * width);
  for (; numbers.size() >= group_size; numbers = numbers.subspan(group_size), at += width)
    pack_group(at, numbers.data(), width);
  std::array<std::uint16_t, group_size> remaining{};
  std::ranges::copy(numbers, remaining.begin());
  pack_group(at, remaining.data(), width);  // with no remainder, this writes to the buffer's padding
}

void write_varint(Buffer& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out.extend(1) = value | 0x80;
  *out.extend(1) = value;
}

void write_rle_run(Buffer& out, std::uint16_t number, std::size_t count, int width) {
  write_varint(out, count << 1);
  out.append(&number, (width + 7) / 8);
}

void write_rle_hybrid(Buffer& out, std::span<const std::uint16_t> numbers, int width) {
  while (!numbers.empty()) {
    std::size_t count = get_run_length(numbers);
    if (count > 0) {
      write_rle_run(out, numbers[0], count, width);
    } else {
      do {
        count = std::min(count + group_size, numbers.size());
      } while (count < std::min(max_packed_count, numbers.size()) &&
               get_run_length(numbers.subspan(count)) == 0);
      *out.extend(1) = (count + group_size - 1) / group_size << 1 | 1;
      write_bit_packed(out, numbers.first(count), width);
    }
    numbers = numbers.subspan(count);
  }
}

}  // namespace spile::pages
