#pragma once

#include <cstdint>
#include <span>

namespace spile::rfc::native {

/// Returns the decompressed size from the header of `stream`. Throws ConnectionError if the algorithm is not
/// LZH, or if the size exceeds the maximum DEFLATE ratio.
std::size_t get_inflated_size(std::span<const std::uint8_t> stream);

/// Decompresses exactly out.size() bytes into `out`. Modifies `stream` in place.
void inflate(std::span<std::uint8_t> stream, std::span<std::uint8_t> out);

}  // namespace spile::rfc::native
