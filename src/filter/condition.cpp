#include "filter/condition.hpp"

#include <algorithm>
#include <numeric>

namespace spile::filter {
namespace {

using Kind = Condition::Kind;

void sort_tuples(Condition& list) {
  std::vector<std::size_t> order(list.tuple_count());
  std::ranges::iota(order, 0);
  const auto tuple = [&](std::size_t index) { return list.tuple(index); };
  std::ranges::sort(order, std::ranges::lexicographical_compare, tuple);
  order.erase(std::ranges::unique(order, std::ranges::equal, tuple).begin(), order.end());
  std::vector<std::string> sorted;
  sorted.reserve(order.size() * list.fields.size());
  for (const std::size_t index : order) {
    for (std::size_t i = 0; i < list.fields.size(); ++i) {
      sorted.push_back(std::move(list.values[index * list.fields.size() + i]));
    }
  }
  list.values = std::move(sorted);
}

/// Flattens nested operands, and merges `A = 1 OR A = 2` into one list, which can be split over calls.
Condition combine(Kind kind, std::vector<Condition> parts) {
  Condition result{.kind = kind};
  std::vector<std::size_t> lists;
  const auto add = [&](Condition& part) {
    if (part.kind == Kind::In && part.negated == (kind == Kind::All)) {
      const auto same =
          std::ranges::find_if(lists, [&](auto i) { return result.parts[i].fields == part.fields; });
      if (same != lists.end()) {
        result.parts[*same].values.append_range(std::move(part.values));
        return;
      }
      lists.push_back(result.parts.size());
    }
    result.parts.push_back(std::move(part));
  };
  for (auto& part : parts) {
    if (kind == Kind::All ? part.is_always_false() : part.is_always_true()) return std::move(part);
    if (part.kind == kind) {
      std::ranges::for_each(part.parts, add);
    } else {
      add(part);
    }
  }
  for (const std::size_t index : lists) sort_tuples(result.parts[index]);
  return result.parts.size() == 1 ? std::move(result.parts.front()) : std::move(result);
}

}  // namespace

Condition Condition::slice(std::size_t first, std::size_t last) const {
  return {.kind = kind,
          .negated = negated,
          .fields = fields,
          .values = {values.begin() + first * fields.size(), values.begin() + last * fields.size()}};
}

std::size_t Condition::value_count() const {
  std::size_t count = values.size();
  for (const auto& part : parts) count += part.value_count();
  return count;
}

void Condition::collect_fields(std::vector<const Field*>& found) const {
  for (const Field* field : fields) {
    if (!std::ranges::contains(found, field)) found.push_back(field);
  }
  for (const auto& part : parts) part.collect_fields(found);
}

Condition all(std::vector<Condition> parts) { return combine(Kind::All, std::move(parts)); }

Condition any(std::vector<Condition> parts) { return combine(Kind::Any, std::move(parts)); }

Condition compare(const Field& field, Op op, std::string value) {
  const bool list = op == Op::Eq || op == Op::Ne;
  return {.kind = list ? Kind::In : Kind::Compare,
          .op = list ? Op::Eq : op,
          .negated = op == Op::Ne,
          .fields = {&field},
          .values = {std::move(value)}};
}

Condition compare_fields(const Field& left, Op op, const Field& right) {
  return {.kind = Kind::Fields, .op = op, .fields = {&left, &right}};
}

Condition in(std::vector<const Field*> fields, std::vector<std::string> values) {
  if (values.empty()) return any({});
  Condition list{.kind = Kind::In, .fields = std::move(fields), .values = std::move(values)};
  sort_tuples(list);
  return list;
}

Condition like(const Field& field, std::string pattern) {
  return {.kind = Kind::Like, .fields = {&field}, .values = {std::move(pattern)}};
}

Condition is_null(const Field& field) { return {.kind = Kind::Null, .fields = {&field}}; }

Condition negate(Condition condition) {
  switch (condition.kind) {
    case Kind::All:
    case Kind::Any:
      for (auto& part : condition.parts) part = negate(std::move(part));
      return combine(condition.kind == Kind::All ? Kind::Any : Kind::All, std::move(condition.parts));
    case Kind::Compare:
    case Kind::Fields: {
      constexpr Op opposites[] = {Op::Ne, Op::Eq, Op::Ge, Op::Gt, Op::Le, Op::Lt};
      condition.op = opposites[static_cast<int>(condition.op)];
      return condition;
    }
    default:
      condition.negated = !condition.negated;
      return condition;
  }
}

}  // namespace spile::filter
