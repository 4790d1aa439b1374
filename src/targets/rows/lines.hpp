#pragma once

#include <array>

#include "targets/rows/format.hpp"

namespace spile {

/// Rows as lines of text: CSV, JSON Lines, the input of bulk loaders and the values of an INSERT.
struct LineFormat {
  std::vector<std::string> prefixes;  ///< written before each column
  std::string line_end = "\n";
  std::string null;
  char quote = 0;             ///< 0 for none
  bool always_quote = false;  ///< all but numbers; otherwise only what is empty or holds an escaped byte
  /// What replaces a byte in text, in up to six bytes; empty to keep it.
  std::array<std::string, 256> escapes;
  std::string binary_prefix;
  ValueStyle values;

  /// Sets the prefixes for `count` columns.
  void set_separator(std::size_t count, std::string_view separator, std::string_view first = "");

  void append(Buffer& out, const RecordLayout& layout, const RecordBatch& rows) const;

  /// One text, quoted and escaped as in a line.
  std::string text(std::string_view value) const;
};

/// Tabs, backslash escapes and \N for null, as PostgreSQL and MySQL load them.
LineFormat make_tsv_format(std::size_t columns);

inline std::string_view as_string_view(const Buffer& buffer) { return {buffer.data<char>(), buffer.size()}; }

}  // namespace spile
