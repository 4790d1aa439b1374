#include "filter/validity.hpp"

#include <fmt/format.h>
#include <simdutf.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>

#include "common/days.hpp"
#include "common/text.hpp"
#include "common/types.hpp"

namespace spile::filter {
namespace {

using namespace std::chrono;
using enum FieldKind;

constexpr double max_float_literal = 999'999'999'999'999;
constexpr int seconds_per_day = 86'400;
constexpr Day first_day = 1y / 1 / 1;
constexpr Day last_day = 9999y / 12 / 31;
/// ABAP's calendar changes from Julian to Gregorian here, and lacks the days in between.
constexpr Day last_julian_day = 1582y / 10 / 4;
constexpr days calendar_gap(10);

bool has_digits(std::string_view value, std::size_t count) {
  return value.size() == count && all_digits(value);
}

bool is_existing_date(std::string_view value) {
  if (!has_digits(value, 8)) return false;
  const auto number = static_cast<int>(*parse_integer(value));
  const year_month_day date = year(number / 10000) / (number / 100 % 100) / (number % 100);
  return date.ok() && Day(date) >= first_day &&
         (Day(date) <= last_julian_day || Day(date) > last_julian_day + calendar_gap);
}

bool is_existing_time(std::string_view value) {
  return has_digits(value, 6) && value.substr(0, 2) <= "23" && value[2] <= '5' && value[4] <= '5';
}

bool is_existing_timestamp(std::string_view value) {
  std::string digits(value);
  std::erase_if(digits, [](char c) { return !is_digit(c); });
  return digits.size() == 21 && is_existing_date(digits.substr(0, 8)) &&
         is_existing_time(digits.substr(8, 6));
}

/// The valid dates in ascending order, from index 0 for the initial date.
std::string format_nth_date(int index) {
  if (index == 0) return std::string(initial_date);
  const Day day = first_day + days(index - 1);
  return format_sap_date(day > last_julian_day ? day + calendar_gap : day);
}

std::string format_nth_time(int index) {
  return fmt::format("{:02}{:02}{:02}", index / 3600, index / 60 % 60, index % 60);
}

ValidNeighbors search_neighbors(std::string_view value, int count, std::string (*format_nth)(int)) {
  const auto indexes = std::views::iota(0, count);
  const auto next = static_cast<int>(
      std::ranges::partition_point(indexes, [&](int index) { return format_nth(index) < value; }) -
      indexes.begin());
  ValidNeighbors neighbors;
  if (next > 0) neighbors.below = format_nth(next - 1);
  if (next < count) neighbors.above = format_nth(next);
  return neighbors;
}

ValidNeighbors find_float_neighbors(std::string_view value) {
  double number = 0;
  std::from_chars(std::to_address(value.begin()), std::to_address(value.end()), number);
  const auto format_whole = [](double whole) {
    return std::to_string(
        static_cast<std::int64_t>(std::clamp(whole, -max_float_literal, max_float_literal)));
  };
  ValidNeighbors neighbors;
  if (number > -max_float_literal) neighbors.below = format_whole(std::ceil(number) - 1);
  if (number < max_float_literal) neighbors.above = format_whole(std::floor(number) + 1);
  return neighbors;
}

ValidNeighbors find_fixed_point_neighbors(const Field& field, std::string_view value) {
  const auto number = parse_decimal(value);
  if (!number) return {};
  const auto [min_units, max_units] = get_value_range(field);
  const auto format_units = [&](Int128 units) { return format_scaled(units, field.decimals); };
  if (*number > Decimal{max_units, -field.decimals}) return {.below = format_units(max_units)};
  if (*number < Decimal{min_units, -field.decimals}) return {.above = format_units(min_units)};
  // In range, so it is invalid for its extra decimals.
  const int extra_decimals = -number->exponent - field.decimals;
  const Int128 truncated = extra_decimals > max_digits ? 0 : number->digits / power_of_ten(extra_decimals);
  const Int128 floor = number->digits < 0 ? truncated - 1 : truncated;
  return {format_units(floor), format_units(floor + 1)};
}

}  // namespace

bool fits_field(const Field& field, std::string_view value) {
  if (is_fixed_point(field)) {
    const auto units =
        parse_decimal(value).and_then([&](Decimal d) { return d.to_scaled_integer(field.decimals); });
    const auto [min_units, max_units] = get_value_range(field);
    return units && *units >= min_units && *units <= max_units;
  }
  const bool is_text = field.kind == Char || field.kind == Numc || field.kind == Date || field.kind == Time;
  return !is_text || std::cmp_less_equal(value.size(), field.length) ||
         std::cmp_less_equal(simdutf::utf16_length_from_utf8(value), field.length);
}

bool is_valid_value(const Field& field, std::string_view value) {
  switch (field.kind) {
    case Numc:
      return has_digits(value, field.length) || (value.empty() && field.type == "ACCP");
    case Date:
      return value == initial_date || is_existing_date(value);
    case Time:
      return is_existing_time(value);
    case Utclong:
      return value.empty() || is_existing_timestamp(value);
    case Float:
      if (value.starts_with('-')) value.remove_prefix(1);
      return value.size() <= 15 && all_digits(value);
    default:
      return fits_field(field, value);
  }
}

ValidNeighbors find_valid_neighbors(const Field& field, std::string_view value) {
  if (is_fixed_point(field)) return find_fixed_point_neighbors(field, value);
  if (field.kind == Float) return find_float_neighbors(value);
  if (field.kind != Numc && field.kind != Date && field.kind != Time) return {};
  // Only digits, and the space before them, sort alike in every database.
  if (value.empty()) return {.above = std::string(field.length, '0')};
  if (field.kind == Numc || !has_digits(value, field.length)) return {};
  constexpr auto date_count = static_cast<int>((last_day - first_day - calendar_gap).count() + 2);
  return field.kind == Date ? search_neighbors(value, date_count, format_nth_date)
                            : search_neighbors(value, seconds_per_day, format_nth_time);
}

std::string get_initial_value(const Field& field) {
  if (is_fixed_point(field)) return format_scaled(0, field.decimals);
  if (is_number(field)) return "0";
  if (field.kind == Raw) return std::string(2 * field.length, '0');
  const bool zeros = field.type == "NUMC" || field.kind == Date || field.kind == Time;
  return zeros ? std::string(field.length, '0') : "";
}

}  // namespace spile::filter
