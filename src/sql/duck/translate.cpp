#include "sql/duck/translate.hpp"

#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>

#include "sql/duck/expressions.hpp"
#include "sql/duck/vectors.hpp"

namespace spile::sql {
namespace {

using filter::Condition;
using filter::Op;
using Class = dd::ExpressionClass;
using Id = dd::LogicalTypeId;
using Kind = dd::ExpressionType;

constexpr int double_digits = 15;

bool is_exact_number(const dd::LogicalType& type) { return type.IsIntegral() || type.id() == Id::DECIMAL; }
int get_scale(const dd::LogicalType& type) {
  return type.id() == Id::DECIMAL ? dd::DecimalType::GetScale(type) : 0;
}

Scalar to_scalar(const dd::Value& value) {
  switch (value.type().InternalType()) {
    case dd::PhysicalType::VARCHAR:
      return {.text = dd::StringValue::Get(value)};
    case dd::PhysicalType::DOUBLE:
      return {.real = dd::DoubleValue::Get(value)};
    default:
      const dd::hugeint_t number = dd::IntegralValue::Get(value);
      return {.number = Int128{number.upper} << 64 | number.lower};
  }
}

/// Converts an SQL pattern and its escape character to Condition's syntax. Nothing if DuckDB would reject it.
std::optional<std::string> convert_pattern(std::string_view text, std::string_view escape,
                                           bool has_wildcards) {
  if (escape.size() > 1) return std::nullopt;
  std::string pattern;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool escaped = !escape.empty() && text[i] == escape[0];
    if (escaped && ++i == text.size()) return std::nullopt;
    const bool is_wildcard = text[i] == '%' || text[i] == '_';
    if (text[i] == '\\' || (is_wildcard && (escaped || !has_wildcards))) pattern += '\\';
    pattern += text[i];
  }
  return pattern;
}

/// Each function returns a condition for a superset of the rows in which an expression evaluates to `truth`.
/// NULL is neither true nor false.
class Translator {
 public:
  Translator(dd::ClientContext& context, Source& source) : context_(context), source_(source) {}

  Condition where(const dd::Expression& expression, bool truth) {
    const Kind kind = expression.GetExpressionType();
    switch (expression.GetExpressionClass()) {
      case Class::BOUND_CONJUNCTION: {
        std::vector<Condition> parts;
        for (const auto& part : expression.Cast<dd::BoundConjunctionExpression>().children)
          parts.push_back(where(*part, truth));
        return combine(std::move(parts), (kind == Kind::CONJUNCTION_AND) == truth);
      }
      case Class::BOUND_COMPARISON: {
        const auto& sides = expression.Cast<dd::BoundComparisonExpression>();
        return comparison(*sides.left, kind, *sides.right, truth);
      }
      case Class::BOUND_BETWEEN: {
        const auto& range = expression.Cast<dd::BoundBetweenExpression>();
        const Kind above =
            range.lower_inclusive ? Kind::COMPARE_GREATERTHANOREQUALTO : Kind::COMPARE_GREATERTHAN;
        const Kind below = range.upper_inclusive ? Kind::COMPARE_LESSTHANOREQUALTO : Kind::COMPARE_LESSTHAN;
        return combine({comparison(*range.input, above, *range.lower, truth),
                        comparison(*range.input, below, *range.upper, truth)},
                       truth);
      }
      case Class::BOUND_OPERATOR:
        return operation(kind, expression.Cast<dd::BoundOperatorExpression>().children, truth);
      case Class::BOUND_FUNCTION:
        return function(expression.Cast<dd::BoundFunctionExpression>(), truth);
      default:
        const auto value = evaluate_constant(context_, expression);
        return value && (value->IsNull() || value->GetValue<bool>() != truth) ? filter::any({}) : Condition();
    }
  }

 private:
  static Condition combine(std::vector<Condition> parts, bool all) {
    return all ? filter::all(std::move(parts)) : filter::any(std::move(parts));
  }

  std::optional<Term> term(const dd::Expression& expression) {
    const bool is_cast = expression.GetExpressionClass() == Class::BOUND_CAST;
    const dd::Expression& inner = is_cast ? *expression.Cast<dd::BoundCastExpression>().child : expression;
    if (inner.GetExpressionClass() != Class::BOUND_REF) return std::nullopt;
    return Term::of(source_, inner.Cast<dd::BoundReferenceExpression>().index, expression.return_type);
  }

