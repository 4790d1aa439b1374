#include "scan/ranges/interpolator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "common/days.hpp"
#include "common/text.hpp"

namespace spile::scan {
namespace {

using namespace std::chrono;

constexpr std::size_t counted_positions = 12;
constexpr std::size_t max_sampled = 512;
constexpr KeyView digits = u"0123456789";

/// Days or seconds.
std::optional<std::int64_t> to_day_or_second(FieldKind kind, KeyView value) {
  const std::string text = to_utf8(value);
  if (!all_digits(text)) return std::nullopt;
  const auto n = static_cast<int>(*parse_integer(text));
  if (kind == FieldKind::Time) return n / 10000 * 3600 + n / 100 % 100 * 60 + n % 100;
  const year_month_day date = year(n / 10000) / (n / 100 % 100) / (n % 100);
  return date.ok() ? std::optional(sys_days(date).time_since_epoch().count()) : std::nullopt;
}

std::optional<std::u16string> from_day_or_second(FieldKind kind, std::int64_t n) {
  if (kind == FieldKind::Time) {
    if (n >= seconds(days(1)).count()) return std::nullopt;
    return to_utf16(fmt::format("{:02}{:02}{:02}", n / 3600, n / 60 % 60, n % 60));
  }
  if (n > sys_days(9999y / 12 / 31).time_since_epoch().count()) return std::nullopt;
  return to_utf16(format_sap_date(Day(days(n))));
}

void sort_and_deduplicate(std::u16string& alphabet) {
  std::ranges::sort(alphabet);
  alphabet.erase(std::ranges::unique(alphabet).begin(), alphabet.end());
}

bool has_any(KeyView alphabet, char16_t first, char16_t last) {
  return std::ranges::any_of(alphabet, [&](char16_t c) { return c >= first && c <= last; });
}

/// Fills in the digits, hex digits or letters of which some were seen.
void complete(std::u16string& alphabet) {
  const bool numbers = has_any(alphabet, u'0', u'9');
  for (const char16_t a : {u'A', u'a'}) {
    if (!has_any(alphabet, a, a + 25)) continue;
    const int letters = numbers && !has_any(alphabet, a + 6, a + 25) ? 6 : 26;
    for (int i = 0; i < letters; ++i) alphabet += static_cast<char16_t>(a + i);
  }
  if (numbers) alphabet += digits;
  sort_and_deduplicate(alphabet);
}

std::int64_t get_digit_index(KeyView alphabet, char16_t c) {
  return std::min(std::ranges::lower_bound(alphabet, c), alphabet.end() - 1) - alphabet.begin();
}

}  // namespace

std::optional<KeyInterpolator> KeyInterpolator::of(const Field& field, std::span<const KeyView> values) {
  if (values.empty() || values.front() >= values.back() || field.kind == FieldKind::Utclong)
    return std::nullopt;
  KeyInterpolator scale;
  scale.kind_ = field.kind;
  if (field.kind == FieldKind::Date || field.kind == FieldKind::Time) {
    const bool valid =
        to_day_or_second(field.kind, values.front()) && to_day_or_second(field.kind, values.back());
    return valid ? std::optional(scale) : std::nullopt;
  }
  const KeyView last = values.back();
  const std::size_t context = std::ranges::mismatch(values.front(), last).in2 - last.begin();
  auto& alphabets = scale.alphabets_;
  alphabets.resize(std::min(last.size(), context + counted_positions));
  for (std::size_t position = 0; position < alphabets.size(); ++position) {
    alphabets[position] = last[position];
    const std::size_t stride = position < context ? values.size() : values.size() / max_sampled / 30 * 30 + 1;
    for (std::size_t i = 0; i < values.size(); i += stride) alphabets[position] += values[i][position];
    sort_and_deduplicate(alphabets[position]);
  }
  while (alphabets.back().size() == 1) alphabets.pop_back();

  // Where one position mixes digits and letters, the leading ones will too, though few of their values were
  // seen.
  std::u16string common = field.kind == FieldKind::Raw ? u"0A" : u"";
  for (std::size_t position = context; position < alphabets.size(); ++position) {
    const auto& seen = alphabets[position];
    if (has_any(seen, u'0', u'9') && has_any(seen, u'A', u'z')) common += seen;
  }
  const std::u16string leading = alphabets[context];
  for (std::size_t position = 0; position < alphabets.size(); ++position) {
    auto& alphabet = alphabets[position];
    if (position >= context && alphabet.size() == 1) continue;
    alphabet += position < context ? common + leading : common;
    complete(alphabet);
  }
  return scale;
}

double KeyInterpolator::distance(KeyView from, KeyView to) const {
  if (alphabets_.empty())
    return static_cast<double>(to_day_or_second(kind_, to).value_or(0) -
                               to_day_or_second(kind_, from).value_or(0));
  double units = 0;
  for (std::size_t i = 0; i < alphabets_.size(); ++i) {
    const KeyView alphabet = alphabets_[i];
    units = units * static_cast<double>(alphabet.size()) +
            static_cast<double>(get_digit_index(alphabet, to[i]) - get_digit_index(alphabet, from[i]));
  }
  return units;
}

std::optional<std::u16string> KeyInterpolator::advance(KeyView from, double units) const {
  if (!(units < 1e30)) return std::nullopt;
  if (alphabets_.empty()) {
    const auto start = to_day_or_second(kind_, from);
    return start ? from_day_or_second(kind_, *start + static_cast<std::int64_t>(std::min(units, 1e9)))
                 : std::nullopt;
  }
  std::u16string value(from);
  auto carry = static_cast<__int128>(units);
  for (std::size_t i = alphabets_.size(); i-- > 0 && carry > 0;) {
    const KeyView alphabet = alphabets_[i];
    carry += get_digit_index(alphabet, value[i]);
    value[i] = alphabet[static_cast<std::size_t>(carry % std::ssize(alphabet))];
    carry /= std::ssize(alphabet);
  }
  return carry == 0 && value > from ? std::optional(std::move(value)) : std::nullopt;
}

}  // namespace spile::scan
