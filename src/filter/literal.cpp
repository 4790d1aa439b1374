#include "filter/literal.hpp"

#include <fmt/format.h>
#include <simdutf.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/date_literal.hpp"
#include "common/text.hpp"
#include "common/types.hpp"

namespace spile::filter {
namespace {

using Result = std::expected<std::string, std::string>;

Result make_misfit_error(const Field& field, std::string_view advice) {
  return std::unexpected(fmt::format("{} is {}: {}", field.name, format_type(field), advice));
}

std::string pad_number(std::string_view digits, std::size_t length) {
  while (digits.size() > length && digits.front() == '0') digits.remove_prefix(1);
  return fmt::format("{:0>{}}", digits, length);
}

Result convert_text(const Field& field, std::string_view text) {
  std::string value(field.type == "STRING" ? text : unpad(text));
  constexpr int classic_material_length = 18;
  if (all_digits(value) && field.conversion_exit == "ALPHA") value = pad_number(value, field.length);
  if (all_digits(value) && field.conversion_exit == "MATN1") {
    const bool is_extended = std::ssize(value) > classic_material_length;
    value = pad_number(value, is_extended ? field.length : std::min(field.length, classic_material_length));
  }
  if (field.length > 0 && std::cmp_greater(simdutf::utf16_length_from_utf8(value), field.length)) {
    return make_misfit_error(field, field.type == "LANG"
                                        ? "give SAP's one-letter key, such as E or D"
                                        : fmt::format("give at most {} characters", field.length));
  }
  return value;
}

Result convert_numc(const Field& field, std::string_view text) {
  if (text.empty()) return field.type == "ACCP" ? "" : pad_number("", field.length);
  std::string value = pad_number(text, field.length);
  if (all_digits(text) && std::cmp_equal(value.size(), field.length)) return value;
  return make_misfit_error(field, fmt::format("give at most {} digits", field.length));
}

std::optional<std::string> parse_time(std::string_view text) {
  if (text.size() == 6 && all_digits(text)) return std::string(text);
  auto parts = split(text, ':');
  if (parts.size() == 2) parts.emplace_back("00");
  if (parts.size() != 3 || !std::ranges::all_of(parts, all_digits)) return std::nullopt;
  const auto digits = fmt::format("{:0>2}{}{}", parts[0], parts[1], parts[2]);
  const bool ok = digits.size() == 6 && parts[1].size() == 2 && digits <= "240000" && parts[1] < "60" &&
                  parts[2].size() == 2 && parts[2] < "60";
  return ok ? std::optional(digits) : std::nullopt;
}

/// YYYYMMDDhhmmss.fffffff
std::optional<std::string> parse_timestamp(std::string_view text) {
  if (text.ends_with('Z')) text.remove_suffix(1);
  const auto time_separator = std::min(text.find_first_of("T "), text.size());
  const auto point = std::min(text.find('.', time_separator), text.size());
  const auto date = parse_date_literal(text.substr(0, time_separator));
  const auto time = time_separator == text.size()
                        ? "000000"
                        : parse_time(text.substr(time_separator + 1, point - time_separator - 1));
  const std::string_view fraction = point == text.size() ? "0" : text.substr(point + 1);
  if (!date || !time || !all_digits(fraction) || fraction.size() > 7) return std::nullopt;
  return fmt::format("{}{}.{:0<7}", *date, *time, fraction);
}

Result convert_utclong(const Field& field, std::string_view text) {
  if (text.empty()) return "";
  const auto digits = parse_timestamp(text);
  if (!digits) return make_misfit_error(field, "write it in UTC, as '2026-03-01 10:15:00'");
  const std::string_view d = *digits;
  return fmt::format("{}-{}-{} {}:{}:{}", d.substr(0, 4), d.substr(4, 2), d.substr(6, 2), d.substr(8, 2),
                     d.substr(10, 2), d.substr(12));
}

Result convert_fixed_point(const Field& field, std::string_view text) {
  auto number = parse_decimal(text);
  if (const auto timestamp = !number && is_packed_timestamp(field) ? parse_timestamp(text) : std::nullopt) {
    number = parse_decimal(*timestamp);
  }
  if (!number) return make_misfit_error(field, "give a number with a point and no separators, as 1234.5");
  const auto [min_value, max_value] = get_value_range(field);
  const auto value = number->to_scaled_integer(field.decimals);
  if (value && *value >= min_value && *value <= max_value) return format_scaled(*value, field.decimals);
  return make_misfit_error(field, fmt::format("give a number from {} to {} with at most {} decimals",
                                              format_scaled(min_value, field.decimals),
                                              format_scaled(max_value, field.decimals), field.decimals));
}

Result convert_float(const Field& field, std::string_view text) {
  double value = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value))
    return make_misfit_error(field, "give a number");
  return fmt::format("{}", value + 0.0);
}

Result convert_decimal_float(const Field& field, std::string_view text) {
  const auto number = parse_decimal(text);
  Int128 digits = number ? number->digits : 0;
  while (digits != 0 && digits % 10 == 0) digits /= 10;
  if (number && std::max(digits, -digits) < power_of_ten(field.length)) return number->text();
  return make_misfit_error(field, fmt::format("give a number of at most {} digits", field.length));
}

Result convert_raw(const Field& field, std::string_view text) {
  std::string value = upper(replace_all(text, "-", ""));
  const bool hex = value.find_first_not_of("0123456789ABCDEF") == std::string::npos;
  if (hex && (field.length == 0 || std::cmp_equal(value.size(), field.length * 2))) return value;
  return make_misfit_error(field, fmt::format("give {} hex digits", field.length * 2));
}

}  // namespace

std::expected<std::string, std::string> to_stored_value(const Field& field, std::string_view text) {
  using enum FieldKind;
  if (!simdutf::validate_utf8(text)) return make_misfit_error(field, "give text in UTF-8");
  if (field.kind == Char || field.kind == String || field.kind == Unknown) return convert_text(field, text);
  text = trim(text);
  switch (field.kind) {
    case Numc:
      return convert_numc(field, text);
    case Date:
      if (auto digits = text.empty() ? "" : parse_date_literal(text)) return *digits;
      return make_misfit_error(field, "give a date that exists, as '2026-03-01' or '20260301'");
    case Time:
      if (auto digits = text.empty() ? "" : parse_time(text)) return *digits;
      return make_misfit_error(field, "write a time as '09:16:15' or '091615'");
    case Utclong:
      return convert_utclong(field, text);
    case Float:
      return convert_float(field, text);
    case DecimalFloat:
      return convert_decimal_float(field, text);
    case Raw:
    case RawString:
      return convert_raw(field, text);
    default:
      return convert_fixed_point(field, text);
  }
}

std::string format_amount(const Field& field, const Decimal& amount) {
  const auto units = amount.to_scaled_integer(field.decimals);
  return units ? format_scaled(*units, field.decimals) : amount.text();
}

std::string quote(std::string_view text) { return "'" + replace_all(text, "'", "''") + "'"; }

}  // namespace spile::filter
