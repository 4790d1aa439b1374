#include "filter/dialect.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "common/types.hpp"
#include "filter/literal.hpp"
#include "filter/nulls.hpp"
#include "filter/render.hpp"
#include "filter/validity.hpp"

namespace spile::filter {
namespace {

using Kind = Condition::Kind;
using WhereValidator = Dialect::WhereValidator;

constexpr std::size_t max_literal_length = 255;
constexpr std::string_view replacement_character = "\uFFFD";
constexpr std::string_view suspicious_words[] = {"SELECT", "UPDATE", "MODIFY", "INSERT", "DELETE",
                                                 "JOIN",   "LEFT",   "RIGHT",  "EXISTS"};

/// Class-1 rejects a keyword after a space, Class-2 one before a space or a parenthesis.
bool has_suspicious_word(std::string_view text, WhereValidator where_validator, bool spans_lines) {
  const std::string upper_text = upper(text);
  for (const std::string_view word : suspicious_words) {
    for (auto at = upper_text.find(word); at != std::string::npos; at = upper_text.find(word, at + 1)) {
      const char next = upper_text[at + word.size()];
      if (spans_lines || (where_validator != WhereValidator::Class2 && upper_text[at - 1] == ' ') ||
          (where_validator != WhereValidator::Class1 && (next == ' ' || next == '('))) {
        return true;
      }
    }
  }
  return false;
}

/// Control characters do not survive every route, and U+FFFD may stand for half a surrogate pair.
bool is_plain_literal(std::string_view value, const Dialect& dialect) {
  if (value.contains(replacement_character) ||
      std::ranges::any_of(value, [](unsigned char c) { return c < ' '; })) {
    return false;
  }
  const std::string literal = quote(value);
  const std::u16string units = literal.size() > dialect.line_width ? to_utf16(literal) : u"";
  const bool spans_lines = units.size() > dialect.line_width;
  if (units.size() > max_literal_length || (spans_lines && !find_multiline_indent(units, dialect.line_width)))
    return false;
  if (dialect.where_validator == WhereValidator::None) return true;
  const bool balanced = std::ranges::count(value, '(') == std::ranges::count(value, ')');
  return value.find_first_of("{}|") == std::string_view::npos &&
         (balanced || dialect.where_validator == WhereValidator::Class2) &&
         !has_suspicious_word(literal, dialect.where_validator, spans_lines);
}

/// Replaces all that SAP might reject by wildcards, and truncates the pattern to `max_length`.
std::string widen_pattern(std::string_view pattern, std::size_t max_length) {
  std::string wide_pattern;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (wide_pattern.size() + 2 > max_length) return wide_pattern + '%';
    const char c = pattern[i];
    const std::string ahead = upper(pattern.substr(i, 6));
    if ((c & 0x80) != 0) {
      // Databases disagree on whether _ is a byte, a unit or a character.
      if (!wide_pattern.ends_with('%')) wide_pattern += '%';
    } else if (c < ' ' || std::string_view("\\{}|()'").contains(c) ||
               std::ranges::any_of(suspicious_words, [&](auto word) { return ahead.starts_with(word); })) {
      wide_pattern += '_';
      if (c == '\\') ++i;
    } else {
      wide_pattern += c;
    }
  }
  return wide_pattern;
}

std::string escape_pattern(std::string_view value) {
  return replace_all(replace_all(replace_all(value, "\\", "\\\\"), "%", "\\%"), "_", "\\_");
}

Condition make_wide_like(const Field& field, std::string_view pattern, const Dialect& dialect) {
  const std::size_t max_length = std::min<std::size_t>(dialect.line_width - 2, 2 * std::max(field.length, 1));
  Condition wide_pattern = like(field, widen_pattern(pattern, max_length));
  return dialect.can_send(wide_pattern) ? wide_pattern : Condition{};
}

/// For a value that cannot be sent: the bound moves outward to the next one that can.
Condition widen_bound(const Field& field, Op op, std::string_view value) {
  const auto [below, above] = find_valid_neighbors(field, value);
  if (op == Op::Gt || op == Op::Ge) return below ? compare(field, Op::Gt, *below) : Condition{};
  return above ? compare(field, Op::Lt, *above) : Condition{};
}

Condition widen_equality(const Field& field, std::string_view value, const Dialect& dialect) {
  if (!fits_field(field, value)) return any({});
  Condition range = all({widen_bound(field, Op::Ge, value), widen_bound(field, Op::Le, value)});
  return range.is_always_true() ? make_wide_like(field, escape_pattern(value), dialect) : range;
}

Condition widen_list(const Condition& list, const Dialect& dialect) {
  std::vector<std::size_t> columns;
  std::vector<const Field*> fields;
  for (std::size_t i = 0; i < list.fields.size(); ++i) {
    if (!dialect.can_name(*list.fields[i])) continue;
    columns.push_back(i);
    fields.push_back(list.fields[i]);
  }
  if (fields.empty() || (list.negated && list.fields.size() > 1)) return {};
  std::vector<std::string> sendable;
  std::vector<Condition> alternatives(1);
  for (std::size_t row = 0; row < list.tuple_count(); ++row) {
    const auto tuple = list.tuple(row);
    const auto passes = [&](std::size_t i) { return dialect.can_send(*list.fields[i], tuple[i]); };
    if (std::ranges::all_of(columns, passes)) {
      for (const std::size_t i : columns) sendable.push_back(tuple[i]);
      continue;
    }
    std::vector<Condition> parts;
    for (const std::size_t i : columns) {
      const Field& field = *list.fields[i];
      parts.push_back(passes(i) ? compare(field, Op::Eq, tuple[i])
                                : widen_equality(field, tuple[i], dialect));
    }
    alternatives.push_back(all(std::move(parts)));
  }
  alternatives.front() = in(fields, std::move(sendable));
  return list.negated ? negate(std::move(alternatives.front())) : any(std::move(alternatives));
}

}  // namespace