  Condition comparison(const dd::Expression& left, Kind kind, const dd::Expression& right, bool truth) {
    if (left.IsFoldable() && !right.IsFoldable())
      return comparison(right, dd::FlipComparisonExpression(kind), left, truth);
    const auto value = evaluate_constant(context_, right);
    if (!value) return {};
    if (kind == Kind::COMPARE_DISTINCT_FROM || kind == Kind::COMPARE_NOT_DISTINCT_FROM) {
      const bool same = (kind == Kind::COMPARE_NOT_DISTINCT_FROM) == truth;
      if (value->IsNull()) return null_test(left, same);
      const Condition equal = comparison(left, Kind::COMPARE_EQUAL, right, same);
      return same ? equal : filter::any({equal, null_test(left, true)});
    }
    const auto op = find_op(truth ? kind : dd::NegateComparisonExpression(kind));
    if (!op) return {};
    if (*op == Op::Eq || *op == Op::Ne) return membership(left, {*value}, *op == Op::Eq);
    if (value->IsNull()) return filter::any({});
    if (const auto* date = find_arguments(left, "year")) return years(*date->front(), *op, *value);
    const auto column = term(left);
    const auto nearest = column ? column->nearest(context_, *value) : std::nullopt;
    if (!nearest) return {};
    const Op inclusive = *op == Op::Gt || *op == Op::Ge ? Op::Ge : Op::Le;
    return column->operand.compare(nearest->exact ? *op : inclusive, nearest->scalar);
  }

  Condition years(const dd::Expression& date, Op op, const dd::Value& value) {
    const auto column = term(date);
    const auto year = value.type().id() == Id::BIGINT ? value.GetValue<std::int64_t>() : 0;
    if (!column || date.return_type.id() != Id::DATE || year < 1 || year > 9999) return {};
    if (op == Op::Eq) return filter::all({years(date, Op::Ge, value), years(date, Op::Le, value)});
    const bool to_end = op == Op::Gt || op == Op::Le;
    return column->operand.compare(op, to_scalar(dd::Value::DATE(year, to_end ? 12 : 1, to_end ? 31 : 1)));
  }

  Condition membership(const dd::Expression& tested, const std::vector<dd::Value>& values, bool truth) {
    if (const auto* fields = find_arguments(tested, "row"))
      return truth ? tuples(*fields, values) : Condition();
    if (const auto* date = find_arguments(tested, "year"); date != nullptr && truth) {
      std::vector<Condition> parts;
      parts.reserve(values.size());
      for (const auto& value : values)
        parts.push_back(value.IsNull() ? filter::any({}) : years(*date->front(), Op::Eq, value));
      return filter::any(std::move(parts));
    }
    const auto column = term(tested);
    if (!column) return {};
    std::vector<Scalar> scalars;
    for (const dd::Value& value : values) {
      auto nearest = value.IsNull() ? std::nullopt : column->nearest(context_, value);
      if (nearest && nearest->exact) scalars.push_back(std::move(nearest->scalar));
    }
    return column->operand.in(scalars, !truth);
  }

  /// (A, B) IN ((1, 2), (3, 4))
  Condition tuples(const Expressions& fields, const std::vector<dd::Value>& values) {
    std::vector<Condition> alternatives;
    for (const dd::Value& value : values) {
      if (value.IsNull()) continue;
      std::vector<const Field*> listed;
      std::vector<std::string> texts;
      std::vector<Condition> parts;
      for (std::size_t i = 0; i < fields.size(); ++i) {
        // Inside a row, DuckDB takes NULL as equal to NULL.
        const dd::Value& part = dd::StructValue::GetChildren(value)[i];
        Condition equal = part.IsNull() ? Condition() : membership(*fields[i], {part}, true);
        if (equal.kind == Condition::Kind::In && equal.values.size() == 1) {
          listed.push_back(equal.fields[0]);
          texts.push_back(std::move(equal.values[0]));
        } else {
          parts.push_back(std::move(equal));
        }
      }
      if (!listed.empty()) parts.push_back(filter::in(std::move(listed), std::move(texts)));
      alternatives.push_back(filter::all(std::move(parts)));
    }
    return filter::any(std::move(alternatives));
  }

  Condition null_test(const dd::Expression& tested, bool truth) {
    // A cast may make further NULLs.
    const auto column = tested.GetExpressionClass() == Class::BOUND_REF ? term(tested) : std::nullopt;
    return column ? column->operand.is_null(!truth) : Condition();
  }

