#include "scan/ranges/truncated_raw_key.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/text.hpp"

namespace spile::scan {
namespace {

using Number = unsigned __int128;

std::size_t get_full_digit_count(const KeyPart& part) {
  return 2 * static_cast<std::size_t>(part.field->length);
}

/// The full value that starts with `digits` and is padded with `filler`.
Number parse_padded_hex(const KeyPart& part, KeyView digits, char16_t filler) {
  Number number = 0;
  for (std::size_t i = 0; i < get_full_digit_count(part); ++i) {
    const char16_t c = i < digits.size() ? digits[i] : filler;
    number = number << 4 | ((is_digit(c) ? c - u'0' : c - u'A' + 10) & 15);
  }
  return number;
}

}  // namespace

void add_truncated_raw(KeyLayout& layout, const Field& field, std::size_t digits) {
  layout.add(field);
  layout.parts.back().width = digits;
  layout.width = layout.parts.back().offset + digits;
}

bool is_truncated_raw(const KeyPart& part) {
  return part.field->kind == FieldKind::Raw && part.width < get_full_digit_count(part);
}

filter::Condition starts_with(const KeyPart& part, const std::string& digits) {
  const std::size_t missing = get_full_digit_count(part) - digits.size();
  return filter::all({filter::compare(*part.field, filter::Op::Ge, digits + std::string(missing, '0')),
                      filter::compare(*part.field, filter::Op::Le, digits + std::string(missing, 'F'))});
}

std::vector<std::u16string> find_truncated_raw_split_points(const KeyLayout& layout, const KeyRange& range,
                                                            std::span<const KeyView> keys) {
  const std::size_t index = layout.split_parts;
  if (index == layout.parts.size() || !is_truncated_raw(layout.parts[index]) || range.is_fixed(index))
    return {};
  const KeyPart& part = layout.parts[index];
  Number low = 0;
  Number high = parse_padded_hex(part, u"", u'F');
  for (const Bound& bound : range.bounds()) {
    if (bound.part != index) continue;
    if (bound.is_lower()) low = std::max(low, parse_padded_hex(part, bound.value, u'0'));
    if (bound.is_upper()) high = std::min(high, parse_padded_hex(part, bound.value, u'0') - 1);
  }

  std::vector<KeyView> prefixes;
  for (const KeyView key : keys) prefixes.push_back(layout.part(key, index));
  const bool ascending = std::ranges::is_sorted(prefixes);
  std::ranges::sort(prefixes);
  std::set<Number, std::greater<>> cuts;
  if (prefixes.front() != prefixes.back()) {
    // Keys that arrive sorted are probably the first of the range; others are a sample of all of it.
    for (std::size_t quarter = 1; quarter < 4 && !ascending; ++quarter) {
      const KeyView half = prefixes[prefixes.size() * quarter / 4];
      if (half != prefixes.front()) cuts.insert(parse_padded_hex(part, half, u'0'));
    }
    if (cuts.empty()) cuts.insert(parse_padded_hex(part, prefixes.back(), u'0'));
  } else {
    // The GUIDs of one server share their first half for months, so the second half is split into quarters.
    const Number first = std::max(low, parse_padded_hex(part, prefixes.front(), u'0'));
    const Number last = std::min(high, parse_padded_hex(part, prefixes.front(), u'F'));
    const Number step = (last - first) / 4 + 1;
    cuts = {first, first + step, first + 2 * step, first + 3 * step, last + 1};
  }

  std::vector<std::u16string> values;
  for (const Number cut : cuts) {
    if (cut > low && cut <= high)
      values.push_back(to_utf16(fmt::format("{:0{}X}", cut, get_full_digit_count(part))));
  }
  return values;
}

}  // namespace spile::scan
