// The bytes by which SQLite orders values as each kind of database would.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "sandbox/data/values.hpp"

namespace spile::sandbox {
namespace {

using enum FieldKind;

/// Ranks for ASCII: controls, the space, then `order`, then all others.
constexpr std::array<char, 128> make_ranks(std::string_view order) {
  std::array<char, 128> rank{};
  char next = 0;
  for (; next <= ' '; ++next) rank[next] = next;
  for (const char c : order) rank[c] = next++;
  for (int c = '!'; c < 127; ++c) {
    if (rank[c] == 0) rank[c] = next++;
  }
  rank[127] = 127;
  return rank;
}

void append_text_key(int length, Collation collation, std::string_view value, std::string& key) {
  static constexpr auto binary = make_ranks("");
  static constexpr auto ebcdic = make_ranks(
      ".<(+|&!$*);-/,%_>?`:#@'=\"abcdefghijklmnopqr~stuvwxyz^[]{ABCDEFGHI}JKLMNOPQR\\STUVWXYZ0123456789");
  static constexpr auto linguistic = make_ranks(
      "_-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789aAbBcCdDeEfFgGhHiIjJkKlLmMnNoOpPqQrRsStTuUvVwWxXyYzZ");
  if (collation == Collation::Utf8) {
    key += value.empty() ? " " : value;
    return;
  }
  const auto& rank = collation == Collation::Binary   ? binary
                     : collation == Collation::Ebcdic ? ebcdic
                                                      : linguistic;
  for_each_unit(value, [&](char16_t unit) {
    append_code_point(unit < 128 ? static_cast<char32_t>(rank[unit]) : unit, key);
    --length;
  });
  key.append(std::max(length, 0), ' ');
}

void append_number_key(std::string_view value, std::string& key) {
  const Decimal number = Decimal::parse(value).value_or(Decimal{});
  key += number.digits.empty() ? '1' : number.negative ? '0' : '2';
  const std::size_t start = key.size();
  const int exponent = number.exponent + 0x4000;
  key += {static_cast<char>(exponent >> 8), static_cast<char>(exponent)};
  key += number.digits;
  key += '\0';
  if (number.negative)
    std::for_each(key.begin() + start, key.end(), [](char& c) { c = static_cast<char>(~c); });
}

}  // namespace

void append_sort_key(FieldKind kind, int length, Collation collation, bool empty_sorts_first,
                     std::string_view value, std::string& key) {
  if (is_text(kind) || kind == String) {
    if (!value.empty() || !empty_sorts_first)
      append_text_key(kind == String ? 0 : length, collation, value, key);
  } else if (kind == Float) {
    double number = 0;
    std::from_chars(std::to_address(value.begin()), std::to_address(value.end()), number);
    const auto bits = std::bit_cast<std::uint64_t>(number);
    key += fmt::format("{:016x}", number < 0 ? ~bits : bits | std::uint64_t{1} << 63);
  } else if (kind == Raw || kind == RawString || kind == Utclong) {
    key += value;
  } else {
    append_number_key(value, key);
  }
}

}  // namespace spile::sandbox
