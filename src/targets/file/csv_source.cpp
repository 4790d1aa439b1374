#include "targets/file/csv_source.hpp"

#include <fmt/format.h>
#include <simdutf.h>

#include "common/formula_guard.hpp"
#include "targets/file/format_error.hpp"
#include "targets/file/spreadsheet_csv.hpp"

namespace spile {
namespace {

constexpr std::size_t max_column_count = 100'000;

/// The quote that closes the one at `position`, or `end`.
const char* find_closing_quote(const char* position, const char* end) {
  for (;; ++position) {
    position = static_cast<const char*>(std::memchr(position + 1, '"', end - position - 1));
    if (position == nullptr) return end;
    if (position[1] != '"') return position;
  }
}

/// The value of a cell that is not empty. A quote is special only in a cell that starts with one, and only
/// up to the closing quote. The result may be in `storage`.
std::string_view remove_quotes(std::string_view cell, std::string& storage) {
  if (cell.front() != '"') return cell;
  cell.remove_prefix(1);
  std::size_t quote = cell.find('"');
  if (quote == cell.size() - 1) return cell.substr(0, quote);
  storage.clear();
  for (; cell.substr(quote + 1).starts_with('"'); quote = cell.find('"')) {
    storage += cell.substr(0, quote + 1);
    cell.remove_prefix(quote + 2);
  }
  return storage.append(cell.substr(0, quote)).append(cell.substr(quote + 1));
}

bool is_valid_utf8(std::string_view text) { return simdutf::validate_utf8(text.data(), text.size()); }

class CsvSource final : public RowSource {
 public:
  CsvSource(TextReader reader, char separator, const std::vector<std::string>& expected,
            std::string operation)
      : reader_(std::move(reader)), separator_(separator), operation_(std::move(operation)) {
    if (!read_row()) throw FormatError("the CSV file is empty");
    if (cell_count_ > max_column_count)
      throw FormatError(fmt::format("its first row has over {} columns", max_column_count));
    RecordLayout expected_layout;
    for (const std::string& name : expected) expected_layout.columns.push_back({.name = name});
    for (const std::string_view cell : cells_) {
      const std::string name(cell.empty() ? cell : remove_quotes(cell, storage_));
      selected_indices_.push_back(static_cast<int>(layout_.columns.size()));
      layout_.columns.push_back({.name = name});
      is_expected_.push_back(expected_layout.find(name) >= 0 ||
                             expected_layout.find(remove_formula_guard(name)) >= 0);
    }
  }

  const RecordLayout& layout() const override { return layout_; }

  bool select_columns(const std::vector<int>& indices) override {
    selected_indices_ = indices;
    return true;
  }

  /// A batch has the complete rows of one window.
  std::optional<RecordBatch> next() override try {
    if (!read_row()) return std::nullopt;
    const RecordLayout selected = layout_.select(selected_indices_);
    std::vector<ColumnArrayBuilder> columns(selected.columns.begin(), selected.columns.end());
    RecordBatch rows;
    do {
      check_row();
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const std::string_view cell = cells_[selected_indices_[i]];
        cell.empty() ? columns[i].add_null() : columns[i].add_bytes(remove_quotes(cell, storage_));
      }
      ++rows.count;
    } while (split_row());
    for (auto& column : columns) rows.columns.push_back(std::move(column).finish());
    return rows;
  } catch (const FormatError& error) {
    error.throw_for(operation_);
  }

 private:
  /// As split_row(), but it extends the window. Returns false at the end of the file.
  bool read_row() {
    while (!split_row()) {
      if (reader_.extend_window()) continue;
      if (reader_.get_window().empty()) return false;
      throw FormatError("the last row has a double quote that is not closed");
    }
    return true;
  }

  /// Consumes the next row, unless it is incomplete in the window. The LF of a CRLF is an empty line.
  bool split_row() {
    std::string_view window = reader_.get_window();
    reader_.consume_prefix(std::min(window.find_first_not_of("\r\n"), window.size()));
    window = reader_.get_window();
    const char* const end = std::to_address(window.end());
    const char* position = std::to_address(window.begin());
    const char separator = separator_;
    std::size_t cell_count = 0;
    cells_.clear();
    for (;; ++position) {
      const char* const start = position;
      if (*position == '"') position = find_closing_quote(position, end);
      position = find_delimiter(position, separator);
      if (position == end) return false;
      if (++cell_count <= max_column_count) cells_.emplace_back(start, position);
      if (*position != separator) break;
    }
    cell_count_ = cell_count;
    row_ = window.substr(0, position - window.data());
    reader_.consume_prefix(row_.size() + 1);
    ++row_number_;
    return true;
  }

  void check_row() const {
    if (cell_count_ != layout_.columns.size()) {
      constexpr std::size_t max_quoted_bytes = 96;
      throw FormatError(fmt::format(
          "CSV parse error: Row #{}: Expected {} columns, got {}: {}{}", row_number_, layout_.columns.size(),
          cell_count_, row_.substr(0, max_quoted_bytes), row_.size() > max_quoted_bytes ? " ..." : ""));
    }
    if (is_valid_utf8(row_)) return;
    for (std::size_t i = 0; i < cell_count_; ++i) {
      if (is_expected_[i] && !is_valid_utf8(cells_[i])) {
        throw FormatError(
            fmt::format("row {} has invalid UTF-8 in column {}", row_number_, layout_.columns[i].name));
      }
    }
  }

  TextReader reader_;
  char separator_;
  std::string operation_;
  RecordLayout layout_;
  std::vector<bool> is_expected_;
  std::vector<int> selected_indices_;
  std::int64_t row_number_ = 0;
  std::string_view row_;
  std::size_t cell_count_ = 0;
  std::vector<std::string_view> cells_;  ///< with their quotes
  std::string storage_;
};

}  // namespace

std::unique_ptr<RowSource> read_csv(TextReader reader, const FileFormat& format, const RecordLayout& expected,
                                    const std::string& operation) try {
  // The file's own byte-order mark counts, since --bom may differ from the run that wrote it.
  const bool has_byte_order_mark = reader.consume_byte_order_mark();
  std::unique_ptr<RowSource> source = std::make_unique<CsvSource>(
      std::move(reader), format.separator, get_column_headers(expected, format), operation);
  if (format.decimal_comma || has_byte_order_mark) return remove_formula_guards(std::move(source));
  return source;
} catch (const FormatError& error) {
  error.throw_for(operation);
}

}  // namespace spile
