#include "targets/db/drivers/postgresql_copy.hpp"

#include <bit>

#include "targets/rows/format.hpp"

namespace spile {
namespace {

using enum ColumnType;

/// PostgreSQL counts from 2000-01-01.
constexpr std::int32_t epoch_days = 10'957;

template <class Integer>
char* put(char* out, Integer value) {
  value = std::byteswap(value);
  std::memcpy(out, &value, sizeof value);
  return out + sizeof value;
}

template <class Integer>
char* put_field(char* out, Integer value) {
  return put(put(out, std::int32_t{sizeof value}), value);
}

/// From plain digits to the groups of four, counted from the point, in which PostgreSQL keeps a numeric.
char* put_numeric(char* out, std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const auto integer_digits = static_cast<int>(std::min(text.find('.'), text.size()));
  const int scale = std::max(static_cast<int>(text.size()) - integer_digits - 1, 0);
  char* at = out + 12;
  int group = 0;
  int group_digits = (4 - integer_digits % 4) % 4;
  for (const char digit : text) {
    if (digit == '.') continue;
    group = group * 10 + (digit - '0');
    if (++group_digits < 4) continue;
    at = put(at, static_cast<std::int16_t>(group));
    group = group_digits = 0;
  }
  if (group_digits > 0)
    at = put(at, static_cast<std::int16_t>(group * (group_digits == 1   ? 1000
                                                    : group_digits == 2 ? 100
                                                                        : 10)));
  out = put(out, static_cast<std::int32_t>(at - out - 4));
  out = put(out, static_cast<std::int16_t>((at - out - 8) / 2));
  out = put(out, static_cast<std::int16_t>((integer_digits + 3) / 4 - 1));
  out = put(out, static_cast<std::int16_t>(negative ? 0x4000 : 0));
  put(out, static_cast<std::int16_t>(scale));
  return at;
}

char* put_value(char* out, const Column& column, const ColumnArray& cells, std::int64_t row) {
  switch (column.type) {
    case Bool:
      return put_field(out, static_cast<std::int8_t>(cells.get_bool(row)));
    case Decimal: {
      char text[max_scalar_length];
      return put_numeric(out, {text, write_decimal(text, cells.at<Int128>(row), column.scale)});
    }
    case Number:
      return put_numeric(out, cells.bytes(row));
    case Text:
    case Binary: {
      const std::string_view bytes = cells.bytes(row);
      return std::ranges::copy(bytes, put(out, static_cast<std::int32_t>(bytes.size()))).out;
    }
    case Date:
      return put_field(out, cells.at<std::int32_t>(row) - epoch_days);
    case Timestamp:
      return put_field(out, cells.at<std::int64_t>(row) - epoch_days * micros_per_day);
    default:
      return column.width() == 2   ? put_field(out, cells.at<std::int16_t>(row))
             : column.width() == 4 ? put_field(out, cells.at<std::int32_t>(row))
                                   : put_field(out, cells.at<std::int64_t>(row));
  }
}

}  // namespace

void append_binary_copy(Buffer& out, const RecordLayout& layout, const RecordBatch& rows) {
  constexpr std::int64_t max_field_overhead = 24;  // of a field beyond its value; largest for a numeric
  const std::size_t start = out.size();
  const std::int64_t capacity =
      rows.bytes(layout) + rows.count * (2 + max_field_overhead * std::ssize(layout.columns));
  char* const first = reinterpret_cast<char*>(out.extend(capacity));
  char* at = first;
  for (std::int64_t row = 0; row < rows.count; ++row) {
    at = put(at, static_cast<std::int16_t>(rows.columns.size()));
    for (std::size_t i = 0; i < rows.columns.size(); ++i) {
      at = rows.columns[i].is_null(row) ? put(at, std::int32_t{-1})
                                        : put_value(at, layout.columns[i], rows.columns[i], row);
    }
  }
  out.resize(start + (at - first));
}

}  // namespace spile
