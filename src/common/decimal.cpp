#include "common/decimal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "common/text.hpp"

namespace spile {
namespace {

constexpr int max_exponent = 10'000;
constexpr int max_plain_digits = 60;

Int128 get_absolute_value(Int128 value) { return value < 0 ? -value : value; }

/// Without a division, which is slow for 128 bits.
int count_digits(Int128 value) {
  static constexpr auto powers_of_ten = [] {
    std::array<Int128, max_digits + 1> powers{};
    for (int exponent = 0; exponent <= max_digits; ++exponent) powers[exponent] = power_of_ten(exponent);
    return powers;
  }();
  return static_cast<int>(std::ranges::upper_bound(powers_of_ten, get_absolute_value(value)) -
                          powers_of_ten.begin());
}

Decimal strip_trailing_zeros(Decimal value) {
  if (value.digits == 0) return {};
  for (; value.digits % 10 == 0; value.digits /= 10) ++value.exponent;
  return value;
}

}  // namespace

std::optional<Int128> Decimal::to_scaled_integer(int decimals, int precision) const {
  if (digits == 0) return 0;
  const Decimal value = exponent + decimals < 0 ? strip_trailing_zeros(*this) : *this;
  const int zeros = value.exponent + decimals;
  if (zeros < 0 || count_digits(value.digits) + zeros > std::min(precision, max_digits)) return std::nullopt;
  return value.digits * power_of_ten(zeros);
}

std::string Decimal::text() const {
  const Decimal value = strip_trailing_zeros(*this);
  const int count = count_digits(value.digits);
  if (count + value.exponent > max_plain_digits || -value.exponent > max_plain_digits) {
    return fmt::format("{}E{:+}", format_scaled(value.digits, count - 1), value.exponent + count - 1);
  }
  if (value.exponent < 0) return format_scaled(value.digits, -value.exponent);
  return format_scaled(value.digits, 0) + std::string(value.exponent, '0');
}

std::strong_ordering Decimal::operator<=>(const Decimal& other) const {
  if (digits == 0 || other.digits == 0 || (digits < 0) != (other.digits < 0)) return digits <=> other.digits;
  const int digit_count = count_digits(digits);
  const int other_digit_count = count_digits(other.digits);
  const auto by_magnitude = digit_count + exponent <=> other.exponent + other_digit_count;
  if (by_magnitude != 0) return digits > 0 ? by_magnitude : 0 <=> by_magnitude;
  return digits * power_of_ten(other_digit_count - digit_count) <=>
         other.digits * power_of_ten(digit_count - other_digit_count);
}

std::optional<Decimal> parse_decimal(std::string_view text) {
  text = trim(text);
  const bool negative = text.starts_with('-') || text.ends_with('-');
  if (text.starts_with('-') || text.starts_with('+')) {
    text.remove_prefix(1);
  } else if (negative) {
    text.remove_suffix(1);
  }
  Decimal value;
  if (const auto exponent_index = text.find_first_of("Ee"); exponent_index != std::string_view::npos) {
    const auto exponent = parse_integer(
        text.substr(exponent_index + (text.substr(exponent_index + 1).starts_with('+') ? 2 : 1)));
    if (!exponent || *exponent > max_exponent || *exponent < -max_exponent) return std::nullopt;
    value.exponent = static_cast<int>(*exponent);
    text = text.substr(0, exponent_index);
  }
  if (text.size() > max_exponent) return std::nullopt;
  constexpr Int128 min_full_precision = power_of_ten(max_digits - 1);
  bool has_point = false;
  bool has_digit = false;
  for (const char c : text) {
    if (c == '.' && !has_point) {
      has_point = true;
      continue;
    }
    if (c < '0' || c > '9' || (value.digits >= min_full_precision && c != '0')) return std::nullopt;
    has_digit = true;
    if (value.digits >= min_full_precision) {
      ++value.exponent;
    } else {
      value.digits = value.digits * 10 + (c - '0');
    }
    if (has_point) --value.exponent;
  }
  if (!has_digit) return std::nullopt;
  if (negative) value.digits = -value.digits;
  return value;
}

std::string format_scaled(Int128 value, int decimals) {
  const Int128 magnitude = get_absolute_value(value);
  std::string text = magnitude >> 64 == 0 ? fmt::format_int(static_cast<std::uint64_t>(magnitude)).str()
                                          : fmt::to_string(magnitude);
  if (std::ssize(text) <= decimals) text.insert(0, decimals + 1 - text.size(), '0');
  if (decimals > 0) text.insert(text.size() - decimals, 1, '.');
  return value < 0 ? '-' + text : text;
}

}  // namespace spile
