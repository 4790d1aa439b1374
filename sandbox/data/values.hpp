#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sandbox/settings.hpp"
#include "spile/table.hpp"

namespace spile::sandbox {

/// Stored text is WTF-8, since a field can end in a lone surrogate. Calls `put` with each UTF-16 unit.
template <class Put>
void for_each_unit(std::string_view text, Put put) {
  for (std::size_t at = 0; at < text.size();) {
    char32_t point = static_cast<unsigned char>(text[at++]);
    if (point >= 0x80) [[unlikely]] {
      int more = point >= 0xF0 ? 3 : point >= 0xE0 ? 2 : 1;
      point &= 0x3F >> more;
      for (; more > 0 && at < text.size(); --more) point = point << 6 | (text[at++] & 0x3F);
      if (point > 0xFFFF) {
        put(static_cast<char16_t>(0xD7C0 + (point >> 10)));
        point = 0xDC00 + (point & 0x3FF);
      }
    }
    put(static_cast<char16_t>(point));
  }
}

void append_code_point(char32_t point, std::string& text);
std::u16string decode_wtf8(std::string_view text);
std::string encode_wtf8(std::u16string_view text);
/// As UTF-8, with U+FFFD for a lone surrogate.
std::string to_valid_utf8(std::string_view text);

/// An exact number: 0.digits times 10 to the `exponent`. The digits have no zero at either end.
struct Decimal {
  bool negative = false;
  std::string digits;
  int exponent = 0;

  /// Accepts a leading or trailing sign, a decimal point and an exponent.
  static std::optional<Decimal> parse(std::string_view text);

  int decimals() const { return std::max(0, static_cast<int>(digits.size()) - exponent); }
  std::string format_plain(int decimals) const;
  /// As 1.5E+40, rounded to at most `precision` digits.
  std::string format_scientific(std::size_t precision) const;
};

/// Why a text cannot be a field's value.
enum class ValueError { None, Form, Size };

/// Writes the canonical text (see Value) into `result`.
ValueError try_canonicalize(const Field& field, std::string_view text, std::string& result);

/// Throws UsageError.
std::string canonicalize(const Field& field, std::string_view text);

std::string get_initial_value(const Field& field);
bool is_text(FieldKind kind);  ///< of fixed length
inline bool is_string(const Field& field) {
  return field.kind == FieldKind::String || field.kind == FieldKind::RawString;
}

/// YYYYMMDDhhmmss.
std::string time_digits(std::chrono::sys_seconds time);

/// Bytes that order as the database orders the canonical values. Text is padded to `length`.
void append_sort_key(FieldKind kind, int length, Collation collation, bool empty_sorts_first,
                     std::string_view value, std::string& key);

}  // namespace spile::sandbox
