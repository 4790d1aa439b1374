#pragma once

#include "targets/file/parquet/byte_cursor.hpp"

/// Decoders of Parquet's integer encodings. Buffer::slack readable bytes must follow their input. They throw
/// FormatError.
namespace spile::pages {

/// Reads bit-packed numbers of `width` bits, starting at the one with the index `first`. `T` is an unsigned
/// type of 16 to 64 bits.
template <class T>
void unpack_bits(const std::uint8_t* packed, int width, std::uint64_t first, std::span<T> numbers);

/// The RLE/bit-packing hybrid encoding.
class RleDecoder {
 public:
  RleDecoder() = default;
  RleDecoder(Bytes encoded, int width);

  /// `T` has 16 or 32 bits.
  template <class T>
  void read(std::span<T> numbers);
  void skip(std::size_t count);
  /// Skips `count` numbers only if they are within one run of `number`.
  bool try_skip_run(std::uint32_t number, std::size_t count);

 private:
  void ensure_run();

  ByteCursor input_;
  int width_ = 0;
  std::uint64_t run_size_ = 0;
  std::uint64_t run_index_ = 0;
  const std::uint8_t* packed_ = nullptr;  ///< null in a run of one number
  std::uint32_t repeated_number_ = 0;
};

/// DELTA_BINARY_PACKED. Sums wrap around, so 32-bit values are the low halves of the results.
class DeltaDecoder {
 public:
  explicit DeltaDecoder(Bytes encoded);

  void read(std::span<std::uint64_t> numbers);
  /// The bytes after the encoded numbers. Call it before read().
  Bytes find_remainder() const;

 private:
  void begin_miniblock();

  ByteCursor input_;
  std::uint64_t miniblocks_per_block_ = 0;
  std::uint64_t miniblock_capacity_ = 0;
  std::uint64_t later_count_ = 0;  ///< of the numbers after this miniblock
  std::uint64_t previous_ = 0;
  std::uint64_t min_delta_ = 0;
  Bytes later_widths_;  ///< of this block's miniblocks
  const std::uint8_t* packed_ = nullptr;
  int width_ = 0;
  std::uint64_t size_ = 0;  ///< of this miniblock
  std::uint64_t index_ = 0;
};

}  // namespace spile::pages
