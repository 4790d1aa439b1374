#pragma once

#include "sandbox/data/store.hpp"
#include "sandbox/reader/render.hpp"

namespace spile::sandbox {

/// The columns of one call of a reader, and how a stored row becomes its text.
class Columns {
 public:
  struct Column {
    const Field* field;
    int index;  ///< in the table
    Slot slot;
    int offset;
    std::string initial;  ///< what NULL reads as
  };

  /// Picks and orders the fields as that generation does. `delimiter` is empty or one character. Throws.
  Columns(const StoredTable& table, const ReaderCall& call, const Reader& reader, const Settings& settings,
          std::u16string delimiter);

  const std::vector<Column>& all() const { return columns_; }
  int width() const { return static_cast<int>(empty_row_.size()); }

  /// A row of DATA, valid until the next call.
  std::u16string_view format_fixed_row(std::string_view record);
  /// Appends an <item> of ET_DATA, and returns the length of its line.
  std::size_t append_line(std::string_view record, std::string& xml);

 private:
  void split_record(std::string_view record);
  std::string_view get_value(const Column& column) const {
    return cells_[column.index].data() == nullptr ? column.initial : cells_[column.index];
  }

  const Settings& settings_;
  Profile profile_;
  std::string delimiter_;
  std::vector<Column> columns_;
  std::vector<std::string_view> cells_;  // up to the last one that is needed
  std::u16string empty_row_;
  std::u16string row_;
  std::string line_;
};

}  // namespace spile::sandbox
