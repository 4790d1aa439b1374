#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace spile {

/// Decompresses a sequence of frames, or of gzip members, in pieces of any size. Throws FormatError.
class Decompressor {
 public:
  virtual ~Decompressor() = default;

  /// Removes the consumed prefix from `input`, and returns the number of bytes written to `output`. The
  /// result is less than the size of `output` only if all of `input` is consumed.
  std::size_t decompress(std::string_view& input, std::span<char> output);
  /// Whether the input so far ends with a complete frame.
  bool is_at_frame_end() const { return is_at_frame_end_; }

 protected:
  struct Step {
    std::size_t input_bytes = 0;
    std::size_t output_bytes = 0;
    bool ends_frame = false;
  };

 private:
  virtual Step run_step(std::string_view input, std::span<char> output) = 0;

  bool is_at_frame_end_ = true;
};

std::unique_ptr<Decompressor> make_gzip_decompressor();
std::unique_ptr<Decompressor> make_zstd_decompressor();
std::unique_ptr<Decompressor> make_lz4_frame_decompressor();

}  // namespace spile
