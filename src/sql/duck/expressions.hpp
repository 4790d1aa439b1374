#pragma once

#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>

#include "filter/condition.hpp"
#include "sql/duck/duck.hpp"

/// Builds and inspects DuckDB's bound expressions.
namespace spile::sql {

using ExpressionPointer = dd::unique_ptr<dd::Expression>;
using Expressions = dd::vector<ExpressionPointer>;

/// Indexed by filter::Op.
inline constexpr dd::ExpressionType comparison_types[] = {
    dd::ExpressionType::COMPARE_EQUAL,       dd::ExpressionType::COMPARE_NOTEQUAL,
    dd::ExpressionType::COMPARE_LESSTHAN,    dd::ExpressionType::COMPARE_LESSTHANOREQUALTO,
    dd::ExpressionType::COMPARE_GREATERTHAN, dd::ExpressionType::COMPARE_GREATERTHANOREQUALTO};

std::optional<filter::Op> find_op(dd::ExpressionType type);

/// Nothing unless `expression` is constant and can be evaluated.
std::optional<dd::Value> evaluate_constant(dd::ClientContext& context, const dd::Expression& expression);

/// The arguments, if `expression` calls the function `name`; else null.
const Expressions* find_arguments(const dd::Expression& expression, std::string_view name);

ExpressionPointer make_constant(dd::Value value);
ExpressionPointer make_comparison(dd::ExpressionType type, ExpressionPointer left, dd::Value right);
/// NOT, IS NULL or IS NOT NULL.
ExpressionPointer make_operator(dd::ExpressionType type, ExpressionPointer operand);
/// Of at least one part.
ExpressionPointer make_conjunction(dd::ExpressionType type, Expressions parts);

}  // namespace spile::sql
