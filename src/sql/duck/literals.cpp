#include "sql/duck/literals.hpp"

#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_parameter_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>

#include "common/text.hpp"
#include "filter/literal.hpp"
#include "filter/validity.hpp"
#include "sql/duck/expressions.hpp"
#include "sql/duck/is_initial.hpp"
#include "sql/duck/lineage.hpp"

namespace spile::sql {
namespace {

using filter::Condition;
using Class = dd::ExpressionClass;
using Id = dd::LogicalTypeId;
using ExpressionType = dd::ExpressionType;

/// A condition of bounds on one text column.
ExpressionPointer make_range_test(const dd::Expression& column, const Condition& condition) {
  if (condition.kind == Condition::Kind::Compare)
    return make_comparison(comparison_types[static_cast<int>(condition.op)], column.Copy(),
                           condition.values[0]);
  Expressions parts;
  for (const Condition& part : condition.parts) parts.push_back(make_range_test(column, part));
  const bool is_and = condition.kind == Condition::Kind::All;
  return make_conjunction(is_and ? ExpressionType::CONJUNCTION_AND : ExpressionType::CONJUNCTION_OR,
                          std::move(parts));
}

/// `column` compared with a number that it cannot hold, and that rounds to `rounded`.
ExpressionPointer make_exact_comparison(ExpressionType type, const dd::Expression& column,
                                        const dd::Value& rounded, bool is_rounded_up) {
  using enum dd::ExpressionType;
  if (type == COMPARE_GREATERTHAN || type == COMPARE_GREATERTHANOREQUALTO)
    return make_comparison(is_rounded_up ? COMPARE_GREATERTHANOREQUALTO : COMPARE_GREATERTHAN, column.Copy(),
                           rounded);
  if (type == COMPARE_LESSTHAN || type == COMPARE_LESSTHANOREQUALTO)
    return make_comparison(is_rounded_up ? COMPARE_LESSTHAN : COMPARE_LESSTHANOREQUALTO, column.Copy(),
                           rounded);
  if (type != COMPARE_EQUAL && type != COMPARE_NOTEQUAL)
    return make_constant(dd::Value::BOOLEAN(type == COMPARE_DISTINCT_FROM));
  // NULL for a NULL, and otherwise constant.
  return dd::make_uniq<dd::BoundComparisonExpression>(
      type == COMPARE_EQUAL ? COMPARE_NOTEQUAL : COMPARE_EQUAL, column.Copy(), column.Copy());
}

class LiteralRewriter {
 public:
  LiteralRewriter(dd::ClientContext& context, ScriptState& state) : context_(context), state_(state) {}

  void rewrite_plan(dd::LogicalOperator& plan) {
    lineage_.trace(plan, [&](dd::LogicalOperator& op) {
      dd::LogicalOperatorVisitor::EnumerateExpressions(op, [&](ExpressionPointer* each) { rewrite(*each); });
    });
  }

 private:
  filter::LiteralConverter& get_converter(const Origin& origin) {
    return state_.converters[state_.converters.find_or_add(*origin.source, *origin.field, !origin.is_merged)]
        .converter;
  }

  std::optional<std::string> evaluate_text(const dd::Expression& expression) const {
    if (expression.return_type.id() != Id::VARCHAR) return std::nullopt;
    const auto value = evaluate_constant(context_, expression);
    return value && !value->IsNull() ? std::optional(dd::StringValue::Get(*value)) : std::nullopt;
  }

  /// The values that `value` stands for in `column`. What the field cannot hold stays, and equals nothing.
  std::vector<dd::Value> get_equal_values(const dd::Expression& column, const dd::Value& value) {
    if (value.IsNull()) return {value};
    if (const Expressions* columns = find_arguments(column, "row")) return get_equal_rows(*columns, value);
    const auto origin = lineage_.find_text_origin(column);
    if (!origin || value.type().id() != Id::VARCHAR) return {value};
    const auto stored = get_converter(*origin).get_stored_values(dd::StringValue::Get(value));
    if (!stored) return {value};
    std::vector<dd::Value> values(stored->begin(), stored->end());
    if (origin->is_merged && !std::ranges::contains(*stored, dd::StringValue::Get(value)))
      values.push_back(value);
    return values;
  }

