#pragma once

#include "common/buffer.hpp"
#include "targets/file/parquet/byte_cursor.hpp"
#include "targets/file/parquet/metadata.hpp"
#include "targets/store/input_file.hpp"

namespace spile::pages {

/// Reads the pages of a column chunk as they are stored. Borrows the file. Throws FormatError.
class PageReader {
 public:
  /// `chunk` is from read_footer(). A read from `file` takes at least `block_bytes`, if the chunk has them.
  PageReader(const InputFile& file, const ChunkMetadata& chunk, std::int64_t block_bytes);

  /// The offset and size of the first read, whose bytes the caller may supply to set_first_block().
  std::pair<std::int64_t, std::int64_t> get_first_block_range() const;
  void set_first_block(Bytes bytes);

  Codec get_codec() const { return codec_; }
  bool is_at_end() const { return next_offset_ == end_offset_; }
  /// Moves to the next page. Its sizes are not negative.
  const PageHeader& read_header();
  const PageHeader& get_header() const { return header_; }
  /// Verifies the checksum, if the page has one. The result is valid until read_header().
  Bytes read_body();

 private:
  /// Returns at least `size` bytes from `offset`, or all up to the end of the chunk. Offsets must ascend.
  Bytes load_bytes(std::int64_t offset, std::int64_t size);

  const InputFile* file_;
  Codec codec_;
  std::int64_t block_bytes_;
  std::int64_t next_offset_;  ///< of the next header
  std::int64_t end_offset_;
  PageHeader header_;
  Buffer block_;
  std::int64_t block_offset_;
};

/// Reads the first blocks of all `readers`: neighboring blocks by one request, and several requests at a
/// time.
void prefetch_first_blocks(const InputFile& file, std::span<PageReader> readers);

}  // namespace spile::pages
