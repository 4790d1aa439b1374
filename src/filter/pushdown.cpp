#include "filter/pushdown.hpp"

#include <algorithm>

#include "common/decimal.hpp"
#include "common/text.hpp"
#include "common/types.hpp"
#include "filter/nulls.hpp"
#include "filter/range_tree.hpp"
#include "filter/render.hpp"
#include "spile/error.hpp"

namespace spile::filter {
namespace {

using Kind = Condition::Kind;

/// NULL arrives as the initial value, so an explicit test for it cannot be repeated here.
void reject_null_tests(const Condition& condition, const Table& table) {
  if (condition.kind == Kind::Null && may_hold_null(table, *condition.fields[0])) {
    throw UsageError({.problem = "only SAP can test " + render_text(condition) +
                                 ", and this part of the condition cannot be sent to it",
                      .remedy = "join that test to the rest with AND, or use IS INITIAL"});
  }
  for (const Condition& part : condition.parts) reject_null_tests(part, table);
}

/// Replaces a list that is too long to send by its range. Only numbers and digit strings have the same
/// minimum and maximum in every collation.
Condition widen_to_range(const Condition& condition, const Dialect& dialect) {
  if (condition.kind != Kind::In || condition.negated || condition.fields.size() > 1) return {};
  const Field& field = *condition.fields[0];
  const auto& values = condition.values;
  const auto in_digits = [&](const std::string& value) {
    return value.size() == values.front().size() && all_digits(value);
  };
  if (!is_number(field) && !std::ranges::all_of(values, in_digits)) return {};
  const auto less = [&](const std::string& a, const std::string& b) {
    return is_number(field) ? *parse_decimal(a) < *parse_decimal(b) : a < b;
  };
  const auto [min_value, max_value] = std::ranges::minmax_element(values, less);
  return dialect.widen(all({compare(field, Op::Ge, *min_value), compare(field, Op::Le, *max_value)}));
}

}  // namespace

PushdownPlan plan_pushdown(Condition condition, const Dialect& dialect,
                           const std::function<bool(const Field&)>& is_immutable) {
  if (condition.is_always_false()) return {.sent = condition, .widened = condition};
  std::vector<const Field*> non_initial;
  collect_non_initial_fields(condition, non_initial);
  std::vector<Condition> parts;
  if (condition.kind == Kind::All) {
    parts = std::move(condition.parts);
  } else {
    parts.push_back(std::move(condition));
  }
  std::ranges::stable_sort(parts, {}, &Condition::value_count);

  PushdownPlan pushdown;
  std::vector<Condition> sent;
  std::vector<Condition> widened;
  std::vector<Condition> local;
  std::size_t values = 0;
  const auto fits = [&](const Condition& part) {
    return values + part.value_count() <= dialect.max_values &&
           pushdown.sent_lines + render_lines(part, dialect.line_width).size() + reserved_bound_lines <=
               dialect.max_lines;
  };
  // The longest splittable list is kept separate even if it fits, so that it can be halved if SAP rejects it.
  const auto list = std::ranges::find_last_if(parts, [&](const Condition& part) {
    return part.kind == Kind::In && !part.negated && !dialect.real_amounts.affects(part) &&
           part.value_count() > std::min(safe_value_count, dialect.max_values) &&
           std::ranges::all_of(part.fields,
                               [&](const Field* f) { return dialect.can_name(*f) && is_immutable(*f); });
  });
  if (!list.empty()) {
    pushdown.list = std::move(list.front());
    parts.erase(list.begin());
  }
  for (auto& part : parts) {
    const RealAmounts& amounts = dialect.real_amounts;
    const bool is_scaled = amounts.affects(part);
    bool exact = !is_scaled && dialect.can_send(part);
    Condition wide;
    Condition for_sap;
    const auto try_candidate = [&](Condition candidate) {
      for_sap = add_null_tests(candidate, *dialect.table, non_initial);
      wide = std::move(candidate);
      return fits(for_sap);
    };
    if (!try_candidate(exact ? part : dialect.widen(amounts.convert_to_stored(part, true)))) {
      exact = false;
      const Condition stored = amounts.convert_to_stored(part, false);
      if (!is_scaled || !try_candidate(dialect.widen(stored))) try_candidate(widen_to_range(stored, dialect));
    }
    values += for_sap.value_count();
    pushdown.sent_lines += render_lines(for_sap, dialect.line_width).size();
    sent.push_back(std::move(for_sap));
    widened.push_back(std::move(wide));
    if (!exact) {
      reject_null_tests(part, *dialect.table);
      local.push_back(std::move(part));
    }
  }
  if (!pushdown.list.is_always_true())
    pushdown.slice_size = dialect.get_max_tuples_per_call(pushdown.list, pushdown.sent_lines);
  pushdown.sent = all(std::move(sent));
  pushdown.widened = all(std::move(widened));
  pushdown.local = build_range_trees(all(std::move(local)));
  return pushdown;
}

}  // namespace spile::filter
