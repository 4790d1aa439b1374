#include "targets/file/parquet/page_reader.hpp"

#include <libdeflate.h>

#include <deque>
#include <future>

#include "targets/file/parquet/thrift.hpp"

namespace spile::pages {
namespace {

/// The size of a header is known only once it is parsed.
constexpr std::int64_t usual_header_bytes = 1 << 10;
constexpr std::int64_t max_header_bytes = 16 << 20;

constexpr std::int64_t max_gap_bytes = 64 << 10;
constexpr std::int64_t max_request_bytes = 16 << 20;
constexpr std::size_t parallel_request_count = 6;

}  // namespace

PageReader::PageReader(const InputFile& file, const ChunkMetadata& chunk, std::int64_t block_bytes)
    : file_(&file),
      codec_(chunk.codec),
      block_bytes_(block_bytes),
      next_offset_(chunk.get_offset()),
      end_offset_(next_offset_ + chunk.compressed_bytes),
      block_offset_(next_offset_) {}

std::pair<std::int64_t, std::int64_t> PageReader::get_first_block_range() const {
  return {block_offset_, std::min(block_bytes_, end_offset_ - block_offset_)};
}

void PageReader::set_first_block(Bytes bytes) { block_.append(bytes.data(), bytes.size()); }

Bytes PageReader::load_bytes(std::int64_t offset, std::int64_t size) {
  const std::int64_t block_end = block_offset_ + std::ssize(block_);
  if (std::min(offset + size, end_offset_) > block_end) {
    const std::int64_t kept_bytes = std::max<std::int64_t>(block_end - offset, 0);
    if (kept_bytes > 0) std::memmove(block_.data(), block_.data() + (offset - block_offset_), kept_bytes);
    // The next header comes with a large page.
    block_.resize(std::min(std::max(size + usual_header_bytes, block_bytes_), end_offset_ - offset));
    block_offset_ = offset;
    file_->read_at(offset + kept_bytes, std::span(block_.data<char>(), block_.size()).subspan(kept_bytes));
  }
  return block_.bytes().subspan(offset - block_offset_);
}

const PageHeader& PageReader::read_header() {
  require_valid(!is_at_end(), "a column chunk has too few values");
  for (std::int64_t size = usual_header_bytes;; size *= 4) {
    const Bytes bytes = load_bytes(next_offset_, size);
    try {
      ByteCursor input(bytes);
      thrift::read_struct(input, header_ = {});
      next_offset_ += std::ssize(bytes) - std::ssize(input.get_remaining());
      break;
    } catch (const FormatError&) {
      if (size >= std::min(max_header_bytes, end_offset_ - next_offset_)) throw;
    }
  }
  require_valid(header_.uncompressed_bytes >= 0 && header_.compressed_bytes >= 0 &&
                    header_.compressed_bytes <= end_offset_ - next_offset_,
                "a page is outside its column chunk");
  next_offset_ += header_.compressed_bytes;
  return header_;
}

Bytes PageReader::read_body() {
  const std::int64_t size = header_.compressed_bytes;
  const Bytes body = load_bytes(next_offset_ - size, size).first(size);
  require_valid(
      !header_.crc || header_.crc == static_cast<std::int32_t>(libdeflate_crc32(0, body.data(), body.size())),
      "the checksum of a page does not match");
  return body;
}

void prefetch_first_blocks(const InputFile& file, std::span<PageReader> readers) {
  std::vector<PageReader*> sorted;
  for (PageReader& reader : readers) sorted.push_back(&reader);
  std::ranges::sort(sorted, {}, &PageReader::get_first_block_range);
  const auto fetch = [&file](std::int64_t start, std::int64_t end, std::span<PageReader* const> members) {
    const std::string bytes = file.read_range(start, end - start);
    for (PageReader* reader : members) {
      const auto [offset, size] = reader->get_first_block_range();
      reader->set_first_block(to_bytes(bytes).subspan(offset - start, size));
    }
  };
  std::deque<std::future<void>> pending;
  for (auto next = sorted.begin(); next != sorted.end();) {
    const auto first = next;
    const std::int64_t start = (*first)->get_first_block_range().first;
    std::int64_t end = start;
    for (; next != sorted.end() && end - start < max_request_bytes; ++next) {
      const auto [offset, size] = (*next)->get_first_block_range();
      if (offset > end + max_gap_bytes) break;
      end = std::max(end, offset + size);
    }
    pending.push_back(std::async(std::launch::async, fetch, start, end, std::span(first, next)));
    for (; pending.size() >= (next == sorted.end() ? 1 : parallel_request_count); pending.pop_front())
      pending.front().get();
  }
}

}  // namespace spile::pages
