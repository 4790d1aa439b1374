#include "sql/sap/estimate.hpp"

#include <fmt/format.h>

#include <set>

#include "common/text.hpp"
#include "scan/plan/explain.hpp"

namespace spile::sql {
namespace {

using filter::Condition;
using filter::Op;

constexpr std::size_t sample_rows = 200;
constexpr std::size_t max_probed_values = 100;
constexpr double unknown_rows = 50'000;
constexpr std::int64_t stride = 8;
constexpr int max_strides = 6;

/// Probes a run of numbers in growing strides, and assumes that it is as dense as the sample.
double extrapolate(Source& source, const Condition& condition, const Catalog::Rows& keys) {
  const scan::Plan& plan = source.key_plan();
  std::vector<Condition> within{condition};
  for (std::size_t part = 0; part < keys.front().size(); ++part) {
    const Field& field = *plan.key.parts[part].field;
    std::set<std::string> values;
    for (const auto& key : keys) values.insert(key[part]);
    if (values.size() == 1) {
      within.push_back(filter::compare(field, Op::Eq, *values.begin()));
      continue;
    }
    const std::string& first = *values.begin();
    const std::size_t width = first.size();
    const auto low = parse_integer(first);
    const auto high = parse_integer(*values.rbegin());
    if (!all_digits(first) || !high || !low || *high <= *low || values.rbegin()->size() != width ||
        width > 18)
      return unknown_rows * sample_rows / static_cast<double>(values.size());
    const std::int64_t span = *high - *low + 1;
    // Rows in no order are spread over the whole table, and tell nothing of its density.
    if (!plan.sorted && std::cmp_greater(span, stride * sample_rows))
      return unknown_rows * static_cast<double>(plan.key.split_parts);
    std::int64_t reach = 1;
    for (int step = 0; step < max_strides; ++step, reach *= stride) {
      const Int128 from = *low + Int128{span} * reach * stride;
      if (from + span >= power_of_ten(static_cast<int>(width))) break;
      std::vector<Condition> window = within;
      window.push_back(filter::compare(field, Op::Ge, fmt::format("{:0{}}", from, width)));
      window.push_back(filter::compare(field, Op::Le, fmt::format("{:0{}}", from + span, width)));
      if (source.sample(filter::all(std::move(window)), 1).empty()) break;
    }
    // The run ends somewhere in the last stride, and each fixed field before it has further values.
    return sample_rows * static_cast<double>(reach) * 3 * (part == 0 ? 1 : 4);
  }
  return unknown_rows;
}

}  // namespace

Estimate estimate_rows(Source& source, const Condition& condition) {
  if (condition.is_always_false()) return {.is_small = true};
  std::vector<Condition> indexed;
  double share = 1;
  for (const Condition& part : condition.conjuncts()) {
    const bool is_list = part.kind == Condition::Kind::In && !part.negated;
    const bool served = scan::is_served_by_index(part, source.indexes());
    if (served && is_list && part.value_count() > max_probed_values)
      return {.rows = 4 * static_cast<double>(part.tuple_count())};
    if (served && part.value_count() <= max_probed_values) {
      indexed.push_back(part);
    } else {
      share *= is_list ? 0.05 : 0.25;
    }
  }
  const Condition probed = filter::all(std::move(indexed));
  const Catalog::Rows keys = source.sample(probed, sample_rows);
  if (keys.size() < sample_rows) return {.rows = static_cast<double>(keys.size()) * share, .is_small = true};
  return {.rows = extrapolate(source, probed, keys) * share};
}

}  // namespace spile::sql
