#include "sql/duck/is_initial.hpp"

#include <fmt/format.h>

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/parser.hpp>

#include "common/text.hpp"
#include "filter/conversion.hpp"
#include "sql/duck/expressions.hpp"

namespace spile::sql {

void register_is_initial(dd::DatabaseInstance& database) {
  using Type = dd::LogicalType;
  const auto throw_unplanned = [](dd::DataChunk&, dd::ExpressionState&, dd::Vector&) {
    throw dd::InvalidInputException("IS INITIAL can only be used in a query");
  };
  dd::ScalarFunction function(std::string(is_initial_operator), {Type::ANY, Type::BOOLEAN}, Type::BOOLEAN,
                              throw_unplanned);
  function.SetFallible();
  dd::ExtensionLoader(database, "spile").RegisterFunction(std::move(function));
}

std::string replace_is_initial_keywords(const std::string& script) {
  const std::string upper_script = upper(script);
  if (!upper_script.contains("INITIAL")) return script;
  const auto tokens = dd::Parser::Tokenize(script);
  const auto is_word = [&](std::size_t index, std::string_view word) {
    if (index >= tokens.size() || upper_script.compare(tokens[index].start, word.size(), word) != 0)
      return false;
    const char next = upper_script[tokens[index].start + word.size()];
    return std::isalnum(static_cast<unsigned char>(next)) == 0 && next != '_';
  };
  std::string result;
  std::size_t copied = 0;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const bool negated = is_word(index + 1, "NOT");
    const std::size_t last = index + (negated ? 2 : 1);
    if (!is_word(index, "IS") || !is_word(last, "INITIAL")) continue;
    result += fmt::format("{} {} {}", script.substr(copied, tokens[index].start - copied),
                          is_initial_operator, !negated);
    copied = tokens[last].start + std::string_view("INITIAL").size();
  }
  return result + script.substr(copied);
}

dd::unique_ptr<dd::Expression> make_initial_test(dd::unique_ptr<dd::Expression> value, const Field* field) {
  using Id = dd::LogicalTypeId;
  const dd::LogicalType type = value->return_type;
  std::vector<dd::Value> initial_values;
  if (type.id() == Id::VARCHAR) {
    for (const auto& text :
         field != nullptr ? filter::is_initial(*field).values : std::vector<std::string>{""})
      initial_values.emplace_back(text);
  } else if (type.id() == Id::BLOB) {
    const bool is_fixed = field != nullptr && field->kind == FieldKind::Raw;
    initial_values.push_back(dd::Value::BLOB_RAW(std::string(is_fixed ? field->length : 0, '\0')));
  } else if (type.id() == Id::TIME) {
    initial_values.push_back(dd::Value::TIME(dd::dtime_t(0)));
  } else if (type.IsNumeric() || type.id() == Id::BOOLEAN) {
    initial_values.push_back(dd::Value(0).DefaultCastAs(type));
  }
  Expressions alternatives;
  for (dd::Value& initial : initial_values)
    alternatives.push_back(
        make_comparison(dd::ExpressionType::COMPARE_EQUAL, value->Copy(), std::move(initial)));
  // Initial dates and time stamps, and blank times, are delivered as NULL.
  if (alternatives.empty() || type.id() == Id::TIME)
    alternatives.push_back(make_operator(dd::ExpressionType::OPERATOR_IS_NULL, std::move(value)));
  return make_conjunction(dd::ExpressionType::CONJUNCTION_OR, std::move(alternatives));
}

}  // namespace spile::sql
