#include "sql/duck/join_checks.hpp"

#include <duckdb/function/function_binder.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>

#include "sql/duck/expressions.hpp"
#include "sql/duck/lineage.hpp"

namespace spile::sql {
namespace {

constexpr const char* join_check_name = "sap_stored";

struct JoinCheckInfo final : dd::ScalarFunctionInfo {
  explicit JoinCheckInfo(ScriptState& script_state) : state(script_state) {}
  ScriptState& state;
};

/// sap_stored(VALUE, CONVERTER_INDEX) returns VALUE, or fails.
void check_join_values(dd::DataChunk& arguments, dd::ExpressionState& state, dd::Vector& result) {
  const auto& call = state.expr.Cast<dd::BoundFunctionExpression>();
  ScriptState& script = call.function.function_info->Cast<JoinCheckInfo>().state;
  FieldConverter& converter = script.converters[arguments.GetValue(1, 0).GetValue<std::uint64_t>()];
  const bool is_padded = filter::is_zero_padded(converter.field) || converter.field.conversion_exit.empty();
  dd::UnifiedVectorFormat format;
  arguments.data[0].ToUnifiedFormat(arguments.size(), format);
  std::vector<std::string> values;
  for (dd::idx_t row = 0; row < arguments.size(); ++row) {
    const dd::idx_t index = format.sel->get_index(row);
    if (!format.validity.RowIsValid(index)) continue;
    const dd::string_t& value = dd::UnifiedVectorFormat::GetData<dd::string_t>(format)[index];
    const std::string_view text(value.GetData(), value.GetSize());
    const bool is_complete =
        is_padded && std::cmp_equal(text.size(), converter.field.length) && !text.ends_with(' ');
    if (!is_complete && !text.empty()) values.emplace_back(text);
  }
  if (!values.empty()) script.guard([&] { converter.check_join_values(values); });
  result.Reference(arguments.data[0]);
}

class JoinChecker {
 public:
  JoinChecker(dd::ClientContext& context, ScriptState& state) : context_(context), state_(state) {}

  void add_checks(dd::LogicalOperator& plan) {
    lineage_.trace(plan, [&](dd::LogicalOperator& op) {
      dd::LogicalOperatorVisitor::EnumerateExpressions(op, [&](ExpressionPointer* each) { visit(**each); });
      if (auto* join = dynamic_cast<dd::LogicalComparisonJoin*>(&op)) {
        for (dd::JoinCondition& condition : join->conditions) check_sides(condition.left, condition.right);
      }
    });
  }

 private:
  void visit(dd::Expression& expression) {
    dd::ExpressionIterator::EnumerateChildren(expression, [&](dd::Expression& child) { visit(child); });
    if (expression.GetExpressionClass() == dd::ExpressionClass::BOUND_COMPARISON) {
      auto& comparison = expression.Cast<dd::BoundComparisonExpression>();
      check_sides(comparison.left, comparison.right);
    } else if (expression.GetExpressionType() == dd::ExpressionType::COMPARE_IN ||
               expression.GetExpressionType() == dd::ExpressionType::COMPARE_NOT_IN) {
      Expressions& operands = expression.Cast<dd::BoundOperatorExpression>().children;
      for (ExpressionPointer& item : std::span(operands).subspan(1)) add_check(*operands[0], item);
    }
  }

  void check_sides(ExpressionPointer& left, ExpressionPointer& right) {
    add_check(*left, right);
    add_check(*right, left);
  }

  void add_check(const dd::Expression& column, ExpressionPointer& other) {
    const auto origin = lineage_.find_text_origin(column);
    if (!origin || !filter::has_display_form(*origin->field) || other->IsFoldable() ||
        other->return_type.id() != dd::LogicalTypeId::VARCHAR ||
        lineage_.find_origin(*other).depends_on_sap) {
      return;
    }
    const std::size_t index = state_.converters.find_or_add(*origin->source, *origin->field, false);
    Expressions arguments;
    arguments.push_back(std::move(other));
    arguments.push_back(make_constant(dd::Value::UBIGINT(index)));
    dd::ErrorData error;
    other = dd::FunctionBinder(context_).BindScalarFunction(DEFAULT_SCHEMA, join_check_name,
                                                            std::move(arguments), error);
    if (!other) error.Throw();
  }

  dd::ClientContext& context_;
  ScriptState& state_;
  Lineage lineage_;
};

}  // namespace

void register_join_check(dd::DatabaseInstance& database, ScriptState& state) {
  using Logical = dd::LogicalType;
  dd::ScalarFunction function(join_check_name, {Logical::VARCHAR, Logical::UBIGINT}, Logical::VARCHAR,
                              check_join_values);
  function.function_info = dd::make_shared_ptr<JoinCheckInfo>(state);
  function.SetFallible();
  dd::ExtensionLoader(database, "spile").RegisterFunction(std::move(function));
}

void add_join_checks(dd::ClientContext& context, ScriptState& state, dd::LogicalOperator& plan) {
  JoinChecker(context, state).add_checks(plan);
}

}  // namespace spile::sql
