#include "filter/conversion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "common/types.hpp"
#include "filter/literal.hpp"
#include "filter/validity.hpp"
#include "spile/error.hpp"

namespace spile::filter {
namespace {

using enum FieldKind;

/// The inverse of a date has no valid month, so a stored value is never taken for a date.
std::optional<std::string> invert_date(const Field& field, std::string_view literal) {
  static const Field date_field = make_field("DATE", "DATS");
  if (!is_inverted_date(field)) return std::nullopt;
  auto digits = to_stored_value(date_field, literal);
  if (!digits || *digits == initial_date || !is_valid_value(date_field, *digits)) return std::nullopt;
  for (char& digit : *digits) digit = static_cast<char>('9' - (digit - '0'));
  return *digits;
}

}  // namespace

void LiteralConverter::prefetch(std::span<const std::string> literals) {
  const bool has_exit = field_.type == "LANG" || !field_.conversion_exit.empty();
  if (!context_.translate || !has_exit || is_zero_padded(field_)) return;
  std::vector<std::string> unknown;
  for (const std::string& literal : literals) {
    const std::string_view text = unpad<char>(literal);
    if (!text.empty() && translated_.try_emplace(std::string(text)).second) unknown.emplace_back(text);
  }
  if (unknown.empty()) return;
  for (auto& [literal, forms] : context_.translate(table_, field_, unknown))
    translated_[literal] = std::move(forms);
}

std::expected<std::vector<std::string>, std::string> LiteralConverter::get_stored_values(
    const std::string& literal) {
  if (auto inverted = invert_date(field_, literal)) return std::vector{std::move(*inverted)};
  prefetch({&literal, 1});
  const std::string_view text = unpad<char>(literal);
  if (const auto found = translated_.find(text); found != translated_.end() && !found->second.empty())
    return found->second;

  auto stored = to_stored_value(field_, literal);
  if (!stored && context_.real_amounts && field_.type == "CURR") {
    if (const auto amount = parse_decimal(literal)) stored = format_amount(field_, *amount);
  }
  if (!stored) return std::unexpected(std::move(stored.error()));
  if (field_.kind == Date && (stored->empty() || *stored == initial_date))
    return std::vector<std::string>{initial_date, ""};

  std::vector<std::string> values{std::move(*stored)};
  if (field_.type == "NUMC" && text.empty()) values.emplace_back();
  // Programs that bypass the conversion exit store numbers without their zeros.
  if (is_zero_padded(field_) && text.size() < values[0].size()) values.emplace_back(text);
  if (field_.type == "CLNT" && &field_ == table_.fields.data() && context_.get_client) {
    const auto client = context_.get_client(table_);
    if (client && *client != values[0]) {
      throw UsageError(
          {fmt::format("the condition names client {0} in {1}-{2}, but the logon is to client {3}, and SAP "
                       "returns only the rows of the logon client",
                       quote(values[0]), table_.name, field_.name, quote(*client)),
           fmt::format("connect with client={}, or remove {} from the condition", values[0], field_.name)});
    }
  }
  return values;
}

std::expected<Condition, std::string> LiteralConverter::convert_comparison(Op op,
                                                                           const std::string& literal) {
  auto values = get_stored_values(literal);
  if (!values) return std::unexpected(std::move(values.error()));
  if (op == Op::Eq) return in({&field_}, std::move(*values));
  if (op == Op::Ne) return negate(in({&field_}, std::move(*values)));
  // A stored blank sorts before the zeros of an initial date, and equals both literals.
  if (field_.kind == Date && values->front() == initial_date && (op == Op::Ge || op == Op::Lt))
    return compare(field_, op, "");
  if (!invert_date(field_, literal)) return compare(field_, op, std::move(values->front()));

  // Later dates have smaller stored values, and a blank counts as the earliest date.
  const bool includes_date = op == Op::Ge || op == Op::Lt;
  Condition later = all({compare(field_, Op::Gt, initial_date),
                         compare(field_, includes_date ? Op::Le : Op::Lt, std::move(values->front()))});
  return op == Op::Gt || op == Op::Ge ? later : negate(std::move(later));
}

void LiteralConverter::check_wildcards(const std::string& pattern, char foreign_wildcard) const {
  const std::string escaped_percent = "\\%";
  const bool has_own_wildcard = replace_all(pattern, escaped_percent, "").contains('%');
  if (!context_.has_rows || has_own_wildcard || !pattern.contains(foreign_wildcard)) return;
  if (context_.has_rows(table_, like(field_, pattern))) return;
  const std::string text = replace_all(replace_all(pattern, escaped_percent, "%"), "\\_", "_");
  throw UsageError(
      {fmt::format("the pattern {} matches no value of {}-{}, and {} is not a wildcard in {}", quote(text),
                   table_.name, field_.name, foreign_wildcard, foreign_wildcard == '*' ? "LIKE" : "CP"),
       fmt::format("write {0} LIKE {1}, or in --where {0} CP {2}; to find the character itself, use =",
                   field_.name, quote(replace_all(text, "*", "%")), quote(replace_all(text, "%", "*")))});
}

Condition is_initial(const Field& field) {
  std::vector<std::string> values{get_initial_value(field)};
  if (field.kind == Numc || field.kind == Date || field.kind == Time)
    values = {"", std::string(field.length, '0')};
  if (is_inverted_date(field)) values = {"", initial_date, "99999999"};
  return in({&field}, std::move(values));
}

Condition is_delivered_null(const Field& field) {
  if (field.kind == Date || field.kind == Utclong) return is_initial(field);
  return field.kind == Time ? compare(field, Op::Eq, "") : is_null(field);
}

bool is_inverted_date(const Field& field) { return field.conversion_exit == "INVDT" && field.length == 8; }

bool has_display_form(const Field& field) {
  return field.type == "NUMC" || field.type == "LANG" ||
         (field.kind == Char && !field.conversion_exit.empty());
}

bool is_zero_padded(const Field& field) {
  return field.kind == Char && (field.conversion_exit == "ALPHA" || field.conversion_exit == "MATN1");
}

}  // namespace spile::filter
