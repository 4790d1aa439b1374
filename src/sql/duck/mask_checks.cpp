#include "sql/duck/mask_checks.hpp"

#include <fmt/format.h>

#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <ranges>

#include "sql/duck/expressions.hpp"
#include "sql/duck/lineage.hpp"

namespace spile::sql {
namespace {

/// DuckDB's names of LIKE, ILIKE, GLOB and the functions that search a text. The pattern is the second
/// argument.
constexpr std::string_view pattern_functions[] = {"~~",
                                                  "!~~",
                                                  "~~*",
                                                  "!~~*",
                                                  "~~~",
                                                  "like_escape",
                                                  "not_like_escape",
                                                  "ilike_escape",
                                                  "not_ilike_escape",
                                                  "^@",
                                                  "prefix",
                                                  "starts_with",
                                                  "suffix",
                                                  "ends_with",
                                                  "contains",
                                                  "regexp_matches",
                                                  "regexp_full_match"};

bool is_masked_origin(const Origin& origin) { return origin.column != nullptr && origin.column->mask; }

std::string_view get_method_name(const decode::Column& column) {
  return mask_method_names[std::to_underlying(column.mask->get_method())];
}

/// Whether a value of the masked `origin` can equal `value`, which is not null.
bool can_equal_masked_value(const Origin& origin, const dd::Value& value) {
  constexpr std::size_t hash_length = 64;
  constexpr std::size_t min_trimmed_hash_length = 48;
  const decode::Mask& mask = *origin.column->mask;
  if (mask.get_method() == MaskMethod::Null || value.type().id() != dd::LogicalTypeId::VARCHAR) return false;
  const std::string& text = dd::StringValue::Get(value);
  if (text.empty()) return true;
  if (mask.get_method() == MaskMethod::Redact) return text == "***";
  const char* digits = origin.is_reformatted ? "0123456789abcdefABCDEF" : "0123456789abcdef";
  return text.size() >= (origin.is_reformatted ? min_trimmed_hash_length : hash_length) &&
         text.size() <= hash_length && text.find_first_not_of(digits) == std::string::npos;
}

class MaskChecker {
 public:
  MaskChecker(dd::ClientContext& context, bool is_published)
      : context_(context), is_published_(is_published) {}

  void check_plan(dd::LogicalOperator& plan) {
    lineage_.trace(plan, [&](dd::LogicalOperator& op) { check_operator(op); });
  }

 private:
  void check_operator(dd::LogicalOperator& op) const {
    dd::LogicalOperatorVisitor::EnumerateExpressions(op,
                                                     [&](ExpressionPointer* each) { check_tree(**each); });
    if (const auto* join = dynamic_cast<dd::LogicalComparisonJoin*>(&op)) {
      for (const dd::JoinCondition& condition : join->conditions)
        check_operands(*condition.left, *condition.right);
    } else if (op.type == dd::LogicalOperatorType::LOGICAL_EXCEPT ||
               op.type == dd::LogicalOperatorType::LOGICAL_INTERSECT) {
      const auto left_origins = lineage_.find_output_origins(*op.children[0]);
      const auto right_origins = lineage_.find_output_origins(*op.children[1]);
      for (const auto& [left, right] : std::views::zip(left_origins, right_origins))
        check_columns(left, right);
    }
  }

  void check_tree(const dd::Expression& expression) const {
    dd::ExpressionIterator::EnumerateChildren(expression,
                                              [&](const dd::Expression& child) { check_tree(child); });
    const dd::ExpressionType type = expression.GetExpressionType();
    const dd::ExpressionClass kind = expression.GetExpressionClass();
    if (kind == dd::ExpressionClass::BOUND_COMPARISON) {
      const auto& comparison = expression.Cast<dd::BoundComparisonExpression>();
      check_operands(*comparison.left, *comparison.right);
    } else if (kind == dd::ExpressionClass::BOUND_BETWEEN) {
      const auto& between = expression.Cast<dd::BoundBetweenExpression>();
      check_operands(*between.input, *between.lower);
      check_operands(*between.input, *between.upper);
    } else if (kind == dd::ExpressionClass::BOUND_FUNCTION) {
      check_pattern(expression.Cast<dd::BoundFunctionExpression>());
    } else if (kind == dd::ExpressionClass::BOUND_OPERATOR &&
               (type == dd::ExpressionType::COMPARE_IN || type == dd::ExpressionType::COMPARE_NOT_IN)) {
      const Expressions& operands = expression.Cast<dd::BoundOperatorExpression>().children;
      for (const ExpressionPointer& item : std::span(operands).subspan(1))
        check_operands(*operands[0], *item);
    }
    for (const char* name : {"contains", "list_contains"}) {
      const Expressions* arguments = find_arguments(expression, name);
      if (arguments == nullptr || (*arguments)[0]->return_type.id() != dd::LogicalTypeId::LIST) continue;
      const auto list = evaluate_constant(context_, *(*arguments)[0]);
      if (!list || list->IsNull()) continue;
      for (const dd::Value& item : dd::ListValue::GetChildren(*list)) check_constant(*(*arguments)[1], item);
    }
  }

