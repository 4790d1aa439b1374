#include "pipeline/compare/copy_row.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "filter/conversion.hpp"
#include "filter/evaluate.hpp"
#include "pipeline/compare/keys.hpp"
#include "targets/rows/format.hpp"
#include "transform/columns.hpp"

namespace spile::pipeline {
namespace {

constexpr std::size_t date_digits = 8;
constexpr std::size_t timestamp_digits = 14;

/// Whether the target parses a text field, and so drops its spelling.
bool is_parsed_text(const Field& field, const Column& column) {
  return field.kind == FieldKind::Char &&
         (is_temporal(column) || (is_numeric(column) && !filter::is_zero_padded(field)));
}

bool drops_seventh_decimal(const Field& field, const Column& column) {
  return field.kind == FieldKind::Utclong && column.type != ColumnType::Text;
}

/// `digits` with each number of leading zeros that fits into `length`.
std::vector<std::string> list_zero_paddings(std::string digits, int length) {
  std::vector<std::string> values;
  for (; all_digits(digits) && std::ssize(digits) <= length; digits.insert(0, "0")) values.push_back(digits);
  return values;
}

/// The texts of up to `length` characters for a date or time, given as digits and in ISO 8601.
std::vector<std::string> list_temporal_spellings(const std::string& digits, const std::string& iso,
                                                 int length) {
  std::vector values{digits, iso};
  if (iso.empty()) values = {"", std::string(date_digits, '0'), std::string(timestamp_digits, '0')};
  if (iso.ends_with(" 00:00:00"))
    values.append_range(std::array{digits.substr(0, date_digits), iso.substr(0, iso.find(' '))});
  std::erase_if(values, [&](const std::string& value) { return std::ssize(value) > length; });
  return values;
}

}  // namespace

CopyRow::CopyRow(Catalog& catalog, const RecordLayout& source, const RecordLayout& layout,
                 const std::vector<const Field*>& fields, bool may_hold_bad_values)
    : layout_(layout), may_hold_bad_values_(may_hold_bad_values) {
  for (const Field* field : fields) {
    const int index = indices_[field] = transform::find_field_column(source, field->name);
    const Column& column = layout.columns[index];
    if (transform::get_form(source.columns[index]) == transform::display_form)
      display_forms_[field] = transform::DisplayForm::find(catalog, *field);
    is_lossy_ = is_lossy_ || display_forms_.contains(field) || is_parsed_text(*field, column) ||
                drops_seventh_decimal(*field, column) || may_be_bad_value(*field, column);
  }
}

bool CopyRow::may_be_bad_value(const Field& field, const Column& column) const {
  const bool holds_any_value =
      column.type == ColumnType::Text && (column.length == 0 || column.length >= field.length);
  return may_hold_bad_values_ && !field.key && !holds_any_value;
}

std::string CopyRow::get_stored_value(const Field& field) const {
  const int index = indices_.at(&field);
  std::string value;
  append_stored(value, field, layout_.columns[index], rows_->columns[index], row_);
  return value;
}

std::string CopyRow::encode_cells(const std::vector<const Field*>& fields) const {
  std::string text;
  for (const Field* field : fields) text += get_stored_value(*field) + value_terminator;
  return text;
}

std::vector<std::string> CopyRow::list_stored_values(const Field& field) const {
  const Column& column = layout_.columns[indices_.at(&field)];
  const ColumnArray& cells = rows_->columns[indices_.at(&field)];
  if (cells.is_null(row_) && may_be_bad_value(field, column)) return {};
  const std::string value = get_stored_value(field);
  if (const auto form = display_forms_.find(&field); form != display_forms_.end()) {
    if (!form->second || column.type != ColumnType::Text) return {};
    // A load refuses a key in another spelling.
    return column.key ? std::vector{form->second->to_stored(value)} : form->second->list_stored_values(value);
  }
  if (drops_seventh_decimal(field, column)) return list_seventh_decimals(value);
  if (!is_parsed_text(field, column) || (is_numeric(column) && value.empty())) return {value};
  if (is_numeric(column)) return list_zero_paddings(value, field.length);
  const std::string iso = value.empty() ? "" : format_cell(column, cells, row_, {.sql = true});
  return list_temporal_spellings(value, iso, field.length);
}

bool CopyRow::evaluate(const filter::Condition& condition, bool needs_one) const {
  using enum filter::Condition::Kind;
  if (condition.is_always_true()) return true;
  if (!is_lossy_)
    return filter::matches_row(condition, [&](const Field& field) { return get_stored_value(field); });
  const auto part_holds = [&](const filter::Condition& part) { return evaluate(part, needs_one); };
  if (condition.kind == All) return std::ranges::all_of(condition.parts, part_holds);
  if (condition.kind == Any) return std::ranges::any_of(condition.parts, part_holds);

  std::vector<std::vector<std::string>> tuples(1);
  for (const Field* field : condition.fields) append_to_tuples(tuples, list_stored_values(*field));
  const auto tuple_matches = [&](const std::vector<std::string>& tuple) {
    return filter::matches_row(condition, [&](const Field& field) {
      return tuple[std::ranges::find(condition.fields, &field) - condition.fields.begin()];
    });
  };
  if (tuples.empty()) return needs_one;
  return needs_one ? std::ranges::any_of(tuples, tuple_matches) : std::ranges::all_of(tuples, tuple_matches);
}

}  // namespace spile::pipeline
