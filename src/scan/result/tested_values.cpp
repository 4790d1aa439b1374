#include "scan/result/tested_values.hpp"

#include <algorithm>

#include "filter/literal.hpp"

namespace spile::scan {

TestedValues::TestedValues(const ScanContext& context, const Currencies& currencies, const Rowset& rowset,
                           const filter::Condition& key_list, const filter::Condition& condition)
    : context_(context), rowset_(rowset) {
  std::vector<const Field*> fields;
  key_list.collect_fields(fields);
  condition.collect_fields(fields);
  const bool compares_real_amounts = context.plan.key.dialect.real_amounts.affects(condition);
  for (const Field* field : fields) {
    Column& column = columns_.emplace_back(field);
    if (compares_real_amounts && currencies.covers(*field))
      column.currency_decimals = currencies.get_decimals(context, *field, rowset, rowset.rows);
  }
}

std::optional<std::string> TestedValues::load_row(std::size_t position) {
  std::optional<std::string> problem;
  for (auto& [field, currency_decimals, value] : columns_) {
    value = rowset_.stored(context_, *field, rowset_.rows[position]);
    auto amount = currency_decimals.empty() ? std::nullopt : parse_decimal(value);
    if (!amount || amount->digits == 0) continue;
    if (currency_decimals[position] == Currencies::unknown_decimals) {
      problem =
          "the condition compares " + field->name + ", and the row that holds its currency does not exist";
    } else {
      amount->exponent += field->decimals - currency_decimals[position];
      value = filter::format_amount(*field, *amount);
    }
  }
  return problem;
}

const std::string& TestedValues::get(const Field& field) const {
  return std::ranges::find(columns_, &field, &Column::field)->value;
}

}  // namespace spile::scan
