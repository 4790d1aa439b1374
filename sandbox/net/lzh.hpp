#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "common/buffer.hpp"

namespace spile::sandbox {

/// Compresses the rows of a table into SAP's LZH, which is DEFLATE with a window of 16 KiB and no stored
/// blocks. zlib would cost more than all else in a call. This looks for repeats only in the row above and
/// in runs, and has one Huffman code that suits UTF-16 digits and letters.
class LzhWriter {
 public:
  /// `width` counts units of two bytes.
  explicit LzhWriter(std::size_t width);

  /// `row` has the same length in every call, and is padded with spaces to `width`.
  void add(std::u16string_view row);

  /// The stream with its header of eight bytes.
  const Buffer& finish();

 private:
  struct Bits {
    std::uint32_t value = 0;
    std::uint32_t count = 0;
  };
  struct Codes;
  class Output;

  std::size_t width_;
  bool previous_row_in_window_;
  Bits far_;  // distance code of the previous row, if that is within the window
  std::u16string previous_row_;
  std::u16string row_;
  std::size_t rows_ = 0;
  Buffer stream_;
  Bits pending_;
};

}  // namespace spile::sandbox
