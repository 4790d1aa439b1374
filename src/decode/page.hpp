#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/buffer.hpp"

namespace spile::decode {

/// The offset and width of a column in a fixed-width row, in UTF-16 units.
struct Slot {
  std::size_t offset = 0;
  std::size_t width = 0;
};

/// The rows of one reply, as cells. It borrows their memory, which must be followed by Buffer::slack.
class Page {
 public:
  void assign_slots(const char16_t* rows, std::size_t count, std::size_t stride, std::vector<Slot> slots);

  /// Assigns UTF-8 lines that end at the offsets `ends`. Returns false if a line does not have `columns` - 1
  /// delimiters; SAP does not escape a delimiter inside a value.
  bool assign_lines(const char* text, std::span<const std::uint32_t> ends, std::size_t columns,
                    std::string_view delimiter);

  std::size_t size() const { return count_; }
  bool has_slots() const { return !slots_.empty(); }

  /// Only with slots: a cell with its padding.
  std::u16string_view units(std::size_t row, std::size_t column) const {
    return {rows_ + row * stride_ + slots_[column].offset, slots_[column].width};
  }
  /// Only without slots.
  std::string_view bytes(std::size_t row, std::size_t column) const {
    const std::uint32_t* start = starts_.data() + row * (columns_ + 1) + column;
    return {text_ + start[0], start[1] - start[0] - delimiter_size_};
  }

  /// A cell as UTF-8, with any padding.
  std::string text(std::size_t row, std::size_t column) const;
  std::string raw(std::size_t row) const;

  /// Whether two rows of pages with the same columns hold the same cells.
  bool is_same_row(std::size_t row, const Page& other, std::size_t other_row) const;

 private:
  friend class Chunk;

  std::size_t count_ = 0;
  const char16_t* rows_ = nullptr;
  std::size_t stride_ = 0;
  std::size_t used_width_ = 0;
  std::vector<Slot> slots_;

  const char* text_ = nullptr;
  std::size_t columns_ = 0;
  std::uint32_t delimiter_size_ = 0;
  std::vector<std::uint32_t> starts_;  ///< of each cell, and of one more for each line
  bool has_replacements_ = false;
};

/// A few rows of a page as UTF-8, small enough to stay in the cache while each column is decoded.
class Chunk {
 public:
  void load(const Page& page, std::span<const std::uint32_t> rows);

  /// Stores the column's cell of each row in `cells`, valid until the next call. Appends to `repaired` the
  /// indexes of cells with U+FFFD, which Spile or SAP substitutes for an unpaired surrogate.
  void get_cells(std::size_t column, std::string_view* cells, std::vector<std::size_t>& repaired);

 private:
  const Page* page_ = nullptr;
  std::span<const std::uint32_t> rows_;
  Buffer narrowed_;
  Buffer converted_;
  std::vector<std::size_t> non_ascii_rows_;  ///< indexes of fixed-width rows with non-ASCII characters
};

}  // namespace spile::decode
