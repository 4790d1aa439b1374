#include "sql/duck/expressions.hpp"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

namespace spile::sql {

std::optional<filter::Op> find_op(dd::ExpressionType type) {
  const auto* found = std::ranges::find(comparison_types, type);
  if (found == std::end(comparison_types)) return std::nullopt;
  return static_cast<filter::Op>(found - comparison_types);
}

std::optional<dd::Value> evaluate_constant(dd::ClientContext& context, const dd::Expression& expression) {
  dd::Value value;
  if (expression.IsFoldable() && dd::ExpressionExecutor::TryEvaluateScalar(context, expression, value))
    return value;
  return std::nullopt;
}

const Expressions* find_arguments(const dd::Expression& expression, std::string_view name) {
  if (expression.GetExpressionClass() != dd::ExpressionClass::BOUND_FUNCTION) return nullptr;
  const auto& call = expression.Cast<dd::BoundFunctionExpression>();
  return call.function.name == name ? &call.children : nullptr;
}

ExpressionPointer make_constant(dd::Value value) {
  return dd::make_uniq<dd::BoundConstantExpression>(std::move(value));
}

ExpressionPointer make_comparison(dd::ExpressionType type, ExpressionPointer left, dd::Value right) {
  return dd::make_uniq<dd::BoundComparisonExpression>(type, std::move(left), make_constant(std::move(right)));
}

ExpressionPointer make_operator(dd::ExpressionType type, ExpressionPointer operand) {
  auto result = dd::make_uniq<dd::BoundOperatorExpression>(type, dd::LogicalType::BOOLEAN);
  result->children.push_back(std::move(operand));
  return result;
}

ExpressionPointer make_conjunction(dd::ExpressionType type, Expressions parts) {
  if (parts.size() == 1) return std::move(parts.front());
  auto result = dd::make_uniq<dd::BoundConjunctionExpression>(type);
  result->children = std::move(parts);
  return result;
}

}  // namespace spile::sql
