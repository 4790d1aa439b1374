#pragma once

#include <chrono>
#include <string_view>

#include "common/decimal.hpp"
#include "common/text.hpp"
#include "decode/simd.hpp"

/// Fast paths for parsing common cell formats. A cell must be followed by Buffer::slack readable bytes.
namespace spile::decode {

enum class ParseStatus { Ok, Null, Invalid };

inline bool is_blank(std::string_view cell) { return cell.find_first_not_of(' ') == std::string_view::npos; }

/// The value of `count` digits at the start of a cell, if only padding follows.
inline bool parse_leading_digits(std::string_view cell, std::size_t count, std::uint32_t& value) {
  if (cell.size() != count && unpad(cell).size() != count) return false;
  const std::uint64_t word = load_right_aligned(std::to_address(cell.begin()), count, '0');
  value = parse_eight_digits(word);
  return non_digit_mask(word) == 0;
}

inline bool to_epoch_days(std::uint32_t digits, std::int32_t& days) {
  using namespace std::chrono;
  const year_month_day date(year(static_cast<int>(digits / 10000)), month(digits / 100 % 100),
                            day(digits % 100));
  days = static_cast<std::int32_t>(sys_days(date).time_since_epoch().count());
  return date.ok() && digits >= 10000;
}

inline bool to_microseconds(std::uint32_t digits, std::int64_t& value) {
  const std::uint32_t minutes = digits / 100 % 100;
  value = (std::int64_t{digits / 10000} * 3600 + minutes * 60 + digits % 100) * 1'000'000;
  return digits < 240000 && minutes < 60 && digits % 100 < 60;
}

inline ParseStatus read_date(std::string_view cell, std::int32_t& days) {
  std::uint32_t digits = 0;
  if (!parse_leading_digits(cell, 8, digits))
    return is_blank(cell) ? ParseStatus::Null : ParseStatus::Invalid;
  if (digits == 0) return ParseStatus::Null;
  return to_epoch_days(digits, days) ? ParseStatus::Ok : ParseStatus::Invalid;
}

inline ParseStatus read_time(std::string_view cell, std::int64_t& microseconds) {
  std::uint32_t digits = 0;
  if (!parse_leading_digits(cell, 6, digits))
    return is_blank(cell) ? ParseStatus::Null : ParseStatus::Invalid;
  if (to_microseconds(digits, microseconds)) return ParseStatus::Ok;
  --microseconds;
  return digits == 240000 ? ParseStatus::Ok : ParseStatus::Invalid;
}

/// Parses a number with up to 16 integer digits, exactly `decimals` (up to 8) fractional digits, and a
/// leading or trailing sign. If it returns false, the cell may still be valid in another format.
inline bool read_plain_number(std::string_view cell, std::size_t decimals, std::int64_t unit, Int128& value) {
  if (cell.empty()) return false;
  const char* text = cell.data();
  const bool minus_first = cell.front() == '-';
  const bool minus_last = cell.back() == '-';
  std::size_t size = cell.size() - (minus_last || cell.back() == ' ' ? 1 : 0);
  const std::size_t tail = decimals + (decimals > 0 ? 1 : 0);
  if (size <= tail + minus_first || !is_digit(text[size - tail - 1])) return false;
  if (minus_first & (minus_last | !is_digit(text[1]))) return false;
  if (decimals > 0 && text[size - tail] != '.') return false;
  const std::uint64_t fraction = load_right_aligned(text + size - decimals, decimals, '0');
  text += minus_first;
  size -= tail + minus_first;
  for (; size > 16 && *text == ' '; ++text) --size;
  if (size > 16) return false;
  const std::size_t high_size = size > 8 ? size - 8 : 0;
  const std::uint64_t padded_high = load_right_aligned(text, high_size, ' ');
  const std::uint64_t padded_low = load_right_aligned(text + high_size, size - high_size, ' ');
  const std::uint64_t high = replace_leading_spaces_with_zeros(padded_high);
  const std::uint64_t low =
      padded_high == broadcast_byte(' ') ? replace_leading_spaces_with_zeros(padded_low) : padded_low;
  const auto integer_part =
      static_cast<std::int64_t>(parse_eight_digits(high)) * 100'000'000 + parse_eight_digits(low);
  const std::int64_t sign = minus_first || minus_last ? -1 : 1;
  value = Int128{integer_part * sign} * unit + parse_eight_digits(fraction) * sign;
  return (non_digit_mask(high) | non_digit_mask(low) | non_digit_mask(fraction)) == 0;
}

/// Parses the digits and sign of a short number with separators. If it returns false, the cell may still be
/// valid in another format.
inline bool read_grouped_number(std::string_view cell, Int128& value) {
  if (cell.empty() || cell.size() > 18 || !is_digit(cell.front())) return false;
  const bool minus = cell.back() == '-';
  cell.remove_suffix(minus);
  std::int64_t digits = 0;
  bool has_invalid_character = false;
  for (const char c : cell) {
    const bool digit = is_digit(c);
    digits = digit ? digits * 10 + (c - '0') : digits;
    has_invalid_character |= !digit & (c != '.') & (c != ',') & (c != ' ');
  }
  value = minus ? -digits : digits;
  return !has_invalid_character;
}

}  // namespace spile::decode
