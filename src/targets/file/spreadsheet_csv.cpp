#include "targets/file/spreadsheet_csv.hpp"

#include <algorithm>
#include <ranges>

#include "common/formula_guard.hpp"
#include "targets/rows/format.hpp"

namespace spile {
namespace {

bool has_formula(const ColumnArray& cells, std::int64_t row_count) {
  return std::ranges::any_of(std::views::iota(std::int64_t{0}, row_count),
                             [&](std::int64_t row) { return needs_formula_guard(cells.bytes(row)); });
}

template <class Transform>
ColumnArray transform_cells(const ColumnArray& cells, std::int64_t row_count, Transform transform) {
  ColumnArrayBuilder builder(Column{.type = ColumnType::Text});
  for (std::int64_t row = 0; row < row_count; ++row)
    cells.is_null(row) ? builder.add_null() : builder.add_bytes(transform(cells.bytes(row)));
  return std::move(builder).finish();
}

std::string encode_base64(std::string_view bytes) {
  std::string text(2 * bytes.size() + 4, '\0');
  text.resize(write_binary(text.data(), bytes, true) - text.data());
  return text;
}

class UnguardedSource final : public RowSource {
 public:
  explicit UnguardedSource(std::unique_ptr<RowSource> source)
      : source_(std::move(source)), layout_(source_->layout()) {
    for (Column& column : layout_.columns) column.name = std::string(remove_formula_guard(column.name));
  }

  const RecordLayout& layout() const override { return layout_; }

  std::optional<RecordBatch> next() override {
    auto rows = source_->next();
    if (!rows) return rows;
    for (auto [column, cells] : std::views::zip(layout_.columns, rows->columns)) {
      if (column.type == ColumnType::Text && cells.bytes(0, rows->count).contains(formula_guard))
        cells = transform_cells(cells, rows->count, remove_formula_guard);
    }
    return rows;
  }

 private:
  std::unique_ptr<RowSource> source_;
  RecordLayout layout_;
};

}  // namespace

RecordLayout make_guarded_layout(RecordLayout layout, bool base64) {
  for (Column& column : layout.columns) {
    if (base64 && column.type == ColumnType::Binary) column.type = ColumnType::Text;
  }
  return layout;
}

RecordBatch add_formula_guards(const RecordLayout& layout, RecordBatch rows, bool base64) {
  for (auto [column, cells] : std::views::zip(layout.columns, rows.columns)) {
    const bool is_encoded = base64 && column.type == ColumnType::Binary;
    if (is_encoded) cells = transform_cells(cells, rows.count, encode_base64);
    if ((is_encoded || column.type == ColumnType::Text) && has_formula(cells, rows.count))
      cells = transform_cells(cells, rows.count, add_formula_guard);
  }
  return rows;
}

std::unique_ptr<RowSource> remove_formula_guards(std::unique_ptr<RowSource> source) {
  return std::make_unique<UnguardedSource>(std::move(source));
}

}  // namespace spile
