#include "sql/duck/optimizer.hpp"

#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>

#include "common/text.hpp"
#include "sql/duck/join_checks.hpp"
#include "sql/duck/key_collector.hpp"
#include "sql/duck/literals.hpp"
#include "sql/duck/mask_checks.hpp"
#include "sql/duck/result_origins.hpp"
#include "sql/duck/semi_join.hpp"

namespace spile::sql {
namespace {

using Operator = dd::LogicalOperatorType;

struct OptimizerInfo final : dd::OptimizerExtensionInfo {
  OptimizerInfo(ScriptState& script_state, Planned& last_planned)
      : state(script_state), planned(last_planned) {}
  ScriptState& state;
  Planned& planned;
};

template <class Visit>
void for_each_operator(dd::LogicalOperator& op, const Visit& visit) {
  visit(op);
  for (Plan& child : op.children) for_each_operator(*child, visit);
}

/// DuckDB makes such a join of a long IN list.
bool is_list_test(dd::LogicalOperator& op) {
  return op.type == Operator::LOGICAL_COMPARISON_JOIN &&
         op.children[1]->type == Operator::LOGICAL_CHUNK_GET &&
         op.Cast<dd::LogicalComparisonJoin>().join_type == dd::JoinType::MARK;
}

void collect_columns(dd::LogicalOperator& op, ScanBindData& bind_data) {
  for (const dd::ColumnIndex& column : op.Cast<dd::LogicalGet>().GetColumnIds()) {
    if (!column.IsVirtualColumn() && !std::ranges::contains(bind_data.columns, column.GetPrimaryIndex()))
      bind_data.columns.push_back(column.GetPrimaryIndex());
  }
}

/// Whether the scan can evaluate the filters itself, to count the rows that they pass.
bool can_evaluate_filters(const ScanData& data) {
  bool can = true;
  for (const auto& filter : data.filters) {
    can = can && !filter->IsVolatile();
    dd::ExpressionIterator::VisitExpression<dd::BoundReferenceExpression>(*filter, [&](const auto& column) {
      can = can && std::ranges::contains(data.bind_data->columns, column.index);
    });
  }
  return can;
}

void push_limit(dd::LogicalOperator& op, std::int64_t rows) {
  if (op.type == Operator::LOGICAL_PROJECTION) return push_limit(*op.children[0], rows);
  if (op.type == Operator::LOGICAL_UNION && op.Cast<dd::LogicalSetOperation>().setop_all) {
    for (Plan& child : op.children) push_limit(*child, rows);
    return;
  }
  dd::LogicalOperator* below = op.type == Operator::LOGICAL_FILTER ? op.children[0].get() : &op;
  while (is_list_test(*below)) below = below->children[0].get();
  const ScanData* data = scan_data(*below);
  if (data != nullptr && (below == &op || !data->filters.empty()) && can_evaluate_filters(*data))
    data->bind_data->limit = rows;
}

void push_limit(dd::LogicalLimit& limit) {
  using enum dd::LimitNodeType;
  constexpr dd::idx_t max_limit = dd::idx_t{1} << 60;
  const auto skipped = limit.offset_val.Type();
  if (limit.limit_val.Type() != CONSTANT_VALUE || (skipped != UNSET && skipped != CONSTANT_VALUE)) return;
  const dd::idx_t rows =
      limit.limit_val.GetConstantValue() + (skipped == UNSET ? 0 : limit.offset_val.GetConstantValue());
  if (rows < max_limit) push_limit(*limit.children[0], static_cast<std::int64_t>(rows));
}

void describe_result(dd::LogicalOperator& root, Planned& planned) {
  for (const auto& traced : trace_result_columns(root))
    planned.origins.push_back(traced ? std::optional(*traced->column) : std::nullopt);
  planned.transform_origins = list_result_origins(root);
  bool only_columns = true;
  int limits = 0;
  dd::LogicalOperator* op = &root;
  for (; scan_data(*op) == nullptr; op = op->children[0].get()) {
    const Operator type = op->type;
    const bool limits_only = type == Operator::LOGICAL_LIMIT &&
                             op->Cast<dd::LogicalLimit>().offset_val.Type() == dd::LimitNodeType::UNSET;
    limits += limits_only ? 1 : 0;
    only_columns = only_columns && (type == Operator::LOGICAL_PROJECTION || limits_only);
    if (type != Operator::LOGICAL_PROJECTION && type != Operator::LOGICAL_FILTER &&
        type != Operator::LOGICAL_ORDER_BY && type != Operator::LOGICAL_LIMIT &&
        type != Operator::LOGICAL_TOP_N && !is_list_test(*op)) {
      return;
    }
  }
  const ScanData& data = *scan_data(*op);
  const ScanBindData& bind_data = *data.bind_data;
  planned.table = &bind_data.source.table();
  planned.is_plain_read =
      only_columns && data.filters.empty() && limits == (bind_data.limit ? 1 : 0) &&
      std::ranges::equal(planned.origins, bind_data.columns, [&](const auto& origin, std::size_t column) {
        return origin && origin->field == bind_data.source.columns()[column].field;
      });
}

void format_plan(dd::LogicalOperator& op, std::size_t depth, Planned& planned) {
  constexpr std::size_t max_detail_length = 160;
  std::string name = op.GetName();
  std::vector<std::string> details;
  if (const ScanData* data = scan_data(op)) {
    const auto number =
        std::ranges::find(planned.scan_bindings, data->bind_data) - planned.scan_bindings.begin() + 1;
    name = "Scan " + std::to_string(number);
    details.push_back(data->bind_data->source.system() + "." + data->bind_data->source.table().name);
  } else if (op.type != Operator::LOGICAL_PROJECTION) {
    for (const auto& [key, value] : op.ParamsToString()) {
      if (!key.starts_with("__") && !key.ends_with("Index") && !value.empty())
        details.push_back(replace_all(value, "\n", ", "));
    }
  }
  std::string detail = join(details, "; ");
  if (detail.size() > max_detail_length)
    detail = detail.substr(0, detail.rfind(' ', max_detail_length)) + " ...";
  const bool shown = op.type != Operator::LOGICAL_PROJECTION && op.type != Operator::LOGICAL_EXPLAIN;
  if (shown) planned.tree += std::string(2 * depth, ' ') + std::string(trim(name + "  " + detail)) + "\n";
  for (Plan& child : std::span(op.children).first(is_key_collector(op) ? 1 : op.children.size()))
    format_plan(*child, depth + (shown ? 1 : 0), planned);
}

/// Row estimates only decide which of two SAP tables sends keys to the other, so other queries make no
/// probes.
void run_before_optimizer(dd::OptimizerExtensionInput& input, Plan& plan) {
  int scans = 0;
  bool joins = false;
  bool has_masks = false;
  for_each_operator(*plan, [&](dd::LogicalOperator& op) {
    if (const ScanData* data = scan_data(op))
      has_masks = has_masks || !data->bind_data->source.settings().masks.rules.empty();
    scans += scan_data(op) != nullptr ? 1 : 0;
    joins = joins || op.type == Operator::LOGICAL_COMPARISON_JOIN ||
            op.type == Operator::LOGICAL_DELIM_JOIN || op.type == Operator::LOGICAL_CROSS_PRODUCT ||
            op.type == Operator::LOGICAL_ANY_JOIN;
  });
  ScriptState& state = static_cast<OptimizerInfo&>(*input.info).state;
  if (has_masks) check_masked_comparisons(input.context, state, *plan);
  convert_literals(input.context, state, *plan);
  state.needs_estimates = joins && scans > 1 && state.pushes_down();
}

void run_after_optimizer(dd::OptimizerExtensionInput& input, Plan& plan) {
  ScriptState& state = static_cast<OptimizerInfo&>(*input.info).state;
  Planned& planned = static_cast<OptimizerInfo&>(*input.info).planned;
  planned = {};
  for_each_operator(*plan, [&](dd::LogicalOperator& op) {
    if (const ScanData* data = scan_data(op))
      collect_columns(op, *planned.scan_bindings.emplace_back(data->bind_data));
  });
  if (!planned.scan_bindings.empty()) {
    for_each_operator(*plan, [&](dd::LogicalOperator& op) {
      if (op.type == Operator::LOGICAL_LIMIT && state.pushes_down()) push_limit(op.Cast<dd::LogicalLimit>());
    });
    describe_result(*plan, planned);
    add_join_checks(input.context, state, *plan);
    state.guard([&] { plan_semi_joins(input.context, input.optimizer.binder, state, plan); });
  }
  if (state.host.settings.explains || state.host.settings.analyzes) format_plan(*plan, 1, planned);
}

}  // namespace

void register_optimizer(dd::DBConfig& config, ScriptState& state, Planned& planned) {
  dd::OptimizerExtension::Register(config,
                                   {.optimize_function = run_after_optimizer,
                                    .pre_optimize_function = run_before_optimizer,
                                    .optimizer_info = dd::make_shared_ptr<OptimizerInfo>(state, planned)});
}

}  // namespace spile::sql