  void check_pattern(const dd::BoundFunctionExpression& call) const {
    if (!std::ranges::contains(pattern_functions, call.function.name)) return;
    const auto pattern = evaluate_constant(context_, *call.children[1]);
    if (!pattern || pattern->IsNull() || pattern->type().id() != dd::LogicalTypeId::VARCHAR) return;
    std::string literal = dd::StringValue::Get(*pattern);
    std::erase(literal, '%');
    check_constant(*call.children[0], dd::Value(literal));
  }

  void check_operands(const dd::Expression& left, const dd::Expression& right) const {
    const Expressions* left_fields = find_arguments(left, "row");
    const Expressions* right_fields = find_arguments(right, "row");
    if (left_fields != nullptr && right_fields != nullptr) {
      for (const auto& [first, second] : std::views::zip(*left_fields, *right_fields))
        check_operands(*first, *second);
    } else if (const auto value = evaluate_constant(context_, right)) {
      check_constant(left, *value);
    } else if (const auto left_value = evaluate_constant(context_, left)) {
      check_constant(right, *left_value);
    } else {
      check_columns(lineage_.find_origin(left), lineage_.find_origin(right));
    }
  }

  void check_constant(const dd::Expression& operand, const dd::Value& value) const {
    if (value.IsNull()) return;
    const Origin origin = lineage_.find_origin(operand);
    if (!is_masked_origin(origin) || can_equal_masked_value(origin, value)) return;
    const decode::Column& column = *origin.column;
    std::string remedy = is_published_ ? "select the rows by a column without a mask"
                                       : "select by the clear value with `spile read --where`, which is "
                                         "applied before the mask";
    if (column.mask->get_method() == MaskMethod::Hash)
      remedy = "compare it with a hash of 64 lower-case hexadecimal digits, or " + remedy;
    throw UsageError({fmt::format("{} is masked by {}, and the query compares it with a constant that no "
                                  "masked value can equal",
                                  column.name, get_method_name(column)),
                      std::move(remedy)});
  }

  void check_columns(const Origin& left, const Origin& right) const {
    if (left.column == nullptr || right.column == nullptr ||
        describe_mask(*left.column) == describe_mask(*right.column))
      return;
    const bool is_left_masked = is_masked_origin(left);
    const decode::Column& masked = is_left_masked ? *left.column : *right.column;
    const decode::Column& other = is_left_masked ? *right.column : *left.column;
    throw UsageError(
        {fmt::format("{} is masked by {}, and the query compares it with a column {} that has {}, so their "
                     "values cannot match",
                     masked.name, get_method_name(masked), other.name,
                     other.mask ? "another mask or key" : "no mask"),
         is_published_
             ? "compare columns without a mask, or ask the server's administrator to hash both"
             : fmt::format(
                   "hash the field in both tables with one key, as in --mask {}=hash{}", masked.field->name,
                   other.field->name == masked.field->name ? "" : "," + other.field->name + "=hash")});
  }

  dd::ClientContext& context_;
  bool is_published_;
  Lineage lineage_;
};

}  // namespace

void check_masked_comparisons(dd::ClientContext& context, ScriptState& state, dd::LogicalOperator& plan) {
  state.guard([&] { MaskChecker(context, state.host.views != nullptr).check_plan(plan); });
}

}  // namespace spile::sql