bool Dialect::can_name(const Field& field) const {
  const Field* own = table->find(field.name);
  if (own == nullptr || is_lob(field)) return false;
  if (client_is_implied && own == table->fields.data() && own->type == "CLNT" && own->key) return false;
  return where_validator == WhereValidator::None ||
         !has_suspicious_word(" " + field.name + " ", where_validator, false);
}

bool Dialect::can_send(const Field& field, std::string_view value) const {
  // Readers without a WHERE validator do not use strict-mode SQL either, and accept any literal of the
  // field's format.
  const bool is_date_or_time = field.kind == FieldKind::Date || field.kind == FieldKind::Time;
  const bool is_tolerated =
      where_validator == WhereValidator::None &&
      (is_date_or_time ? value.empty() || (all_digits(value) && std::cmp_equal(value.size(), field.length))
                       : field.kind == FieldKind::Float);
  return (is_tolerated || is_valid_value(field, value)) && is_plain_literal(value, *this);
}

bool Dialect::can_send(const Condition& condition) const {
  const auto& fields = condition.fields;
  if (condition.kind == Kind::Fields ||
      !std::ranges::all_of(fields, [&](const Field* field) { return can_name(*field); })) {
    return false;
  }
  if (condition.kind == Kind::Like) {
    using enum FieldKind;
    const SapPattern pattern = to_sap_pattern(condition.values[0]);
    const FieldKind kind = fields[0]->kind;
    return (kind == Char || kind == String || kind == Numc || kind == Date || kind == Time) &&
           !(pattern.escaped && table->kind == "POOL") && is_plain_literal(pattern.text, *this) &&
           std::cmp_less_equal(to_utf16(pattern.text).size(), 2 * fields[0]->length);
  }
  for (std::size_t i = 0; i < condition.values.size(); ++i) {
    if (!can_send(*fields[i % fields.size()], condition.values[i])) return false;
  }
  return std::ranges::all_of(condition.parts, [&](const Condition& part) { return can_send(part); });
}

Condition Dialect::widen(const Condition& condition) const {
  if (condition.kind == Kind::All || condition.kind == Kind::Any) {
    std::vector<Condition> parts;
    parts.reserve(condition.parts.size());
    for (const auto& part : condition.parts) parts.push_back(widen(part));
    return condition.kind == Kind::All ? all(std::move(parts)) : any(std::move(parts));
  }
  if (can_send(condition)) return condition;
  if (condition.kind == Kind::In) return widen_list(condition, *this);
  if (condition.kind == Kind::Like && !condition.negated && can_name(*condition.fields[0])) {
    return make_wide_like(*condition.fields[0], condition.values[0], *this);
  }
  const bool is_bound = condition.kind == Kind::Compare && can_name(*condition.fields[0]);
  return is_bound ? widen_bound(*condition.fields[0], condition.op, condition.values[0]) : Condition{};
}

Condition Dialect::translate(const Condition& condition) const {
  return add_null_tests(widen(condition), *table);
}

std::pair<std::string, std::string> Dialect::find_enclosing_bounds(const Field& field,
                                                                   std::string_view value) const {
  if (field.kind != FieldKind::Char) {
    const auto [below, above] = find_valid_neighbors(field, value);
    return {below.value_or(""), above.value_or("")};
  }
  std::size_t size = 0;
  while (size + 1 < value.size() && (value[size] & 0x80) == 0 && can_send(field, value.substr(0, size + 1)))
    ++size;
  const std::string shared(value.substr(0, size));
  const auto nearest = [&](int step) {
    const int start = std::min<int>(static_cast<unsigned char>(value[size]), 0x7F);
    for (int c = start + step; c < 0x7F && c > 0; c += step) {
      std::string text = shared + static_cast<char>(c);
      if (c > ' ' && can_send(field, text)) return text;
    }
    return std::string(unpad<char>(shared));
  };
  return {nearest(-1), nearest(1)};
}

std::size_t Dialect::get_max_tuples_per_call(const Condition& list, std::size_t used_lines) const {
  constexpr std::size_t punctuation = 12;
  const std::size_t arity = list.fields.size();
  std::size_t longest = 0;
  for (std::size_t row = 0; row < list.tuple_count(); ++row) {
    std::size_t size = 0;
    for (std::size_t i = 0; i < arity; ++i) {
      size += list.tuple(row)[i].size() + (arity > 1 ? list.fields[i]->name.size() + punctuation : 5);
    }
    longest = std::max(longest, size);
  }
  const std::size_t lines = max_lines - std::min(max_lines, used_lines + reserved_bound_lines);
  const std::size_t fitting =
      longest <= line_width ? lines * (line_width / longest) : lines / (2 * longest / line_width + 1);
  return std::max<std::size_t>(std::min(fitting, max_values / arity), 1);
}

}  // namespace spile::filter
