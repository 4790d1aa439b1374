#include <array>

#include "common/text.hpp"
#include "spile/display.hpp"
#include "targets/rows/currency_decimals.hpp"
#include "targets/rows/format.hpp"

namespace spile {
namespace {

/// By ColumnType.
constexpr std::array sql_type_names{"BOOLEAN", "INTEGER", "DOUBLE", "DECIMAL", "DECIMAL",
                                    "VARCHAR", "BLOB",    "DATE",   "TIME",    "TIMESTAMP"};

Field describe_column(const Column& column) {
  Field field{.name = column.name,
              .type = column.sap_type,
              .length = column.type == ColumnType::Decimal ? column.precision : column.length,
              .decimals = column.scale,
              .key = column.key,
              .description = column.description};
  if (field.type.empty()) field.type = sql_type_names.at(std::to_underlying(column.type));
  for (const auto& [key, number] :
       {std::pair(metadata::length, &field.length), std::pair(metadata::decimals, &field.decimals)})
    *number = static_cast<int>(parse_integer(find_metadata(column.metadata, key)).value_or(*number));
  return field;
}

/// Formats the values of one column.
class CellFormatter {
 public:
  CellFormatter(const RecordLayout& layout, std::size_t index)
      : layout_(layout),
        index_(index),
        decimals_index_(find_currency_decimals(layout, layout.columns[index])) {}

  std::optional<std::string> format_value(const RecordBatch& rows, std::int64_t row) const {
    if (rows.columns[index_].is_null(row)) return std::nullopt;
    std::string text = format_cell(column_, rows.columns[index_], row);
    if (column_.sap_type != "CURR" || column_.type != ColumnType::Decimal || column_.scale == 0) return text;
    const bool has_currency = decimals_index_ >= 0 && !rows.columns[decimals_index_].is_null(row);
    const int currency_decimals = has_currency ? rows.columns[decimals_index_].at<std::int16_t>(row) : -1;
    const auto decimals =
        static_cast<std::size_t>(currency_decimals < 0 ? field_decimals_ : currency_decimals);
    text.resize(
        std::min(text.size(), std::max(text.find('.') + 1 + decimals, text.find_last_not_of('0') + 1)));
    if (text.ends_with('.')) text.pop_back();
    return text;
  }

 private:
  const RecordLayout& layout_;
  std::size_t index_;
  int decimals_index_;
  const Column& column_ = layout_.columns[index_];
  int field_decimals_ = describe_column(column_).decimals;
};

}  // namespace

std::vector<Field> describe_columns(const Schema& schema) {
  std::vector<Field> fields;
  std::ranges::transform(remove_currency_decimals(to_record_layout(schema)).columns,
                         std::back_inserter(fields), describe_column);
  return fields;
}

Preview read_preview(Schema schema, const BatchReader& next, std::size_t max_rows, std::size_t max_bytes) {
  const BatchImporter import_batch(std::move(schema));
  const RecordLayout& layout = import_batch.layout();
  std::vector<CellFormatter> formatters;
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    if (!holds_currency_decimals(layout.columns[i])) formatters.emplace_back(layout, i);
  }
  Preview preview;
  std::size_t byte_count = 0;
  while (Batch batch = next()) {
    const RecordBatch rows = import_batch(std::move(batch));
    for (std::int64_t row = 0; row < rows.count; ++row) {
      preview.has_more = preview.rows.size() >= max_rows || byte_count >= max_bytes;
      if (preview.has_more) return preview;
      for (auto& cells = preview.rows.emplace_back(); const CellFormatter& formatter : formatters) {
        const auto& cell = cells.emplace_back(formatter.format_value(rows, row));
        byte_count += 1 + (cell ? cell->size() : 0);
      }
    }
  }
  return preview;
}

}  // namespace spile
