#include "filter/amounts.hpp"

#include <algorithm>

#include "common/decimal.hpp"
#include "filter/literal.hpp"

namespace spile::filter {
namespace {

using Kind = Condition::Kind;

Decimal scale_to_stored(const Field& field, const std::string& real_amount, int currency_decimals) {
  Decimal amount = parse_decimal(real_amount).value();
  amount.exponent += currency_decimals - field.decimals;
  return amount;
}

Condition convert_bound(const RealAmounts& amounts, const Condition& bound, bool names_currencies) {
  const Field& field = *bound.fields[0];
  const Field* currency = names_currencies ? amounts.currency_fields.at(&field) : nullptr;
  const auto is_wider = [&](const Decimal& a, const Decimal& b) {
    return bound.op == Op::Gt || bound.op == Op::Ge ? a < b : a > b;
  };
  const auto compare_with = [&](const Decimal& limit) {
    return compare(field, bound.op, format_amount(field, limit));
  };
  Decimal common_limit = scale_to_stored(field, bound.values[0], RealAmounts::default_decimals);
  std::vector<Condition> alternatives(1);
  std::vector<Condition> restrictions(1);
  for (const auto& [decimals, keys] : amounts.currencies) {
    const Decimal limit = scale_to_stored(field, bound.values[0], decimals);
    if (currency == nullptr) {
      if (is_wider(limit, common_limit)) common_limit = limit;
    } else if (is_wider(limit, common_limit)) {
      alternatives.push_back(all({in({currency}, keys), compare_with(limit)}));
    } else {
      restrictions.push_back(any({negate(in({currency}, keys)), compare_with(limit)}));
    }
  }
  alternatives.front() = compare_with(common_limit);
  restrictions.front() = any(std::move(alternatives));
  return all(std::move(restrictions));
}

Condition convert_list(const RealAmounts& amounts, const Condition& list) {
  const Field& field = *list.fields[0];
  std::vector<std::string> values;
  for (const std::string& value : list.values) {
    values.push_back(format_amount(field, scale_to_stored(field, value, RealAmounts::default_decimals)));
    for (const auto& [decimals, keys] : amounts.currencies)
      values.push_back(format_amount(field, scale_to_stored(field, value, decimals)));
  }
  return in({&field}, std::move(values));
}

}  // namespace

bool RealAmounts::affects(const Condition& condition) const {
  if (currency_fields.empty() || condition.kind == Kind::Null) return false;
  const auto is_real = [&](const Field* field) { return currency_fields.contains(field); };
  if (std::ranges::none_of(condition.fields, is_real))
    return std::ranges::any_of(condition.parts, [&](const Condition& part) { return affects(part); });
  // Zero is the same at every scale.
  const auto is_zero = [](const std::string& value) { return value.find_first_not_of("0.") == value.npos; };
  return condition.fields.size() > 1 || !std::ranges::all_of(condition.values, is_zero);
}

Condition RealAmounts::convert_to_stored(const Condition& condition, bool names_currencies) const {
  if (!affects(condition)) return condition;
  if (condition.kind == Kind::Compare) return convert_bound(*this, condition, names_currencies);
  if (condition.kind == Kind::In && !condition.negated && condition.fields.size() == 1)
    return convert_list(*this, condition);
  std::vector<Condition> parts;
  parts.reserve(condition.parts.size());
  for (const Condition& part : condition.parts) parts.push_back(convert_to_stored(part, names_currencies));
  return condition.kind == Kind::Any ? any(std::move(parts)) : all(std::move(parts));
}

}  // namespace spile::filter
