#pragma once

#include "targets/file/encoder.hpp"

namespace spile {

/// Compresses the chunks of one file, in order.
class Compressor {
 public:
  virtual ~Compressor() = default;

  /// Returns the bytes to write, valid until the next call. All of `text` can be decompressed from them.
  virtual std::string_view compress_chunk(std::string_view text, bool is_last) = 0;
};

std::unique_ptr<Compressor> make_compressor(Compression compression);

}  // namespace spile
