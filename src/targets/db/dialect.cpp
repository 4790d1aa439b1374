#include "targets/db/dialect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "common/text.hpp"
#include "spile/error.hpp"

namespace spile {
namespace {

/// For a key of unknown length.
constexpr int assumed_key_length = 255;

bool is_letter(char character) { return (character | 0x20) >= 'a' && (character | 0x20) <= 'z'; }
bool is_identifier_char(char character) {
  return is_letter(character) || (character >= '0' && character <= '9') || character == '_';
}

std::string format_sized_type(const Column& column, std::string_view type, int max_length,
                              std::string_view long_type, bool allows_long_keys) {
  const int length =
      column.length == 0 && column.key && !allows_long_keys ? assumed_key_length : column.length;
  return length == 0 || length > max_length ? std::string(long_type)
                                            : fill_template(type, {{"n", std::to_string(length)}});
}

}  // namespace

std::string fill_template(std::string_view pattern,
                          std::initializer_list<std::pair<std::string_view, std::string_view>> variables) {
  std::string text;
  for (std::size_t open = 0; (open = pattern.find('{')) != std::string_view::npos;) {
    const std::size_t close = pattern.find('}', open);
    const auto word = pattern.substr(open + 1, close - open - 1);
    const auto* found = std::ranges::find(variables, word, [](const auto& pair) { return pair.first; });
    if (found == variables.end())
      throw std::logic_error(fmt::format("no value for template variable {}", word));
    text.append(pattern.substr(0, open)).append(found->second);
    pattern.remove_prefix(close + 1);
  }
  return text.append(pattern);
}

std::string Dialect::quote(std::string_view identifier) const {
  std::string text(1, quotes[0]);
  for (const char character : identifier) {
    if (requires_simple_identifiers ? character == quotes[1] || character == '\\' : character == quotes[1])
      text += requires_simple_identifiers ? '\\' : character;
    text += character;
  }
  return text + quotes[1];
}

std::string Dialect::quote(const TableName& table) const {
  const auto part = [&](const std::string& text) { return text.empty() ? "" : quote(text) + "."; };
  return part(table.catalog) + part(table.schema) + quote(table.table);
}

std::string Dialect::quote_literal(std::string_view text) const {
  std::string quoted = std::string(literal_prefix) + '\'';
  for (const char character : text) {
    if (backslash_escapes && (character == '\n' || character == '\r')) {
      quoted += character == '\n' ? "\\n" : "\\r";
      continue;
    }
    if (character == '\'' || (backslash_escapes && character == '\\'))
      quoted += backslash_escapes ? '\\' : '\'';
    quoted += character;
  }
  return quoted + '\'';
}

std::string Dialect::normalize_identifier(std::string_view identifier) const {
  std::string text(identifier);
  if (requires_simple_identifiers) std::ranges::replace_if(text, std::not_fn(is_identifier_char), '_');
  if (name == "oracle") std::ranges::replace(text, '"', '_');  // which it has no way to quote
  if (text.size() > max_identifier_bytes) {
    throw UsageError({.problem = fmt::format("the name {} is longer than the {} bytes that {} allows", text,
                                             max_identifier_bytes, name),
                      .remedy = "choose a shorter one"});
  }
  if (text.empty() || !is_letter(text[0]) || !std::ranges::all_of(text, is_identifier_char)) return text;
  return case_folding == Case::Lower ? lower(text) : case_folding == Case::Upper ? upper(text) : text;
}

TableName Dialect::parse_table_name(std::string_view text, bool fold) const {
  const auto throw_invalid = [&] {
    throw UsageError(
        {.problem = fmt::format("--table cannot be '{}'", text),
         .remedy = "give NAME or SCHEMA.NAME, with double quotes around a part that holds a dot"});
  };
  std::vector<std::string> parts;
  for (std::string_view remaining = trim(text);; remaining.remove_prefix(1)) {
    std::string& part = parts.emplace_back();
    if (remaining.starts_with('"') || remaining.starts_with(quotes[0])) {
      const char close = remaining[0] == '"' ? '"' : quotes[1];
      for (bool doubled = true; doubled;) {
        const auto end = remaining.find(close, 1);
        if (end == std::string_view::npos) throw_invalid();
        doubled = remaining.substr(end + 1).starts_with(close);
        part += remaining.substr(1, doubled ? end : end - 1);
        remaining.remove_prefix(end + 1);
      }
    } else {
      const auto unquoted = remaining.substr(0, remaining.find('.'));
      part = fold ? normalize_identifier(trim(unquoted)) : std::string(trim(unquoted));
      remaining.remove_prefix(unquoted.size());
    }
    if (part.empty() || parts.size() > 2 || !(remaining.empty() || remaining.starts_with('.')))
      throw_invalid();
    if (remaining.empty()) return {.schema = parts.size() == 2 ? parts[0] : "", .table = parts.back()};
  }
}

std::string Dialect::quote_columns(const RecordLayout& layout, std::string_view prefix) const {
  std::string text;
  for (const auto& column : layout.columns) {
    text.append(text.empty() ? "" : ", ").append(prefix).append(quote(column.name));
  }
  return text;
}

std::string Dialect::format_column_type(const Column& column) const {
  const auto decimal = [&](int precision, int scale) {
    // SQLite keeps other numbers as doubles, so there all digits count and not only the integer digits.
    const int integer_digits = name != "sqlite"                     ? precision - scale
                               : column.type == ColumnType::Decimal ? column.get_significant_digits()
                                                                    : precision;
    const bool wide = scale > types.max_scale || integer_digits > types.max_integer_digits;
    return fill_template(wide ? types.wide_decimal : types.decimal,
                         {{"p", std::to_string(std::max(precision, scale))}, {"s", std::to_string(scale)}});
  };
  switch (column.type) {
    case ColumnType::Bool:
      return std::string(types.boolean);
    case ColumnType::Integer: {
      const int bytes = column.bytes * (column.is_unsigned ? 2 : 1);
      if (bytes > 8) return decimal(20, 0);
      return std::string(bytes <= 2 ? types.int16 : bytes == 4 ? types.int32 : types.int64);
    }
    case ColumnType::Real:
      return std::string(types.real);
    case ColumnType::Decimal:
      return decimal(column.precision, column.scale);
    case ColumnType::Binary:
      return format_sized_type(column, types.binary, types.max_binary_length, types.long_binary,
                               types.allows_long_keys);
    case ColumnType::Date:
      return std::string(types.date);
    case ColumnType::Time:
      if (!types.time.empty()) return std::string(types.time);
      return format_column_type({.length = column.sap_type.empty() ? 18 : 6});
    case ColumnType::Timestamp:
      return std::string(column.zone.empty() ? types.timestamp : types.timestamp_tz);
    default:
      return format_sized_type(column, types.text, types.max_text_length, types.long_text,
                               types.allows_long_keys)
          .append(types.collation);
  }
}

const Dialect& find_dialect(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> name_aliases[] = {
      {"postgres", "postgresql"}, {"mariadb", "mysql"}, {"mssql", "sqlserver"}, {"sql-server", "sqlserver"}};
  std::string requested = lower(trim(name));
  for (const auto& [alias, canonical] : name_aliases) {
    if (requested == alias) requested = canonical;
  }
  std::vector<std::string> names;
  for (const auto& dialect : get_dialects()) {
    if (dialect.name == requested) return dialect;
    names.emplace_back(dialect.name);
  }
  throw UsageError({.problem = fmt::format("there is no SQL dialect '{}'", name),
                    .remedy = "give one of " + join(names, ", ")});
}

}  // namespace spile
