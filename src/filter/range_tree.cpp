#include "filter/range_tree.hpp"

#include <algorithm>
#include <map>

#include "filter/evaluate.hpp"

namespace spile::filter {
namespace {

using Kind = Condition::Kind;

constexpr std::size_t min_range_count = 16;

struct Range {
  std::string low;
  std::string high;
  Condition condition;  ///< false outside of [low, high]
};

bool is_less(const Field& field, const std::string& left, const std::string& right) {
  return matches_row(compare(field, Op::Lt, right), [&](const Field&) { return left; });
}

const Condition* find_bound(const Condition& condition, const Field* field, Op strict, Op inclusive) {
  const auto parts = condition.conjuncts();
  const auto found = std::ranges::find_if(parts, [&](const Condition& part) {
    return part.kind == Kind::Compare && (field == nullptr || part.fields[0] == field) &&
           (part.op == strict || part.op == inclusive);
  });
  return found == parts.end() ? nullptr : &*found;
}

/// `ranges` are sorted by `low`.
Range build_tree(const Field& field, std::span<Range> ranges) {
  if (ranges.size() == 1) return std::move(ranges.front());
  Range left = build_tree(field, ranges.first(ranges.size() / 2));
  Range right = build_tree(field, ranges.subspan(ranges.size() / 2));
  const auto join = [](Kind kind, Condition first, Condition second) {
    Condition result{.kind = kind};
    result.parts.push_back(std::move(first));
    result.parts.push_back(std::move(second));
    return result;
  };
  return {.low = left.low,
          .high = is_less(field, left.high, right.high) ? right.high : left.high,
          .condition =
              join(Kind::Any, join(Kind::All, compare(field, Op::Le, left.high), std::move(left.condition)),
                   join(Kind::All, compare(field, Op::Ge, right.low), std::move(right.condition)))};
}

Condition index_alternatives(Condition condition) {
  if (condition.kind != Kind::Any) return condition;
  std::map<const Field*, std::vector<Range>> ranges_by_field;
  std::vector<Condition> alternatives;
  for (Condition& part : condition.parts) {
    const Condition* low = find_bound(part, nullptr, Op::Gt, Op::Ge);
    const Condition* high = low == nullptr ? nullptr : find_bound(part, low->fields[0], Op::Lt, Op::Le);
    if (high == nullptr) {
      alternatives.push_back(std::move(part));
    } else {
      ranges_by_field[low->fields[0]].push_back({low->values[0], high->values[0], std::move(part)});
    }
  }
  for (auto& [field, ranges] : ranges_by_field) {
    std::ranges::sort(
        ranges, [&](const auto& a, const auto& b) { return is_less(*field, a, b); }, &Range::low);
    alternatives.push_back(build_tree(*field, ranges).condition);
  }
  return any(std::move(alternatives));
}

}  // namespace

Condition build_range_trees(Condition condition) {
  for (Condition& part : condition.parts) part = build_range_trees(std::move(part));
  if (condition.parts.size() < min_range_count) return condition;
  return condition.kind == Kind::Any ? index_alternatives(std::move(condition))
                                     : negate(index_alternatives(negate(std::move(condition))));
}

}  // namespace spile::filter
