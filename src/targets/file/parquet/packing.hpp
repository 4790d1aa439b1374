#pragma once

#include <cstdint>
#include <span>

#include "common/buffer.hpp"

/// Parquet's encodings for small integers. Each number must fit `width` bits, and the width is 1 to 16.
namespace spile::pages {

void write_varint(Buffer& out, std::uint64_t value);

/// Bit-packed, and padded with zeros to a multiple of eight numbers.
void write_bit_packed(Buffer& out, std::span<const std::uint16_t> numbers, int width);

void write_rle_run(Buffer& out, std::uint16_t number, std::size_t count, int width);

/// The RLE/bit-packing hybrid encoding.
void write_rle_hybrid(Buffer& out, std::span<const std::uint16_t> numbers, int width);

}  // namespace spile::pages
