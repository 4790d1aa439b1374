#include "targets/convert/stored_text.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "common/text.hpp"
#include "common/types.hpp"
#include "filter/literal.hpp"
#include "targets/convert/parse.hpp"
#include "targets/rows/format.hpp"

namespace spile {
namespace {

/// A date or time in the digits of a field that is of no such type.
std::string format_temporal_digits(const Field& field, std::string text) {
  const auto point = std::min(text.find('.'), text.size());
  const std::string fraction = text.substr(point, text.find('+', point) - point);
  text.resize(std::min(point, text.find('+')));
  std::erase_if(text, [](char character) { return !is_digit(character); });
  constexpr int date_digits = 8;
  if (field.length == date_digits && text.size() > date_digits) text.resize(date_digits);
  return is_number(field) ? text + fraction : text;
}

bool is_stored_but_for_padding(const Field& field, const Column& column) {
  return column.type == ColumnType::Text && !column.is_time_text && !column.limits.is_unknown_type &&
         !is_number(field);
}

}  // namespace

bool is_numeric(const Column& column) {
  using enum ColumnType;
  return std::ranges::contains(std::array{Integer, Decimal, Number, Real}, column.type);
}

bool is_temporal(const Column& column) {
  using enum ColumnType;
  return std::ranges::contains(std::array{Date, Time, Timestamp}, column.type);
}

void append_stored(std::string& out, const Field& field, const Column& column, const ColumnArray& cells,
                   std::int64_t row) {
  // A NOT NULL column stores a null date as 0001-01-01.
  const std::int64_t day = column.type == ColumnType::Date        ? 1
                           : column.type == ColumnType::Timestamp ? micros_per_day
                                                                  : 0;
  if (cells.is_null(row) ||
      (day > 0 && !column.nullable && cells.get_integer(column, row) == Int128{first_day} * day)) {
    out += field.kind == FieldKind::Date ? std::string(no_date)
           : is_number(field) || (field.kind == FieldKind::Numc && is_temporal(column))
               ? filter::to_stored_value(field, "0").value()
               : "";
  } else if (column.is_time_text) {
    out += replace_all(cells.bytes(row), ":", "");
  } else if (is_stored_but_for_padding(field, column)) {
    out += field.type == std::string_view("STRING") ? cells.bytes(row) : unpad(cells.bytes(row));
  } else if (column.type == ColumnType::Time && cells.get_integer(column, row) == end_of_day) {
    out += "240000";
  } else if (column.type == ColumnType::Bool) {
    out += cells.get_bool(row) ? "X" : "";
  } else {
    std::string text = format_cell(column, cells, row, {.sql = true});
    // Digits that are no number in SAP have gained the column's decimals.
    if (const auto number = is_numeric(column) && !is_number(field) ? parse_big_decimal(text) : std::nullopt)
      text = number->to_plain_string();
    if (field.kind == FieldKind::Date) text = replace_all(text.substr(0, 10), "-", "");
    // As numbers, dates and times have lost their leading zeros.
    const bool is_date_or_time = field.kind == FieldKind::Date || field.kind == FieldKind::Time;
    if (is_temporal(column) && !is_date_or_time && field.kind != FieldKind::Utclong)
      text = format_temporal_digits(field, text);
    if (is_date_or_time && std::ssize(text) < field.length) text.insert(0, field.length - text.size(), '0');
    out += filter::to_stored_value(field, text).value_or(text);
  }
}

ColumnArray to_stored_texts(const Field& field, const Column& column, const ColumnArray& cells,
                            std::int64_t row_count) {
  const auto is_stored = [&](std::int64_t row) {
    return !cells.is_null(row) && !cells.bytes(row).ends_with(' ');
  };
  const auto rows = std::views::iota(std::int64_t{0}, row_count);
  if (is_stored_but_for_padding(field, column) && std::ranges::all_of(rows, is_stored)) return cells;
  ColumnArrayBuilder texts(Column{});
  std::string text;
  for (const std::int64_t row : rows) {
    text.clear();
    append_stored(text, field, column, cells, row);
    texts.add_bytes(text);
  }
  return std::move(texts).finish();
}

}  // namespace spile
