#include "targets/convert/parse.hpp"

#include <simdutf.h>

#include <algorithm>
#include <charconv>
#include <chrono>

#include "common/decimal.hpp"
#include "common/text.hpp"
#include "targets/rows/format.hpp"

namespace spile {
namespace {

constexpr std::int64_t nanos_per_second = 1'000'000'000;
constexpr std::int64_t nanos_per_day = micros_per_day * 1000;
constexpr int max_exponent = 10'000;  // above that of any decimal float

bool consume_char(std::string_view& text, char character) {
  if (!text.starts_with(character)) return false;
  text.remove_prefix(1);
  return true;
}

/// Exactly `count` digits, or -1.
int consume_digits(std::string_view& text, std::size_t count) {
  if (text.size() < count) return -1;
  int value = 0;
  for (const char character : text.substr(0, count)) {
    if (!is_digit(character)) return -1;
    value = value * 10 + (character - '0');
  }
  text.remove_prefix(count);
  return value;
}

std::optional<std::int64_t> consume_time(std::string_view& text) {
  const int hours = consume_digits(text, 2);
  const bool colons = consume_char(text, ':');
  const int minutes = consume_digits(text, 2);
  if (consume_char(text, ':') != colons) return std::nullopt;
  const int seconds = consume_digits(text, 2);
  if (hours < 0 || minutes < 0 || minutes > 59 || seconds < 0 || seconds > 59) return std::nullopt;
  std::int64_t nanos = (hours * 3600 + minutes * 60 + seconds) * nanos_per_second;
  if (consume_char(text, '.') || consume_char(text, ',')) {
    for (auto digit_weight = nanos_per_second / 10; digit_weight > 0 && !text.empty() && is_digit(text[0]);
         digit_weight /= 10) {
      nanos += digit_weight * consume_digits(text, 1);
    }
  }
  if (nanos > nanos_per_day) return std::nullopt;
  return nanos;
}

}  // namespace

Int128 BigDecimal::to_unscaled(int scale) const {
  if (digits.empty()) return 0;
  Int128 value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  value *= power_of_ten(exponent + scale);
  return negative ? -value : value;
}

std::string BigDecimal::to_plain_string() const {
  if (digits.empty()) return "0";
  std::string text = digits + std::string(std::max(exponent, 0), '0');
  if (exponent < 0) {
    text.insert(0, std::max(1 - integer_digit_count(), 0), '0');
    text.insert(text.size() - fraction_digit_count(), ".");
  }
  return negative ? "-" + text : text;
}

std::optional<BigDecimal> parse_big_decimal(std::string_view text) {
  text = trim(text);
  BigDecimal number{.negative = consume_char(text, '-')};
  if (!number.negative && !consume_char(text, '+') && (text.ends_with('-') || text.ends_with('+'))) {
    number.negative = text.back() == '-';
    text.remove_suffix(1);
  }
  bool has_point = false;
  bool has_digits = false;
  for (; !text.empty() && (is_digit(text[0]) || (text[0] == '.' && !has_point)); text.remove_prefix(1)) {
    if (text[0] == '.') {
      has_point = true;
      continue;
    }
    has_digits = true;
    if (text[0] != '0' || !number.digits.empty()) number.digits += text[0];
    if (has_point) --number.exponent;
  }
  if (consume_char(text, 'e') || consume_char(text, 'E')) {
    consume_char(text, '+');
    const auto exponent = parse_integer(text);
    if (!exponent || *exponent > max_exponent || *exponent < -max_exponent) return std::nullopt;
    number.exponent += static_cast<int>(*exponent);
  } else if (!text.empty()) {
    return std::nullopt;
  }
  if (!has_digits) return std::nullopt;
  for (; number.digits.ends_with('0'); ++number.exponent) number.digits.pop_back();
  return number.digits.empty() ? BigDecimal{} : number;
}

std::optional<DateTime> parse_date_time(std::string_view text) {
  using namespace std::chrono;
  text = trim(text);
  const int years = consume_digits(text, 4);
  const bool dashes = consume_char(text, '-');
  const int months = consume_digits(text, 2);
  if (consume_char(text, '-') != dashes) return std::nullopt;
  const int day_of_month = consume_digits(text, 2);
  if (years < 1 || months < 0 || day_of_month < 0) return std::nullopt;
  const year_month_day date = year(years) / months / day_of_month;
  if (!date.ok()) return std::nullopt;
  std::int64_t nanos = 0;
  if (!text.empty()) {
    if (!consume_char(text, 'T')) consume_char(text, ' ');
    const auto time = consume_time(text);
    if (!time) return std::nullopt;
    nanos = *time;
    consume_char(text, ' ');
    if (const bool is_positive_offset = consume_char(text, '+');
        is_positive_offset || consume_char(text, '-')) {
      const int offset_hours = consume_digits(text, 2);
      consume_char(text, ':');
      const int offset_minutes = text.empty() ? 0 : consume_digits(text, 2);
      if (offset_hours < 0 || offset_minutes < 0) return std::nullopt;
      nanos += (is_positive_offset ? -60 : 60) * nanos_per_second * (offset_hours * 60 + offset_minutes);
    }
    consume_char(text, 'Z');
    if (!text.empty()) return std::nullopt;
  }
  const std::int64_t carry_days = floor_divide(nanos, nanos_per_day);
  return DateTime{sys_days(date).time_since_epoch().count() + carry_days, nanos - carry_days * nanos_per_day};
}

std::optional<std::int64_t> parse_time(std::string_view text) {
  text = trim(text);
  const auto nanos = consume_time(text);
  if (!nanos || !text.empty()) return std::nullopt;
  return *nanos == nanos_per_day ? end_of_day * 1000 : *nanos;
}

bool is_initial_date_time(std::string_view text) {
  return text.find_first_not_of("0 .:-") == std::string_view::npos;
}

std::optional<std::string> parse_hex(std::string_view text) {
  if (text.size() % 2 != 0) return std::nullopt;
  std::string bytes(text.size() / 2, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    unsigned char byte = 0;
    const char* first = text.data() + 2 * i;
    if (std::from_chars(first, first + 2, byte, 16).ptr != first + 2) return std::nullopt;
    bytes[i] = static_cast<char>(byte);
  }
  return bytes;
}

std::optional<std::string> parse_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const auto result = simdutf::base64_to_binary(text.data(), text.size(), bytes.data());
  if (result.error != simdutf::SUCCESS) return std::nullopt;
  bytes.resize(result.count);
  return bytes;
}

}  // namespace spile
