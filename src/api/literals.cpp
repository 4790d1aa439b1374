#include "spile/literals.hpp"

#include <algorithm>

#include "filter/lexer.hpp"
#include "filter/render.hpp"
#include "scan/literals.hpp"
#include "spile/text.hpp"

namespace spile {
namespace {

struct FieldConverter {
  FieldConverter(const std::shared_ptr<Catalog>& catalog, const std::string& table, const std::string& field)
      : context(scan::make_literal_context(catalog, catalog->get_scan_settings(table).values)),
        converter(catalog->table(table), catalog->table(table).field(field), context) {}

  filter::LiteralContext context;
  filter::LiteralConverter converter;
};

}  // namespace

std::vector<std::optional<std::vector<std::string>>> get_stored_values(
    const System& system, const std::string& table, const std::string& field,
    const std::vector<std::string>& literals) {
  FieldConverter field_converter(system.catalog(), table, field);
  field_converter.converter.prefetch(literals);
  std::vector<std::optional<std::vector<std::string>>> results;
  results.reserve(literals.size());
  for (const std::string& literal : literals) {
    auto values = field_converter.converter.get_stored_values(literal);
    results.push_back(values ? std::optional(std::move(*values)) : std::nullopt);
  }
  return results;
}

std::pair<std::string, std::vector<std::pair<std::string, std::string>>> convert_bound(
    const System& system, const std::string& table, const std::string& field,
    const std::string& operator_text, const std::string& literal) {
  const auto op = static_cast<filter::Op>(std::ranges::find(filter::operator_symbols, operator_text) -
                                          filter::operator_symbols);
  const auto range = FieldConverter(system.catalog(), table, field).converter.convert_comparison(op, literal);
  if (!range) return {};
  std::vector<std::pair<std::string, std::string>> bounds;
  for (const auto& bound : range->parts.empty() ? std::span(&*range, 1) : std::span(range->parts))
    bounds.emplace_back(filter::operator_symbols[static_cast<int>(bound.op)], bound.values[0]);
  return {range->kind == filter::Condition::Kind::Any ? "OR" : "AND", std::move(bounds)};
}

std::string expand_list_parameters(std::string_view condition,
                                   const std::vector<std::optional<std::size_t>>& sizes) {
  filter::Lexer lexer(condition);
  std::string expanded;
  std::size_t copied = 0;
  bool opens_list = false;
  for (auto size = sizes.begin(); size != sizes.end();) {
    if (lexer.peek().kind == filter::Token::Kind::End) {
      throw UsageError({.problem = "there are more parameters than question marks",
                        .remedy = "write each ? without quotes around it"});
    }
    if (!lexer.is_next("?")) {
      opens_list = lexer.accept("IN") ? lexer.accept("(") : (lexer.take(), false);
      continue;
    }
    const filter::Token placeholder = lexer.take();
    if (const auto count = *size++) {
      if (!opens_list || !lexer.is_next(")"))
        lexer.fail(placeholder, "this parameter is a list", "write FIELD IN (?)");
      expanded += condition.substr(copied, placeholder.position - copied);
      expanded += join(std::vector<std::string>(*count, "?"), ",");
      copied = placeholder.position + 1;
    }
    opens_list = false;
  }
  return expanded.append(condition.substr(copied));
}

}  // namespace spile