  std::vector<dd::Value> get_equal_rows(const Expressions& columns, const dd::Value& row) {
    std::vector<dd::vector<dd::Value>> tuples(1);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const auto values = get_equal_values(*columns[i], dd::StructValue::GetChildren(row)[i]);
      for (const auto& prefix : std::exchange(tuples, {})) {
        for (const dd::Value& value : values) tuples.emplace_back(prefix).push_back(value);
      }
    }
    std::vector<dd::Value> rows;
    rows.reserve(tuples.size());
    for (auto& tuple : tuples) rows.push_back(dd::Value::STRUCT(row.type(), std::move(tuple)));
    return rows;
  }

  bool holds_text(const dd::Expression& column) const {
    return lineage_.find_text_origin(column) || find_arguments(column, "row") != nullptr;
  }

  dd::vector<dd::Value> get_equal_values(const dd::Expression& column, std::span<const dd::Value> values) {
    if (const auto origin = lineage_.find_text_origin(column)) {
      std::vector<std::string> texts;
      for (const dd::Value& value : values) {
        if (!value.IsNull() && value.type().id() == Id::VARCHAR) texts.push_back(dd::StringValue::Get(value));
      }
      get_converter(*origin).prefetch(texts);
    }
    dd::vector<dd::Value> all_values;
    for (const dd::Value& value : values) all_values.append_range(get_equal_values(column, value));
    return all_values;
  }