  Condition operation(Kind kind, const Expressions& operands, bool truth) {
    if (kind == Kind::OPERATOR_NOT) return where(*operands[0], !truth);
    if (kind == Kind::OPERATOR_IS_NULL || kind == Kind::OPERATOR_IS_NOT_NULL)
      return null_test(*operands[0], (kind == Kind::OPERATOR_IS_NULL) == truth);
    if (kind != Kind::COMPARE_IN && kind != Kind::COMPARE_NOT_IN) return {};
    std::vector<dd::Value> values;
    for (std::size_t i = 1; i < operands.size(); ++i) {
      auto value = evaluate_constant(context_, *operands[i]);
      if (!value) return {};
      values.push_back(std::move(*value));
    }
    return membership(*operands[0], values, (kind == Kind::COMPARE_IN) == truth);
  }

  Condition function(const dd::BoundFunctionExpression& call, bool truth) {
    const std::string& name = call.function.name;
    const Expressions& arguments = call.children;
    if (arguments.size() < 2) return {};
    if (name == "contains" && arguments[0]->return_type.id() == Id::LIST) {
      const auto list = truth ? evaluate_constant(context_, *arguments[0]) : std::nullopt;
      return list && !list->IsNull() ? membership(*arguments[1], dd::ListValue::GetChildren(*list), true)
                                     : Condition();
    }
    const bool negated = name == "!~~" || name == "not_like_escape";
    const bool is_like = negated || name == "~~" || name == "like_escape";
    const bool open_end = name == "prefix" || name == "starts_with" || name == "^@" || name == "contains";
    const bool open_start = name == "suffix" || name == "ends_with" || name == "contains";
    if ((!is_like && !open_end && !open_start) || arguments[0]->return_type != dd::LogicalType::VARCHAR)
      return {};
    const auto column = term(*arguments[0]);
    const auto text = evaluate_constant(context_, *arguments[1]);
    const auto escape = arguments.size() > 2 ? evaluate_constant(context_, *arguments[2]) : dd::Value("");
    if (!column || !text || text->IsNull() || !escape || escape->IsNull()) return {};
    const auto pattern = convert_pattern(dd::StringValue::Get(*text), dd::StringValue::Get(*escape), is_like);
    if (!pattern) return {};
    return column->operand.like((open_start ? "%" : "") + *pattern + (open_end ? "%" : ""), negated == truth);
  }

  dd::ClientContext& context_;
  Source& source_;
};

}  // namespace

std::optional<Term> Term::of(Source& source, std::size_t index, const dd::LogicalType& seen) {
  const decode::Column& column = source.columns()[index];
  const dd::LogicalType own = get_logical_type(column);
  const bool is_number =
      is_exact_number(seen) ||
      (seen.id() == Id::DOUBLE && column.field->length <= double_digits && !column.real_amounts);
  const bool as_number = own.id() == Id::VARCHAR && is_number;
  const bool keeps_values =
      (seen == own && (own.id() != Id::VARCHAR || dd::StringType::GetCollation(seen).empty())) ||
      (is_exact_number(own) && is_number && (seen.id() == Id::DOUBLE || get_scale(seen) >= get_scale(own))) ||
      (own.id() == Id::DATE && (seen.id() == Id::TIMESTAMP || seen.id() == Id::TIMESTAMP_TZ));
  const Operand operand(source, column, as_number);
  if (as_number && !operand.is_usable() && !column.mask && column.field->kind == FieldKind::Char) {
    const std::string name = source.table().name + "." + column.name;
    source.state().warn(
        name, name + " is text, so SAP cannot compare it with a number; with text, as in '1000', it can");
  }
  if (!operand.is_usable() || (!keeps_values && !as_number)) return std::nullopt;
  return Term{operand, as_number ? dd::LogicalType(Id::HUGEINT) : own, as_number};
}

std::optional<Term::Nearest> Term::nearest(dd::ClientContext& context, const dd::Value& value) const {
  if (value.type() == type) return Nearest{to_scalar(value)};
  dd::Value own;
  dd::Value back;
  std::string error_text;
  if (!value.TryCastAs(context, type, own, &error_text) || own.IsNull()) return std::nullopt;
  const bool exact =
      own.TryCastAs(context, value.type(), back, &error_text) && dd::Value::NotDistinctFrom(back, value);
  return Nearest{to_scalar(own), exact};
}

Condition translate(dd::ClientContext& context, Source& source, const dd::Expression& filter) {
  return Translator(context, source).where(filter, true);
}

}  // namespace spile::sql
