#include "filter/evaluate.hpp"

#include <algorithm>
#include <ranges>

#include "common/decimal.hpp"
#include "common/text.hpp"
#include "common/types.hpp"
#include "filter/literal.hpp"

namespace spile::filter {
namespace {

std::strong_ordering compare_values(const Field& field, std::string_view left, std::string_view right) {
  if (is_number(field))
    return parse_decimal(left).value_or(Decimal{}) <=> parse_decimal(right).value_or(Decimal{});
  // Most values differ in an ASCII character, or not at all.
  const auto [left_at, right_at] = std::ranges::mismatch(left, right);
  if (left_at == left.end() && right_at == right.end()) return std::strong_ordering::equal;
  if (left_at != left.end() && right_at != right.end() && ((*left_at | *right_at) & 0x80) == 0)
    return *left_at <=> *right_at;
  std::u16string a = to_utf16(left);
  std::u16string b = to_utf16(right);
  if (field.type != "STRING") {
    a.resize(std::max(a.size(), b.size()), u' ');
    b.resize(a.size(), u' ');
  }
  return a <=> b;
}

bool satisfies(std::strong_ordering order, Op op) {
  switch (op) {
    case Op::Eq:
      return order == 0;
    case Op::Ne:
      return order != 0;
    case Op::Lt:
      return order < 0;
    case Op::Le:
      return order <= 0;
    case Op::Gt:
      return order > 0;
    default:
      return order >= 0;
  }
}

/// Backtracks only to the last %, which bounds the time by the product of the lengths.
bool matches_pattern(std::u16string_view text, std::u16string_view pattern) {
  std::size_t at = 0;
  std::size_t next = 0;
  std::size_t retry_at = 0;
  std::size_t retry_next = std::u16string_view::npos;
  while (at < text.size()) {
    const bool more = next < pattern.size();
    const std::size_t plain = more && pattern[next] == u'\\' ? 1 : 0;
    if (more && pattern[next] == u'%') {
      retry_next = ++next;
      retry_at = at;
    } else if (more && (pattern[next] == u'_' || pattern[next + plain] == text[at])) {
      next += 1 + plain;
      ++at;
    } else if (retry_next != std::u16string_view::npos) {
      next = retry_next;
      at = ++retry_at;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of(u'%', next) == std::u16string_view::npos;
}

bool is_in_list(const Condition& list, const RowValues& row) {
  std::vector<std::string> row_values;
  row_values.reserve(list.fields.size());
  for (const Field* field : list.fields) {
    std::string& value = row_values.emplace_back(row(*field));
    // A real amount may come with more decimals than its field has.
    if (const auto amount = field->type == "CURR" ? parse_decimal(value) : std::nullopt)
      value = format_amount(*field, *amount);
  }
  return std::ranges::binary_search(
      std::views::iota(std::size_t{0}, list.tuple_count()), std::span<const std::string>(row_values),
      std::ranges::lexicographical_compare, [&](std::size_t index) { return list.tuple(index); });
}

}  // namespace

bool matches_row(const Condition& condition, const RowValues& row) {
  using enum Condition::Kind;
  const auto part_holds = [&](const Condition& part) { return matches_row(part, row); };
  const auto& fields = condition.fields;
  switch (condition.kind) {
    case All:
      return std::ranges::all_of(condition.parts, part_holds);
    case Any:
      return std::ranges::any_of(condition.parts, part_holds);
    case In:
      return is_in_list(condition, row) != condition.negated;
    case Compare:
      return satisfies(compare_values(*fields[0], row(*fields[0]), condition.values[0]), condition.op);
    case Like:
      return matches_pattern(to_utf16(row(*fields[0])), to_utf16(condition.values[0])) != condition.negated;
    case Fields:
      return satisfies(compare_values(*fields[0], row(*fields[0]), row(*fields[1])), condition.op);
    default:
      return condition.negated;
  }
}

}  // namespace spile::filter
