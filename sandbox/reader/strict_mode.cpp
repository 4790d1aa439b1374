#include "sandbox/reader/strict_mode.hpp"

#include "common/text.hpp"
#include "sandbox/data/values.hpp"

namespace spile::sandbox {
namespace {

int read_number(std::string_view text, std::size_t offset, std::size_t length) {
  return static_cast<int>(parse_integer(text.substr(offset, length)).value_or(-1));
}

/// ABAP's calendar is Julian until 4 October 1582, and Gregorian from the 15th.
bool is_calendar_day(int year, int month, int day) {
  if (year < 1 || month < 1 || month > 12 || day < 1) return false;
  if (year == 1582 && month == 10 && day > 4 && day < 15) return false;
  const bool is_leap_year = year % 4 == 0 && (year < 1582 || year % 100 != 0 || year % 400 == 0);
  constexpr int month_lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  return day <= month_lengths[month - 1] + (month == 2 && is_leap_year ? 1 : 0);
}

bool is_time_of_day(int hour, int minute, int second) { return hour < 24 && minute < 60 && second < 60; }

}  // namespace

bool is_lossless_literal(const Field& field, std::string_view text) {
  using enum FieldKind;
  text = trim(text);
  switch (field.kind) {
    case Numc:
      return all_digits(text) || (text.empty() && field.type == "ACCP");
    case Date:
      return text.size() == 8 && all_digits(text) &&
             (text == "00000000" ||
              is_calendar_day(read_number(text, 0, 4), read_number(text, 4, 2), read_number(text, 6, 2)));
    case Time:
      return text.size() == 6 && all_digits(text) &&
             is_time_of_day(read_number(text, 0, 2), read_number(text, 2, 2), read_number(text, 4, 2));
    case Utclong:
      return text.empty() ||
             (is_calendar_day(read_number(text, 0, 4), read_number(text, 5, 2), read_number(text, 8, 2)) &&
              is_time_of_day(read_number(text, 11, 2), read_number(text, 14, 2), read_number(text, 17, 2)));
    case Float: {
      const auto number = Decimal::parse(text);
      return number && number->decimals() == 0 && number->exponent <= 15;
    }
    default:
      return true;
  }
}

}  // namespace spile::sandbox
