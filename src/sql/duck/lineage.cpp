#include "sql/duck/lineage.hpp"

#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_cte.hpp>
#include <duckdb/planner/operator/logical_cteref.hpp>

#include "sql/duck/table_scan.hpp"

namespace spile::sql {
namespace {

using enum dd::LogicalOperatorType;

Origin merge_origins(const Origin& left, const Origin& right) {
  Origin merged = left.field != nullptr ? left : right;
  merged.depends_on_sap = left.depends_on_sap || right.depends_on_sap;
  merged.is_merged = left.is_merged || right.is_merged || left.field != right.field;
  const bool has_equal_masks = left.column != nullptr && right.column != nullptr &&
                               describe_mask(*left.column) == describe_mask(*right.column);
  merged.column = has_equal_masks ? left.column : nullptr;
  merged.is_reformatted = left.is_reformatted || right.is_reformatted;
  return merged;
}

/// Whether the result is always the value of one of the arguments.
bool selects_an_argument(const dd::Expression& expression) {
  if (expression.GetExpressionType() == dd::ExpressionType::OPERATOR_COALESCE) return true;
  if (expression.GetExpressionClass() != dd::ExpressionClass::BOUND_AGGREGATE) return false;
  constexpr std::string_view names[] = {"min", "max", "first", "last", "any_value"};
  const auto& aggregate = expression.Cast<dd::BoundAggregateExpression>();
  return std::ranges::contains(names, aggregate.function.name) && !aggregate.filter && !aggregate.order_bys &&
         aggregate.children.size() == 1;
}

/// Whether the result is the first argument, trimmed or in another letter case.
bool reformats_first_argument(const dd::Expression& expression) {
  constexpr std::string_view names[] = {"trim", "ltrim", "rtrim", "lower", "upper"};
  return expression.GetExpressionClass() == dd::ExpressionClass::BOUND_FUNCTION &&
         std::ranges::contains(names, expression.Cast<dd::BoundFunctionExpression>().function.name);
}

}  // namespace

std::string describe_mask(const decode::Column& column) {
  if (!column.mask) return "";
  const std::string method(mask_method_names[std::to_underlying(column.mask->get_method())]);
  return column.mask->get_key_id().empty() ? method : method + " " + column.mask->get_key_id();
}

Origin Lineage::find_origin(const dd::Expression& expression) const {
  if (expression.GetExpressionClass() == dd::ExpressionClass::BOUND_COLUMN_REF) {
    const auto found = columns_.find(expression.Cast<dd::BoundColumnRefExpression>().binding);
    return found == columns_.end() ? Origin{} : found->second;
  }
  Origin first;
  std::optional<Origin> merged;
  dd::ExpressionIterator::EnumerateChildren(expression, [&](const dd::Expression& child) {
    const Origin origin = find_origin(child);
    if (!merged) first = origin;
    merged = merged ? merge_origins(*merged, origin) : origin;
  });
  if (!merged) return {};
  if (selects_an_argument(expression)) return *merged;
  const bool is_cast = expression.GetExpressionClass() == dd::ExpressionClass::BOUND_CAST;
  return {.depends_on_sap = merged->depends_on_sap,
          .column = is_cast || reformats_first_argument(expression) ? first.column : nullptr,
          .is_reformatted = first.is_reformatted || !is_cast};
}

std::optional<Origin> Lineage::find_text_origin(const dd::Expression& expression) const {
  using enum FieldKind;
  if (expression.return_type.id() != dd::LogicalTypeId::VARCHAR) return std::nullopt;
  const Origin origin = find_origin(expression);
  const FieldKind kind = origin.field != nullptr ? origin.field->kind : Unknown;
  return kind == Char || kind == Numc || kind == Date || kind == Time ? std::optional(origin) : std::nullopt;
}

Lineage::Origins Lineage::find_origins(const dd::vector<dd::unique_ptr<dd::Expression>>& expressions) const {
  Origins origins;
  origins.reserve(expressions.size());
  for (const auto& expression : expressions) origins.push_back(find_origin(*expression));
  return origins;
}

Lineage::Origins Lineage::find_output_origins(dd::LogicalOperator& op) const {
  Origins origins;
  for (const dd::ColumnBinding binding : op.GetColumnBindings()) {
    const auto found = columns_.find(binding);
    origins.push_back(found == columns_.end() ? Origin{} : found->second);
  }
  return origins;
}

void Lineage::record(dd::idx_t table_index, const Origins& origins) {
  for (std::size_t i = 0; i < origins.size(); ++i) columns_[{table_index, i}] = origins[i];
}

void Lineage::record_outputs(dd::LogicalOperator& op) {
  if (const ScanData* data = scan_data(op)) {
    const Source& source = data->bind_data->source;
    const auto& get = op.Cast<dd::LogicalGet>();
    Origins origins;
    for (const dd::ColumnIndex& column : get.GetColumnIds()) {
      const decode::Column* read =
          column.IsVirtualColumn() ? nullptr : &source.columns()[column.GetPrimaryIndex()];
      const Field* field = read != nullptr && !read->mask ? read->field : nullptr;
      origins.push_back({.depends_on_sap = true, .source = &source, .field = field, .column = read});
    }
    return record(get.table_index, origins);
  }
  switch (op.type) {
    case LOGICAL_PROJECTION:
    case LOGICAL_WINDOW:
    case LOGICAL_UNNEST:
      return record(op.GetTableIndex().front(), find_origins(op.expressions));
    case LOGICAL_AGGREGATE_AND_GROUP_BY: {
      const auto& aggregate = op.Cast<dd::LogicalAggregate>();
      record(aggregate.group_index, find_origins(aggregate.groups));
      return record(aggregate.aggregate_index, find_origins(op.expressions));
    }
    case LOGICAL_UNION:
    case LOGICAL_EXCEPT:
    case LOGICAL_INTERSECT:
    case LOGICAL_RECURSIVE_CTE: {
      Origins merged = find_output_origins(*op.children[0]);
      for (const auto& child : std::span(op.children).subspan(1)) {
        const Origins origins = find_output_origins(*child);
        for (std::size_t i = 0; i < std::min(merged.size(), origins.size()); ++i)
          merged[i] = merge_origins(merged[i], origins[i]);
      }
      return record(op.GetTableIndex().front(), merged);
    }
    case LOGICAL_CHUNK_GET:
      // DuckDB makes this of a long IN list, whose literals are stored values by now.
      return record(op.GetTableIndex().front(), {{.depends_on_sap = true}});
    case LOGICAL_CTE_REF:
      return record(op.GetTableIndex().front(), ctes_[op.Cast<dd::LogicalCTERef>().cte_index]);
    case LOGICAL_DELIM_GET:
      if (!correlated_columns_.empty()) record(op.GetTableIndex().front(), correlated_columns_.back());
      return;
    default:
      return;
  }
}

void Lineage::trace(dd::LogicalOperator& op, const std::function<void(dd::LogicalOperator&)>& visit) {
  const bool is_delim_join = op.type == LOGICAL_DELIM_JOIN;
  const bool is_flipped = is_delim_join && op.Cast<dd::LogicalComparisonJoin>().delim_flipped;
  for (std::size_t i = 0; i < op.children.size(); ++i) {
    trace(*op.children[is_flipped ? 1 - i : i], visit);
    if (i > 0) continue;
    if (is_delim_join) {
      correlated_columns_.push_back(
          find_origins(op.Cast<dd::LogicalComparisonJoin>().duplicate_eliminated_columns));
    } else if (op.type == LOGICAL_MATERIALIZED_CTE || op.type == LOGICAL_RECURSIVE_CTE) {
      ctes_[op.Cast<dd::LogicalCTE>().table_index] = find_output_origins(*op.children[0]);
    }
  }
  if (is_delim_join) correlated_columns_.pop_back();
  visit(op);
  record_outputs(op);
}

}  // namespace spile::sql
