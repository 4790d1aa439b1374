#pragma once

#include <bit>
#include <cstring>

#include "common/buffer.hpp"
#include "targets/file/decompressor.hpp"
#include "targets/file/encoder.hpp"
#include "targets/store/input_file.hpp"

namespace spile {

/// A sliding window on the decompressed text of a file, with a line feed appended to the text. Throws
/// FormatError.
class TextReader {
 public:
  TextReader(std::shared_ptr<InputFile> file, Compression compression);

  /// Valid until extend_window(). `sentinel_bytes` line feeds follow it in memory.
  std::string_view get_window() const { return {text_.data<char>() + start_, text_.size() - start_}; }
  void consume_prefix(std::size_t size) { start_ += size; }
  /// Adds a block to the window, or doubles a larger one, so that rescanning a long row has linear cost.
  /// Returns false after the end.
  bool extend_window();
  /// Call it first. Returns whether the text starts with one.
  bool consume_byte_order_mark();

  static constexpr std::size_t sentinel_bytes = 8;

 private:
  /// These fill `output`, unless the text or the file ends before, and return the number of bytes.
  std::size_t read_text(std::span<char> output);
  std::size_t read_stored(std::span<char> output);
  void append_sentinel();

  std::shared_ptr<InputFile> file_;
  std::int64_t file_offset_ = 0;
  std::unique_ptr<Decompressor> decompressor_;
  Buffer compressed_;
  std::string_view unconsumed_;  ///< of `compressed_`
  Buffer text_;
  std::size_t start_ = 0;
  bool is_at_end_ = false;
};

/// The first of `delimiters` or line end from `position`, which is in a window. The sentinel ends the search.
const char* find_delimiter(const char* position, std::same_as<char> auto... delimiters) {
  static_assert(std::endian::native == std::endian::little && TextReader::sentinel_bytes >= 8);
  constexpr std::uint64_t low_bits = 0x0101'0101'0101'0101;
  for (;; position += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, position, sizeof word);
    // The lowest set bit is in the first byte that equals `character`.
    const auto match_byte = [word](unsigned char character) {
      const std::uint64_t difference = word ^ (low_bits * character);
      return (difference - low_bits) & ~difference & (low_bits << 7);
    };
    if (const std::uint64_t matches = (match_byte(delimiters) | ...) | match_byte('\n') | match_byte('\r');
        matches != 0)
      return position + std::countr_zero(matches) / 8;
  }
}

}  // namespace spile
