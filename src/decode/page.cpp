#include "decode/page.hpp"

#include <simdutf.h>

#include <algorithm>
#include <bit>

#include "common/text.hpp"
#include "decode/simd.hpp"

namespace spile::decode {
namespace {

constexpr std::string_view replacement = "\uFFFD";

/// Copies the low byte of each unit, and returns whether all units are ASCII. Compilers vectorize this loop.
bool narrow_to_ascii(const char16_t* __restrict units, std::size_t count, char* __restrict bytes) {
  char16_t combined_bits = 0;
  for (std::size_t i = 0; i < count; ++i) {
    combined_bits |= units[i];
    bytes[i] = static_cast<char>(units[i]);
  }
  return combined_bits < 0x80;
}

void prefetch(std::span<const std::byte> bytes) {
  constexpr std::size_t cache_line = 64;
  for (std::size_t offset = 0; offset < bytes.size(); offset += cache_line)
    __builtin_prefetch(&bytes[offset]);
}

}  // namespace

void Page::assign_slots(const char16_t* rows, std::size_t count, std::size_t stride,
                        std::vector<Slot> slots) {
  count_ = count;
  rows_ = rows;
  stride_ = stride;
  slots_ = std::move(slots);
  used_width_ = 0;
  for (const Slot& slot : slots_) used_width_ = std::max(used_width_, slot.offset + slot.width);
}

bool Page::assign_lines(const char* text, std::span<const std::uint32_t> ends, std::size_t columns,
                        std::string_view delimiter) {
  count_ = ends.size();
  slots_.clear();
  text_ = text;
  columns_ = columns;
  delimiter_size_ = static_cast<std::uint32_t>(delimiter.size());
  has_replacements_ = !ends.empty() && std::string_view(text, ends.back()).contains(replacement);
  constexpr std::size_t vector_count = 3;
  constexpr std::size_t block_bytes = vector_count * vector_bytes;
  starts_.resize(count_ * (columns + 1) + block_bytes);
  std::uint32_t* next = starts_.data();
  std::uint32_t start = 0;
  for (const std::uint32_t end : ends) {
    const std::uint32_t* const last = next + columns;
    *next++ = start;
    for (std::uint32_t offset = start; offset < end && next <= last && !delimiter.empty();
         offset += block_bytes) {
      std::uint64_t found = prefix_mask(std::min<std::size_t>(end - offset, block_bytes));
      for (std::size_t i = 0; i < delimiter.size(); ++i)
        found &= match_mask<vector_count>(text + offset + i, delimiter[i]);
      const std::uint32_t base = offset + delimiter_size_;
      for (; found != 0; found &= found - 1) *next++ = base + std::countr_zero(found);
    }
    if (next != last) return false;
    *next++ = end + delimiter_size_;
    start = end;
  }
  return true;
}

std::string Page::text(std::size_t row, std::size_t column) const {
  return has_slots() ? to_utf8(units(row, column)) : std::string(bytes(row, column));
}

std::string Page::raw(std::size_t row) const {
  if (has_slots()) return to_utf8(unpad(std::u16string_view(rows_ + row * stride_, used_width_)));
  const std::string_view last = bytes(row, columns_ - 1);
  return {bytes(row, 0).begin(), last.end()};
}

bool Page::is_same_row(std::size_t row, const Page& other, std::size_t other_row) const {
  if (has_slots()) {
    return std::memcmp(rows_ + row * stride_, other.rows_ + other_row * other.stride_, used_width_ * 2) == 0;
  }
  for (std::size_t column = 0; column < columns_; ++column) {
    if (bytes(row, column) != other.bytes(other_row, column)) return false;
  }
  return true;
}

void Chunk::load(const Page& page, std::span<const std::uint32_t> rows) {
  page_ = &page;
  rows_ = rows;
  non_ascii_rows_.clear();
  if (!page.has_slots()) {
    // Reading a column strides across lines irregularly, which defeats the hardware prefetcher.
    for (const std::uint32_t row : rows) {
      const std::span starts(page.starts_.data() + row * (page.columns_ + 1), page.columns_ + 1);
      prefetch(std::as_bytes(starts));
      prefetch(std::as_bytes(std::span(page.text_ + starts.front(), page.text_ + starts.back())));
    }
    return;
  }
  const std::size_t width = page.used_width_;
  narrowed_.resize(rows.size() * width);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!narrow_to_ascii(page.rows_ + rows[i] * page.stride_, width, narrowed_.data<char>() + i * width))
      non_ascii_rows_.push_back(i);
  }
}

void Chunk::get_cells(std::size_t column, std::string_view* cells, std::vector<std::size_t>& repaired) {
  const Page& page = *page_;
  if (!page.has_slots()) {
    // Local copies, which no store to `cells` can alias.
    const std::uint32_t* const starts = page.starts_.data() + column;
    const std::size_t stride = page.columns_ + 1;
    const std::uint32_t delimiter_size = page.delimiter_size_;
    const char* const text = page.text_;
    for (std::string_view* cell = cells; const std::uint32_t row : std::span(rows_)) {
      const std::uint32_t* const start = starts + row * stride;
      *cell++ = {text + start[0], start[1] - start[0] - delimiter_size};
    }
    for (std::size_t i = 0; page.has_replacements_ && i < rows_.size(); ++i) {
      if (cells[i].contains(replacement)) repaired.push_back(i);
    }
    return;
  }
  const Slot slot = page.slots_[column];
  const char* first = narrowed_.data<char>() + slot.offset;
  for (std::size_t i = 0, count = rows_.size(), stride = page.used_width_; i < count; ++i)
    cells[i] = {first + i * stride, slot.width};

  converted_.resize(non_ascii_rows_.size() * slot.width * 3);
  char* out = converted_.data<char>();
  for (const std::size_t i : non_ascii_rows_) {
    const std::u16string_view units = page.units(rows_[i], column);
    if (narrow_to_ascii(units.data(), units.size(), out)) continue;
    std::size_t size = simdutf::convert_utf16_to_utf8(units.data(), units.size(), out);
    if (size == 0) size = to_utf8(units).copy(out, slot.width * 3);
    cells[i] = {out, size};
    if (cells[i].contains(replacement)) repaired.push_back(i);
    out += size;
  }
}

}  // namespace spile::decode
