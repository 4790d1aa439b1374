#pragma once

#include <optional>

#include "targets/rows/layout.hpp"

namespace spile {

/// An arbitrary-precision decimal: `digits` * 10^`exponent`. `digits` has no leading or trailing zeros.
struct BigDecimal {
  bool negative = false;
  std::string digits;  ///< empty for zero
  int exponent = 0;

  bool operator==(const BigDecimal&) const = default;
  int integer_digit_count() const { return digits.empty() ? 0 : static_cast<int>(digits.size()) + exponent; }
  int fraction_digit_count() const { return -exponent; }
  /// The value * 10^`scale`. Precondition: that is an integer of at most 38 digits.
  Int128 to_unscaled(int scale) const;
  /// Without an exponent.
  std::string to_plain_string() const;
};

/// Accepts a leading or trailing (SAP style) sign, and an exponent.
std::optional<BigDecimal> parse_big_decimal(std::string_view text);

struct DateTime {
  std::int64_t days = 0;   ///< since 1970
  std::int64_t nanos = 0;  ///< of the day
};

/// 8 or 14 digits, the latter with decimals, or ISO 8601 with or without a time. A UTC offset is subtracted.
std::optional<DateTime> parse_date_time(std::string_view text);

/// Nanoseconds for 6 digits or hh:mm:ss with decimals. 24:00:00 is the last microsecond of the day.
std::optional<std::int64_t> parse_time(std::string_view text);

/// Blank, or all zeros, as SAP stores a date that was never set.
bool is_initial_date_time(std::string_view text);

std::optional<std::string> parse_hex(std::string_view text);
std::optional<std::string> parse_base64(std::string_view text);

}  // namespace spile
