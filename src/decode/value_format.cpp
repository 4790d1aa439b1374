#include "decode/value_format.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "common/text.hpp"
#include "common/types.hpp"

namespace spile::decode {
namespace {

std::optional<Decimal> parse_decimal_cell(const ValueFormat& value_format, std::string_view cell) {
  if (!value_format.local) return parse_decimal(cell);
  const char decimal_mark = value_format.continental ? ',' : '.';
  std::string plain;
  for (const char c : cell) {
    const bool separator = c == '.' || c == ',' || c == ' ';
    if (separator && c != decimal_mark && plain.contains('.') && c != ' ') return std::nullopt;
    if (c == decimal_mark || !separator) plain += c == decimal_mark ? '.' : c;
  }
  return parse_decimal(plain);
}

std::optional<Int128> parse_grouped_digits(std::string_view cell) {
  std::string plain;
  for (const char c : cell) {
    if (c != '.' && c != ',' && c != ' ') plain += c;
  }
  const auto number = plain.contains('E') ? std::nullopt : parse_decimal(plain);
  return number ? number->to_scaled_integer(0) : std::nullopt;
}

std::optional<std::string> parse_utclong(const ValueFormat& value_format, std::string_view cell) {
  cell = trim(cell);
  if (cell.empty()) return "";
  std::vector<std::string_view> parts;
  for (std::size_t offset = 0; offset < cell.size() && parts.size() < 8; ++offset) {
    const std::size_t end = std::min(cell.find_first_not_of("0123456789", offset), cell.size());
    if (end > offset) parts.push_back(cell.substr(offset, end - offset));
    offset = end;
  }
  if (parts.size() != 7) return std::nullopt;
  const auto year = std::ranges::find(parts.begin(), parts.begin() + 3, 4U, &std::string_view::size);
  if (year == parts.begin() + 3) return std::nullopt;
  std::rotate(parts.begin(), year, year + 1);
  if (value_format.local && value_format.continental) std::swap(parts[1], parts[2]);
  auto hour = parse_integer(parts[3]).value_or(99);
  if (const std::string uppercase = upper(cell); uppercase.contains('M'))
    hour = hour % 12 + (uppercase.contains("PM") ? 12 : 0);
  std::string text = fmt::format("{}-{}-{} {:02}:{}:{}.{}", parts[0], parts[1], parts[2], hour, parts[4],
                                 parts[5], parts[6]);
  constexpr std::size_t full_size = 27;
  return text.size() == full_size && parts[1] <= "12" ? std::optional(std::move(text)) : std::nullopt;
}

std::optional<std::string> parse_hex(const Field& field, std::string_view cell) {
  cell = unpad(cell);
  const bool is_complete =
      field.kind == FieldKind::Raw ? std::cmp_equal(cell.size(), field.length * 2) : cell.size() % 2 == 0;
  if (!is_complete || cell.find_first_not_of("0123456789ABCDEF") != std::string_view::npos)
    return std::nullopt;
  return std::string(cell);
}

}  // namespace

std::optional<Int128> parse_fixed_point(const Field& field, const ValueFormat& value_format,
                                        std::string_view cell) {
  std::optional<Int128> value;
  if (value_format.digits_only) {
    value = parse_grouped_digits(cell);
  } else if (const auto number = parse_decimal_cell(value_format, cell)) {
    value = number->to_scaled_integer(field.decimals);
  }
  const auto [min_value, max_value] = get_value_range(field);
  return value && *value >= min_value && *value <= max_value ? value : std::nullopt;
}

std::optional<double> parse_float(std::string_view cell) {
  cell = trim(cell);
  const char* end = cell.data() + cell.size();
  const fast_float::parse_options options(fast_float::chars_format::general, cell.contains(',') ? ',' : '.');
  double value = 0;
  const auto result = fast_float::from_chars_advanced(std::to_address(cell.begin()), end, value, options);
  return result.ec == std::errc() && result.ptr == end && std::isfinite(value) ? std::optional(value)
                                                                               : std::nullopt;
}

std::optional<std::string> to_stored_text(const Field& field, const ValueFormat& value_format,
                                          std::string_view cell) {
  using enum FieldKind;
  switch (field.kind) {
    case Packed:
    case Integer:
    case FixedFloat:
      return parse_fixed_point(field, value_format, cell).transform([&](Int128 v) {
        return format_scaled(v, field.decimals);
      });
    case Float:
      return parse_float(cell).transform([](double value) { return fmt::format("{}", value); });
    case DecimalFloat:
      return parse_decimal_cell(value_format, cell).transform(&Decimal::text);
    case Utclong:
      return parse_utclong(value_format, cell);
    case Raw:
    case RawString:
      return parse_hex(field, cell);
    case String:
      return std::string(cell);
    default:
      return std::string(unpad(cell));
  }
}

}  // namespace spile::decode