  /// Takes '20260301' or '091615' for a DATE or TIME column. True if it is the initial date, and stays.
  bool convert_temporal_literal(const dd::Expression& column, ExpressionPointer& literal) const {
    const Id type = column.return_type.id();
    if ((type != Id::DATE && type != Id::TIME) || literal->GetExpressionClass() != Class::BOUND_CAST)
      return false;
    const Field* field = lineage_.find_origin(column).field;
    const auto text = evaluate_text(*literal->Cast<dd::BoundCastExpression>().child);
    if (field == nullptr || !text) return false;
    const auto digits = filter::to_stored_value(*field, *text);
    if (!digits) return false;
    if (type == Id::DATE && (digits->empty() || *digits == filter::get_initial_value(*field))) return true;
    const auto number = static_cast<int>(parse_integer(*digits).value_or(0));
    const int high = number / 10000, middle = number / 100 % 100, low = number % 100;
    if (filter::is_valid_value(*field, *digits)) {
      literal = make_constant(type == Id::DATE ? dd::Value::DATE(high, middle, low)
                                               : dd::Value::TIME(high, middle, low, 0));
    } else if (*digits == "240000") {
      literal = make_constant(dd::Value::TIME(23, 59, 59, 999'999));
    }
    return false;
  }

  /// DuckDB casts text to the type of the number that it is compared with. If that rounds it, this returns
  /// the rounded value and whether it is the larger one.
  std::optional<std::pair<dd::Value, bool>> find_rounding(const dd::Expression& column,
                                                          const dd::Expression& literal) const {
    const dd::LogicalType& type = column.return_type;
    if ((type.id() != Id::DECIMAL && !type.IsIntegral()) ||
        literal.GetExpressionClass() != Class::BOUND_CAST || !lineage_.find_origin(column).depends_on_sap)
      return std::nullopt;
    const auto text = evaluate_text(*literal.Cast<dd::BoundCastExpression>().child);
    const auto rounded = text ? evaluate_constant(context_, literal) : std::nullopt;
    const auto wide_type = dd::LogicalType::DECIMAL(38, 18);
    dd::Value exact, widened;
    std::string ignored;
    if (!rounded || rounded->IsNull() || !dd::Value(*text).DefaultTryCastAs(wide_type, exact, &ignored) ||
        !rounded->DefaultTryCastAs(wide_type, widened, &ignored) || exact == widened)
      return std::nullopt;
    return std::pair(*rounded, widened > exact);
  }

  void rewrite_comparison(ExpressionPointer& expression) {
    auto& comparison = expression->Cast<dd::BoundComparisonExpression>();
    if (comparison.left->IsFoldable() == comparison.right->IsFoldable()) return;
    const bool is_flipped = comparison.left->IsFoldable();
    const dd::Expression& column = is_flipped ? *comparison.right : *comparison.left;
    ExpressionPointer& literal = is_flipped ? comparison.left : comparison.right;
    const ExpressionType type = is_flipped ? dd::FlipComparisonExpression(comparison.GetExpressionType())
                                           : comparison.GetExpressionType();
    const bool is_equal =
        type == ExpressionType::COMPARE_EQUAL || type == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
    const bool is_unequal =
        type == ExpressionType::COMPARE_NOTEQUAL || type == ExpressionType::COMPARE_DISTINCT_FROM;

    if (const auto rounding = find_rounding(column, *literal)) {
      expression = make_exact_comparison(type, column, rounding->first, rounding->second);
    } else if (convert_temporal_literal(column, literal)) {
      if (is_equal || type == ExpressionType::COMPARE_LESSTHANOREQUALTO) {
        expression = make_operator(ExpressionType::OPERATOR_IS_NULL, column.Copy());
      } else if (is_unequal || type == ExpressionType::COMPARE_GREATERTHAN) {
        expression = make_operator(ExpressionType::OPERATOR_IS_NOT_NULL, column.Copy());
      }
    } else if (is_equal || is_unequal) {
      const auto value = holds_text(column) ? evaluate_constant(context_, *literal) : std::nullopt;
      if (!value) return;
      Expressions parts;
      for (dd::Value& equal : get_equal_values(column, *value))
        parts.push_back(make_comparison(type, column.Copy(), std::move(equal)));
      expression = make_conjunction(
          is_equal ? ExpressionType::CONJUNCTION_OR : ExpressionType::CONJUNCTION_AND, std::move(parts));
    } else if (const auto origin = lineage_.find_text_origin(column)) {
      const auto text = evaluate_text(*literal);
      if (!text) return;
      const auto range = get_converter(*origin).convert_comparison(find_op(type).value(), *text);
      if (range) expression = make_range_test(column, *range);
    }
  }

  void rewrite_between(ExpressionPointer& expression) {
    auto& range = expression->Cast<dd::BoundBetweenExpression>();
    if (lineage_.find_origin(*range.input).field == nullptr && !find_rounding(*range.input, *range.lower) &&
        !find_rounding(*range.input, *range.upper))
      return;
    Expressions bounds;
    bounds.push_back(dd::make_uniq<dd::BoundComparisonExpression>(
        range.LowerComparisonType(), range.input->Copy(), std::move(range.lower)));
    bounds.push_back(dd::make_uniq<dd::BoundComparisonExpression>(
        range.UpperComparisonType(), std::move(range.input), std::move(range.upper)));
    for (ExpressionPointer& bound : bounds) rewrite_comparison(bound);
    expression = make_conjunction(ExpressionType::CONJUNCTION_AND, std::move(bounds));
  }

  void rewrite_in_list(ExpressionPointer& expression) {
    Expressions& operands = expression->Cast<dd::BoundOperatorExpression>().children;
    Expressions items(std::make_move_iterator(operands.begin() + 1), std::make_move_iterator(operands.end()));
    operands.resize(1);
    const bool has_text = holds_text(*operands[0]);
    std::vector<dd::Value> values;
    for (ExpressionPointer& item : items) {
      if (find_rounding(*operands[0], *item)) continue;
      convert_temporal_literal(*operands[0], item);
      if (auto value = has_text ? evaluate_constant(context_, *item) : std::nullopt) {
        values.push_back(std::move(*value));
      } else {
        operands.push_back(std::move(item));
      }
    }
    for (dd::Value& value : get_equal_values(*operands[0], values))
      operands.push_back(make_constant(std::move(value)));
    if (operands.size() > 1) return;
    const bool is_negated = expression->GetExpressionType() == ExpressionType::COMPARE_NOT_IN;
    expression =
        make_exact_comparison(is_negated ? ExpressionType::COMPARE_NOTEQUAL : ExpressionType::COMPARE_EQUAL,
                              *operands[0], dd::Value(), false);
  }

  void rewrite_call(ExpressionPointer& expression) {
    auto& call = expression->Cast<dd::BoundFunctionExpression>();
    const std::string& name = call.function.name;
    Expressions& arguments = call.children;
    if (name == is_initial_operator) {
      const bool negated = evaluate_constant(context_, *arguments[1]) == dd::Value::BOOLEAN(false);
      const Field* field = lineage_.find_origin(*arguments[0]).field;
      ExpressionPointer test = make_initial_test(std::move(arguments[0]), field);
      expression = negated ? make_operator(ExpressionType::OPERATOR_NOT, std::move(test)) : std::move(test);
    } else if (name == "~~" || name == "!~~") {
      const auto origin = lineage_.find_text_origin(*arguments[0]);
      const auto text = origin ? evaluate_text(*arguments[1]) : std::nullopt;
      if (!text) return;
      const std::string pattern(unpad<char>(*text));
      if (!origin->is_merged) get_converter(*origin).check_wildcards(replace_all(pattern, "\\", "\\\\"), '*');
      if (pattern != *text) rebind_call(expression, pattern);
    } else if ((name == "contains" || name == "list_contains") &&
               arguments[0]->return_type.id() == Id::LIST) {
      const auto list = holds_text(*arguments[1]) ? evaluate_constant(context_, *arguments[0]) : std::nullopt;
      if (!list || list->IsNull()) return;
      arguments[0] =
          make_constant(dd::Value::LIST(dd::ListType::GetChildType(list->type()),
                                        get_equal_values(*arguments[1], dd::ListValue::GetChildren(*list))));
    }
  }

  /// LIKE compiles its pattern when it is bound.
  void rebind_call(ExpressionPointer& expression, const std::string& pattern) const {
    auto& call = expression->Cast<dd::BoundFunctionExpression>();
    call.children[1] = make_constant(pattern);
    expression =
        dd::FunctionBinder(context_).BindScalarFunction(call.function, std::move(call.children), true);
  }

  void rewrite(ExpressionPointer& expression) {
    dd::ExpressionIterator::EnumerateChildren(*expression, [&](ExpressionPointer& child) { rewrite(child); });
    const Class kind = expression->GetExpressionClass();
    // DuckDB then plans the statement again, with the parameter's value as a literal.
    if (kind == Class::BOUND_PARAMETER)
      expression->Cast<dd::BoundParameterExpression>().parameter_data->return_type = Id::INVALID;
    const ExpressionType type = expression->GetExpressionType();
    if (kind == Class::BOUND_COMPARISON) {
      rewrite_comparison(expression);
    } else if (kind == Class::BOUND_BETWEEN) {
      rewrite_between(expression);
    } else if (kind == Class::BOUND_FUNCTION) {
      rewrite_call(expression);
    } else if (kind == Class::BOUND_OPERATOR &&
               (type == ExpressionType::COMPARE_IN || type == ExpressionType::COMPARE_NOT_IN)) {
      rewrite_in_list(expression);
    }
  }

  dd::ClientContext& context_;
  ScriptState& state_;
  Lineage lineage_;
};

}  // namespace

void convert_literals(dd::ClientContext& context, ScriptState& state, dd::LogicalOperator& plan) {
  state.guard([&] { LiteralRewriter(context, state).rewrite_plan(plan); });
}

}  // namespace spile::sql
