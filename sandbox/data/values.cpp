#include "sandbox/data/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/text.hpp"
#include "spile/error.hpp"

namespace spile::sandbox {
namespace {

using enum FieldKind;

/// Whether `text` has a digit wherever `pattern` has a 9, and equals it elsewhere.
bool matches_pattern(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text, pattern,
                            [](char c, char p) { return p == '9' ? c >= '0' && c <= '9' : c == p; });
}

ValueError make_text(const Field& field, std::string_view text, std::string& result) {
  result = field.kind == String ? text : unpad(text);
  if (field.kind == Numc && all_digits(text) && std::ssize(text) < field.length) {
    result.insert(0, field.length - text.size(), '0');
  } else if (field.kind == Numc && all_digits(result) && std::ssize(result) < field.length) {
    result.resize(field.length, ' ');
  } else if (matches_pattern(result, field.kind == Date ? "9999-99-99" : "99:99:99") &&
             (field.kind == Date || field.kind == Time)) {
    std::erase_if(result, [](char c) { return c == '-' || c == ':'; });
  }
  std::size_t units = result.size();
  if (std::ranges::any_of(result, [](char c) { return (c & 0x80) != 0; })) {
    const std::u16string wide = decode_wtf8(result);
    if (encode_wtf8(wide) != result) return ValueError::Form;
    units = wide.size();
  }
  return field.length > 0 && std::cmp_greater(units, field.length) ? ValueError::Size : ValueError::None;
}

ValueError make_number(const Field& field, std::string_view text, std::string& result) {
  const auto number = Decimal::parse(text.empty() ? "0" : text);
  if (!number) return ValueError::Form;
  if (field.kind == DecimalFloat) {
    const int range = field.stored_bytes == 16 ? 6144 : 384;
    if (std::ssize(number->digits) > field.length || std::abs(number->exponent - 1) > range)
      return ValueError::Size;
    result = std::abs(number->exponent) > 40 ? number->format_scientific(34)
                                             : number->format_plain(number->decimals());
    return ValueError::None;
  }
  if (number->decimals() > field.decimals || number->exponent > field.length - field.decimals)
    return ValueError::Size;
  result = number->format_plain(field.decimals);
  if (field.kind != Integer) return ValueError::None;
  const auto value = parse_integer(result);
  const int bits = field.stored_bytes * 8;
  const bool fits = value && (bits == 8 ? *value >> 8 == 0 : *value >> (bits - 1) == *value >> 63);
  return fits ? ValueError::None : ValueError::Size;
}

ValueError make_float(std::string_view text, std::string& result) {
  double value = 0;
  if (text.starts_with('+')) text.remove_prefix(1);
  const char* end = std::to_address(text.end());
  if (const auto [rest, error] = std::from_chars(std::to_address(text.begin()), end, value);
      !text.empty() && (error != std::errc() || rest != end || !std::isfinite(value))) {
    return ValueError::Form;
  }
  result = fmt::to_string(value == 0 ? 0.0 : value);
  return ValueError::None;
}

ValueError make_bytes(const Field& field, std::string_view text, std::string& result) {
  result = upper(text);
  if (result.size() % 2 != 0 || result.find_first_not_of("0123456789ABCDEF") != std::string::npos) {
    return ValueError::Form;
  }
  if (field.length > 0 && std::ssize(result) > 2 * field.length) return ValueError::Size;
  if (field.kind == Raw) result.resize(2 * field.length, '0');
  return ValueError::None;
}

ValueError make_utclong(std::string_view text, std::string& result) {
  result = text;
  if (result.empty()) return ValueError::None;
  if (result.size() == 19) result += '.';
  if (result.size() > 19 && result.size() < 27) result.resize(27, '0');
  if (result.size() == 27 && result[10] == 'T') result[10] = ' ';
  return matches_pattern(result, "9999-99-99 99:99:99.9999999") ? ValueError::None : ValueError::Form;
}

}  // namespace

void append_code_point(char32_t point, std::string& text) {
  if (point < 0x80) {
    text += static_cast<char>(point);
    return;
  }
  const int more = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>(0xFF80 >> more | point >> (6 * more));
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (point >> (6 * i) & 0x3F));
}

std::u16string decode_wtf8(std::string_view text) {
  std::u16string wide;
  wide.reserve(text.size());
  for_each_unit(text, [&](char16_t unit) { wide += unit; });
  return wide;
}

