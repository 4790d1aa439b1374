#include "sql/duck/key_paths.hpp"

#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_window_expression.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>

#include "sql/duck/key_collector.hpp"

namespace spile::sql {
namespace {

using dd::ColumnBinding;
using Operator = dd::LogicalOperatorType;

std::optional<ColumnBinding> find_binding(const dd::Expression& expression) {
  if (expression.GetExpressionClass() != dd::ExpressionClass::BOUND_COLUMN_REF) return std::nullopt;
  return expression.Cast<dd::BoundColumnRefExpression>().binding;
}

bool names(const dd::vector<dd::unique_ptr<dd::Expression>>& expressions, ColumnBinding column) {
  return std::ranges::any_of(expressions, [&](const auto& each) { return find_binding(*each) == column; });
}

/// Traces a key from a join down to the scans, through the operators that process each key value
/// independently.
class KeyTracer {
 public:
  struct Path {
    bool is_cast = false;
    bool through_outer_join = false;
  };

  explicit KeyTracer(dd::LogicalType seen) : seen_(std::move(seen)) {}

  void follow(Plan& input, const dd::Expression& expression, Path path) {
    if (const auto column = find_binding(expression)) return follow(input, *column, path);
    if (path.is_cast || expression.GetExpressionClass() != dd::ExpressionClass::BOUND_CAST) return;
    path.is_cast = true;
    follow(input, *expression.Cast<dd::BoundCastExpression>().child, path);
  }

  std::vector<KeyOrigin> found;

 private:
  void follow(Plan& plan, ColumnBinding column, Path path) {
    dd::LogicalOperator& op = *plan;
    if (!std::ranges::contains(op.GetColumnBindings(), column)) return;
    if (is_key_collector(op)) return follow(op.children[0], column, path);
    switch (op.type) {
      case Operator::LOGICAL_GET:
        return add_scan_origin(plan, column, path);
      case Operator::LOGICAL_PROJECTION:
        return follow(op.children[0], *op.expressions[column.column_index], path);
      case Operator::LOGICAL_FILTER:
      case Operator::LOGICAL_ORDER_BY:
      case Operator::LOGICAL_UNNEST:
        return follow(op.children[0], column, path);
      case Operator::LOGICAL_MATERIALIZED_CTE:
        return follow(op.children[1], column, path);
      case Operator::LOGICAL_DISTINCT:
        if (names(op.Cast<dd::LogicalDistinct>().distinct_targets, column))
          follow(op.children[0], column, path);
        return;
      case Operator::LOGICAL_WINDOW:
        for (const auto& window : op.expressions) {
          if (!names(window->Cast<dd::BoundWindowExpression>().partitions, column)) return;
        }
        return follow(op.children[0], column, path);
      case Operator::LOGICAL_AGGREGATE_AND_GROUP_BY: {
        auto& aggregate = op.Cast<dd::LogicalAggregate>();
        const bool in_every_set = std::ranges::all_of(
            aggregate.grouping_sets, [&](const auto& set) { return set.contains(column.column_index); });
        if (column.table_index != aggregate.group_index || !in_every_set) return;
        return follow(op.children[0], *aggregate.groups[column.column_index], path);
      }
      case Operator::LOGICAL_UNION:
      case Operator::LOGICAL_EXCEPT:
      case Operator::LOGICAL_INTERSECT:
        for (Plan& child : op.children) follow(child, child->GetColumnBindings()[column.column_index], path);
        return;
      case Operator::LOGICAL_CROSS_PRODUCT:
        for (Plan& child : op.children) follow(child, column, path);
        return;
      case Operator::LOGICAL_DELIM_JOIN:
        return through_join(op, op.Cast<dd::LogicalComparisonJoin>().delim_flipped ? 1 : 0, column, path);
      case Operator::LOGICAL_COMPARISON_JOIN:
        for (const std::size_t side : {0, 1}) through_join(op, side, column, path);
        return;
      default:
        return;
    }
  }

  void through_join(dd::LogicalOperator& op, std::size_t side, ColumnBinding column, Path path) {
    using enum dd::JoinType;
    auto& join = op.Cast<dd::LogicalComparisonJoin>();
    const dd::JoinType type = join.join_type;
    if (!std::ranges::contains(op.children[side]->GetColumnBindings(), column)) return;
    // In a scalar subquery, a second row is an error that filtering must not hide.
    if (type == SINGLE && side == 1) return;
    const bool may_be_padded = type == OUTER || type == (side == 0 ? RIGHT : LEFT);
    follow(op.children[side], column, {path.is_cast, path.through_outer_join || may_be_padded});
    if (may_be_padded || type == MARK || op.type == Operator::LOGICAL_DELIM_JOIN) return;
    // The matching rows of the other side have the same value.
    for (const dd::JoinCondition& condition : join.conditions) {
      const auto equal_column = find_binding(side == 0 ? *condition.right : *condition.left);
      if (condition.comparison == dd::ExpressionType::COMPARE_EQUAL && equal_column &&
          find_binding(side == 0 ? *condition.left : *condition.right) == column) {
        follow(op.children[1 - side], *equal_column, path);
      }
    }
  }

  void add_scan_origin(Plan& plan, ColumnBinding column, Path path) {
    const ScanData* data = scan_data(*plan);
    if (data == nullptr) return;
    const auto index = plan->Cast<dd::LogicalGet>().GetColumnIds()[column.column_index].GetPrimaryIndex();
    const auto term = Term::of(data->bind_data->source, index, seen_);
    if (term && term->operand.is_listable()) found.push_back({&plan, *term, path.through_outer_join});
  }

  dd::LogicalType seen_;
};

}  // namespace

std::vector<KeyOrigin> find_key_origins(Plan& input, const dd::Expression& key) {
  KeyTracer tracer(key.return_type);
  tracer.follow(input, key, {});
  return std::move(tracer.found);
}

}  // namespace spile::sql
