#include "targets/file/parquet/unpacking.hpp"

#include <algorithm>
#include <array>

namespace spile::pages {
namespace {

constexpr std::size_t group_size = 8;
constexpr int max_rle_width = 32;
constexpr int max_delta_width = 64;
/// A page header counts values in 32 bits. This limit keeps products from overflowing.
constexpr std::uint64_t max_count = std::uint64_t{1} << 32;

/// A constant `Width` makes all offsets and shifts constants.
template <class T, std::size_t Width>
void unpack_groups(const std::uint8_t* __restrict packed, T* __restrict numbers, std::size_t group_count) {
  constexpr std::uint64_t mask = (std::uint64_t{1} << Width) - 1;
  for (; group_count > 0; --group_count, packed += Width, numbers += group_size) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < group_size; ++i)
      numbers[i] = load_unaligned<std::uint64_t>(packed + i * Width / 8) >> i * Width % 8 & mask;
  }
}

template <class T, std::size_t... Widths>
constexpr auto make_unpackers(std::index_sequence<Widths...> /*widths*/) {
  return std::array{unpack_groups<T, Widths>...};
}

}  // namespace

template <class T>
void unpack_bits(const std::uint8_t* packed, int width, std::uint64_t first, std::span<T> numbers) {
  static constexpr auto unpackers =
      make_unpackers<T>(std::make_index_sequence<std::min<int>(8 * sizeof(T), max_rle_width) + 1>());
  using Bits = unsigned __int128;
  for (std::size_t i = 0; i < numbers.size();) {
    const std::uint64_t bit = (first + i) * width;
    if (const std::size_t group_count = (numbers.size() - i) / group_size;
        bit % 8 == 0 && group_count > 0 && width < std::ssize(unpackers)) {
      unpackers[width](packed + bit / 8, &numbers[i], group_count);
      i += group_count * group_size;
    } else {
      numbers[i++] = load_unaligned<Bits>(packed + bit / 8) >> bit % 8 & ((Bits{1} << width) - 1);
    }
  }
}

template void unpack_bits(const std::uint8_t*, int, std::uint64_t, std::span<std::uint16_t>);

RleDecoder::RleDecoder(Bytes encoded, int width) : input_(encoded), width_(width) {
  require_valid(width <= max_rle_width, "an RLE bit width exceeds 32");
}

inline void RleDecoder::ensure_run() {
  while (run_index_ == run_size_) {
    const std::uint64_t header = input_.read_varint();
    require_valid(header <= max_count, "an RLE run is too long");
    run_index_ = 0;
    run_size_ = header >> 1;
    if ((header & 1) != 0) {
      // Some writers omit the padding of the last run.
      const Bytes packed =
          input_.read_bytes(std::min<std::uint64_t>(run_size_ * width_, input_.get_remaining().size()));
      run_size_ = packed.size() == run_size_ * width_ ? run_size_ * group_size : packed.size() * 8 / width_;
      packed_ = packed.data();
    } else {
      const Bytes number = input_.read_bytes((width_ + 7) / 8);
      repeated_number_ =
          load_unaligned<std::uint32_t>(number.data()) & ((std::uint64_t{1} << 8 * number.size()) - 1);
      require_valid(std::uint64_t{repeated_number_} >> width_ == 0, "an RLE value exceeds its bit width");
      packed_ = nullptr;
    }
  }
}

template <class T>
void RleDecoder::read(std::span<T> numbers) {
  require_valid(std::cmp_less_equal(width_, 8 * sizeof(T)), "an RLE bit width is too large");
  while (!numbers.empty()) {
    ensure_run();
    const auto part = numbers.first(std::min<std::uint64_t>(numbers.size(), run_size_ - run_index_));
    if (packed_ != nullptr) {
      unpack_bits(packed_, width_, run_index_, part);
    } else {
      std::ranges::fill(part, static_cast<T>(repeated_number_));
    }
    run_index_ += part.size();
    numbers = numbers.subspan(part.size());
  }
}

template void RleDecoder::read(std::span<std::uint16_t>);
template void RleDecoder::read(std::span<std::uint32_t>);

void RleDecoder::skip(std::size_t count) {
  while (count > 0) {
    ensure_run();
    const auto step = std::min<std::uint64_t>(count, run_size_ - run_index_);
    run_index_ += step;
    count -= step;
  }
}

bool RleDecoder::try_skip_run(std::uint32_t number, std::size_t count) {
  ensure_run();
  if (packed_ != nullptr || repeated_number_ != number || count > run_size_ - run_index_) return false;
  run_index_ += count;
  return true;
}

DeltaDecoder::DeltaDecoder(Bytes encoded) : input_(encoded), packed_(encoded.data()) {
  const std::uint64_t block_size = input_.read_varint();
  miniblocks_per_block_ = input_.read_varint();
  const std::uint64_t count = input_.read_varint();
  previous_ = input_.read_zigzag();
  require_valid(block_size <= max_count && count <= max_count && miniblocks_per_block_ > 0 &&
                    miniblocks_per_block_ <= block_size &&
                    block_size % (miniblocks_per_block_ * group_size) == 0,
                "a DELTA_BINARY_PACKED header is invalid");
  miniblock_capacity_ = block_size / miniblocks_per_block_;
  // The first number is read as a miniblock with one delta of 0.
  size_ = std::min<std::uint64_t>(count, 1);
  later_count_ = count - size_;
}

void DeltaDecoder::begin_miniblock() {
  require_valid(later_count_ > 0, "a DELTA_BINARY_PACKED page has too few values");
  if (later_widths_.empty()) {
    min_delta_ = input_.read_zigzag();
    later_widths_ = input_.read_bytes(miniblocks_per_block_);
  }
  width_ = later_widths_.front();
  later_widths_ = later_widths_.subspan(1);
  require_valid(width_ <= max_delta_width, "a DELTA_BINARY_PACKED bit width exceeds 64");
  index_ = 0;
  size_ = std::min(miniblock_capacity_, later_count_);
  later_count_ -= size_;
  const std::uint64_t used_bytes = (size_ * width_ + 7) / 8;
  packed_ = input_.read_bytes(used_bytes).data();
  const std::uint64_t padding_bytes = miniblock_capacity_ * width_ / 8 - used_bytes;
  input_.read_bytes(std::min<std::uint64_t>(padding_bytes, input_.get_remaining().size()));
}

void DeltaDecoder::read(std::span<std::uint64_t> numbers) {
  while (!numbers.empty()) {
    if (index_ == size_) begin_miniblock();
    const auto part = numbers.first(std::min<std::uint64_t>(numbers.size(), size_ - index_));
    unpack_bits(packed_, width_, index_, part);
    std::uint64_t sum = previous_;
    for (const std::uint64_t min_delta = min_delta_; std::uint64_t& number : part)
      number = sum += number + min_delta;
    previous_ = sum;
    index_ += part.size();
    numbers = numbers.subspan(part.size());
  }
}

Bytes DeltaDecoder::find_remainder() const {
  DeltaDecoder copy = *this;
  while (copy.later_count_ > 0) copy.begin_miniblock();
  return copy.input_.get_remaining();
}

}  // namespace spile::pages