std::string encode_wtf8(std::u16string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    char32_t point = text[at];
    if (point >> 10 == 0x36 && at + 1 < text.size() && text[at + 1] >> 10 == 0x37) {
      point = (point - 0xD7C0) << 10 | (text[++at] & 0x3FF);
    }
    append_code_point(point, result);
  }
  return result;
}

std::string to_valid_utf8(std::string_view text) { return to_utf8(decode_wtf8(text)); }

std::optional<Decimal> Decimal::parse(std::string_view text) {
  Decimal number;
  if (text.starts_with('-') || text.starts_with('+')) {
    number.negative = text.front() == '-';
    text.remove_prefix(1);
  } else if (text.ends_with('-')) {
    number.negative = true;
    text.remove_suffix(1);
  }
  if (const auto exponent_index = text.find_first_of("Ee"); exponent_index != std::string_view::npos) {
    const auto power = parse_integer(
        text.substr(exponent_index + (text.substr(exponent_index + 1).starts_with('+') ? 2 : 1)));
    if (!power || *power < -9999 || *power > 9999) return std::nullopt;
    number.exponent = static_cast<int>(*power);
    text = text.substr(0, exponent_index);
  }
  const std::size_t point = std::min(text.find('.'), text.size());
  number.digits = text;
  number.digits.erase(point, 1);
  if (!all_digits(number.digits)) return std::nullopt;
  const std::size_t first = number.digits.find_first_not_of('0');
  if (first == std::string::npos) return Decimal{};
  number.digits.erase(number.digits.find_last_not_of('0') + 1).erase(0, first);
  number.exponent += static_cast<int>(point) - static_cast<int>(first);
  return number;
}

std::string Decimal::format_plain(int decimals) const {
  std::string text = negative ? "-" : "";
  for (int at = std::min(exponent - 1, 0); at < exponent + decimals; ++at) {
    if (at == exponent) text += '.';
    text += at >= 0 && at < std::ssize(digits) ? digits[at] : '0';
  }
  return text;
}

std::string Decimal::format_scientific(std::size_t precision) const {
  std::string mantissa = digits.empty() ? "0" : digits.substr(0, precision);
  int power = digits.empty() ? 0 : exponent - 1;
  if (digits.size() > precision && digits[precision] >= '5') {
    auto digit = mantissa.rbegin();
    for (; digit != mantissa.rend() && *digit == '9'; ++digit) *digit = '0';
    if (digit != mantissa.rend()) {
      ++*digit;
    } else {
      mantissa.front() = '1';
      ++power;
    }
  }
  if (mantissa.size() > 1) mantissa.insert(1, ".");
  return fmt::format("{}{}E{:+}", negative ? "-" : "", mantissa, power);
}

ValueError try_canonicalize(const Field& field, std::string_view text, std::string& result) {
  switch (field.kind) {
    case Packed:
    case Integer:
    case FixedFloat:
    case DecimalFloat:
      return make_number(field, trim(text), result);
    case Float:
      return make_float(trim(text), result);
    case Raw:
    case RawString:
      return make_bytes(field, trim(text), result);
    case Utclong:
      return make_utclong(trim(text), result);
    default:
      return make_text(field, text, result);
  }
}

std::string canonicalize(const Field& field, std::string_view text) {
  std::string result;
  const ValueError value_error = try_canonicalize(field, text, result);
  if (value_error == ValueError::None) return result;
  throw UsageError(
      {.problem = fmt::format("{:?} {} {} ({} {}{})", text.substr(0, 60),
                              value_error == ValueError::Size ? "does not fit" : "is not a valid value for",
                              field.name, field.type, field.length,
                              field.decimals > 0 ? fmt::format(",{}", field.decimals) : ""),
       .remedy = value_error == ValueError::Size ? "shorten the value or widen the field"
                                                 : "write UTF-8 text, numbers as -1234.50 and bytes in hex"});
}

std::string get_initial_value(const Field& field) {
  const bool zeros = (field.kind == Numc && field.type != "ACCP") || field.kind == Date || field.kind == Time;
  return zeros ? std::string(field.length, '0') : canonicalize(field, "");
}

bool is_text(FieldKind kind) {
  return kind == Char || kind == Numc || kind == Date || kind == Time || kind == Unknown;
}

std::string time_digits(std::chrono::sys_seconds time) {
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day day(midnight);
  const auto second = (time - midnight).count();
  return fmt::format("{:04}{:02}{:02}{:02}{:02}{:02}", static_cast<int>(day.year()),
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()), second / 3600,
                     second / 60 % 60, second % 60);
}

}  // namespace spile::sandbox
