#include "pipeline/compare/keys.hpp"

#include <algorithm>

#include "catalog/catalog.hpp"
#include "common/text.hpp"
#include "common/types.hpp"
#include "filter/conversion.hpp"
#include "filter/literal.hpp"
#include "transform/columns.hpp"

namespace spile::pipeline {
namespace {

constexpr std::size_t keys_per_chunk = 50'000;

class KeySource final : public RowSource {
 public:
  KeySource(const KeyEncoder& keys, ExternalSorter& sorter) : keys_(keys), sorter_(sorter) {
    for (const Column& column : keys.layout().columns)
      layout_.columns.push_back({.name = column.name, .key = true, .sap_type = column.sap_type});
  }

  const RecordLayout& layout() const override { return layout_; }

  std::optional<RecordBatch> next() override {
    if (!cursor_) cursor_ = sorter_.read();
    std::vector<ColumnArrayBuilder> columns(layout_.columns.begin(), layout_.columns.end());
    RecordBatch rows;
    for (; std::cmp_less(rows.count, keys_per_chunk); ++rows.count) {
      const auto key = cursor_->next();
      if (!key) break;
      const auto values = decode_key(*key);
      for (std::size_t i = 0; i < columns.size(); ++i) columns[i].add_bytes(values[i]);
    }
    if (rows.count == 0) return std::nullopt;
    for (auto& column : columns) rows.columns.push_back(std::move(column).finish());
    return rows;
  }

 private:
  const KeyEncoder& keys_;
  ExternalSorter& sorter_;
  RecordLayout layout_;
  std::optional<ExternalSorter::Cursor> cursor_;
};

/// Whether list_stored_values() finds every stored value that converts to a value of `column`.
bool can_invert(const Field& field, const Column& column) {
  constexpr int microsecond_digits = 6;
  if (column.limits.is_unknown_type || column.type == ColumnType::Bool) return false;
  // A parser accepts many spellings, but a conversion exit leaves only those with leading zeros.
  if (field.kind == FieldKind::Char)
    return !is_temporal(column) && (!is_numeric(column) || filter::is_zero_padded(field));
  return !is_temporal(column) || field.decimals <= microsecond_digits || field.kind == FieldKind::Utclong;
}

/// The stored values that convert to `value` in `column`. Empty if `field` cannot hold it.
std::vector<std::string> list_stored_values(const Field& field, const Column& column,
                                            const std::string& value) {
  if (field.kind == FieldKind::Utclong) return list_seventh_decimals(value);
  if (field.kind == FieldKind::Char && is_numeric(column) && all_digits(value)) {
    std::vector<std::string> stored_values;
    std::string padded = value.substr(std::min(value.find_first_not_of('0'), value.size() - 1));
    for (; std::ssize(padded) <= field.length; padded.insert(0, "0")) stored_values.push_back(padded);
    return stored_values;
  }
  if (field.kind == FieldKind::Date && value == no_date) return {value, "", "00010101"};
  const Field plain_field =
      make_field(field.name, is_number(field) || field.kind == FieldKind::Raw ? field.type : "CHAR",
                 field.length, field.decimals);
  const auto stored = filter::to_stored_value(plain_field, value);
  return stored ? std::vector{*stored} : std::vector<std::string>();
}

}  // namespace

std::vector<std::string> list_seventh_decimals(const std::string& value) {
  if (value.empty()) return {value};
  std::vector<std::string> values;
  for (char digit = '0'; digit <= '9'; ++digit) values.emplace_back(value).back() = digit;
  return values;
}

void append_to_tuples(std::vector<std::vector<std::string>>& tuples, const std::vector<std::string>& values) {
  for (const auto& start : std::exchange(tuples, {})) {
    for (const std::string& value : values) tuples.emplace_back(start).push_back(value);
  }
}

KeyEncoder::KeyEncoder(Catalog& catalog, const Table& table, const RecordLayout& key,
                       RecordLayout converted_key)
    : layout_(key), converted_(std::move(converted_key)) {
  for (const Column& column : layout_.columns) {
    const Field& field = *fields_.emplace_back(&table.field(transform::get_field_name(column)));
    const std::string form = transform::get_form(column);
    formats_.push_back(form.empty() ? field : make_field(field.name, "CHAR", column.length));
    display_forms_.push_back(form == transform::display_form ? transform::DisplayForm::find(catalog, field)
                                                             : std::nullopt);
  }
  for (std::size_t i = 0; i < std::min(fields_.size(), converted_.columns.size()); ++i) {
    if (is_client_dependent(table) && fields_[i] == table.fields.data()) continue;
    if (!transform::is_masked(layout_.columns[i]) && can_invert(formats_[i], converted_.columns[i])) {
      selectable_fields_.push_back(fields_[i]);
    } else {
      is_invertible_ = false;
    }
  }
}

EncodedKeys KeyEncoder::encode(const RecordLayout& layout, std::span<const int> positions,
                               const RecordBatch& rows) const {
  EncodedKeys keys{.offsets = std::vector<std::size_t>(rows.count + 1)};
  if (rows.count == 0) return keys;
  std::vector<ColumnArray> columns;
  std::size_t size = 0;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    columns.push_back(
        to_stored_texts(formats_[i], layout.columns[positions[i]], rows.columns[positions[i]], rows.count));
    size += columns.back().bytes(0, rows.count).size() + rows.count;
  }
  keys.text.resize(size);
  char* end = keys.text.data();
  for (std::int64_t row = 0; row < rows.count; ++row) {
    for (const ColumnArray& column : columns) {
      end = std::ranges::copy(column.bytes(row), end).out;
      *end++ = value_terminator;
    }
    keys.offsets[row + 1] = end - keys.text.data();
  }
  return keys;
}

std::string KeyEncoder::describe(std::string_view key) const {
  auto parts = decode_key(key);
  for (std::size_t i = 0; i < parts.size(); ++i)
    parts[i] = fields_[i]->name + " = " + filter::quote(parts[i]);
  return join(parts, ", ");
}

filter::Condition KeyEncoder::make_condition(std::span<const std::string> keys) const {
  if (selectable_fields_.empty()) return {};
  std::vector<std::string> flat;
  for (const std::string& key : keys) {
    const auto parts = decode_key(key);
    std::vector<std::vector<std::string>> tuples(1);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (!std::ranges::contains(selectable_fields_, fields_[i])) continue;
      // A load refuses a key in another spelling.
      const std::string value = display_forms_[i] ? display_forms_[i]->to_stored(parts[i]) : parts[i];
      append_to_tuples(tuples, list_stored_values(*fields_[i], converted_.columns[i], value));
    }
    for (auto& tuple : tuples) flat.append_range(std::move(tuple));
  }
  return filter::in(selectable_fields_, std::move(flat));
}

std::shared_ptr<RowSource> KeyEncoder::make_row_source(ExternalSorter& keys) const {
  return std::make_shared<KeySource>(*this, keys);
}

void for_each_chunk(ExternalSorter& sorter, const std::function<void(std::vector<std::string>&)>& visit) {
  std::vector<std::string> chunk;
  for (auto cursor = sorter.read(); const auto text = cursor.next();) {
    if (!chunk.empty() && chunk.back() == *text) continue;
    if (chunk.size() == keys_per_chunk) {
      visit(chunk);
      chunk.clear();
    }
    chunk.emplace_back(*text);
  }
  if (!chunk.empty()) visit(chunk);
}

}  // namespace spile::pipeline
