#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spile/text.hpp"

namespace spile {

/// Removes the trailing spaces that pad a fixed-length field.
template <class Char>
constexpr std::basic_string_view<Char> unpad(std::basic_string_view<Char> text) {
  return text.substr(0, text.find_last_not_of(Char(' ')) + 1);
}

constexpr bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }

/// False for empty text.
bool all_digits(std::string_view text);

/// Returns nullopt unless all of `text` is one decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// Throws UsageError unless `text` is UTF-8.
std::u16string to_utf16(std::string_view text);

/// An unpaired surrogate becomes U+FFFD.
std::string to_utf8(std::u16string_view text);

}  // namespace spile
