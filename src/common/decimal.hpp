#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace spile {

using Int128 = __int128;

inline constexpr int max_digits = 38;

constexpr Int128 power_of_ten(int exponent) {
  Int128 value = 1;
  while (exponent-- > 0) value *= 10;
  return value;
}

/// Exactly `digits` × 10^`exponent`.
struct Decimal {
  Int128 digits = 0;
  int exponent = 0;

  /// The value in units of 10^-`decimals`, or nullopt unless that is an integer of at most `precision`
  /// digits.
  std::optional<Int128> to_scaled_integer(int decimals, int precision = max_digits) const;

  /// Without trailing zeros; with an exponent only if it would be very long.
  std::string text() const;

  std::strong_ordering operator<=>(const Decimal& other) const;
};

/// Accepts surrounding spaces, a leading or trailing sign, a decimal point and an exponent. Preserves
/// trailing zeros up to `max_digits`.
std::optional<Decimal> parse_decimal(std::string_view text);

/// Formats `value` × 10^-`decimals` with exactly `decimals` fractional digits.
std::string format_scaled(Int128 value, int decimals);

}  // namespace spile
