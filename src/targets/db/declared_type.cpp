// Reads the type that a column was declared with.

#include <algorithm>

#include "common/text.hpp"
#include "targets/db/dialect.hpp"

namespace spile {
namespace {

using enum ColumnType;
using Unit = ColumnLimits::Unit;

constexpr int utf8_code_page = 65001;

/// A declaration such as "timestamp(3) with time zone", split into its words and its numeric parameters.
struct DeclaredType {
  std::string words;
  std::vector<int> parameters;
  int code_page = 0;  ///< from a word such as cp1252
  bool in_bytes = false;
  bool is_unsigned = false;
};

DeclaredType parse_declared_type(std::string_view text) {
  DeclaredType declared;
  std::string remaining = lower(text);
  if (const auto open = remaining.find('('), close = remaining.rfind(')');
      open < close && close != std::string::npos) {
    for (const auto& part : split(std::string_view(remaining).substr(open + 1, close - open - 1), ',')) {
      const std::string_view size = trim(part);
      declared.in_bytes = size.ends_with(" byte");
      if (const auto number = parse_integer(size.substr(0, size.find(' ')))) {
        declared.parameters.push_back(static_cast<int>(std::clamp<std::int64_t>(*number, -1000, 1 << 30)));
      }
    }
    remaining.replace(open, close - open + 1, " ");
  }
  for (const auto& word : split(remaining, ' ')) {
    if (word == "unsigned") {
      declared.is_unsigned = true;
    } else if (word.starts_with("cp") && all_digits(word.substr(2))) {
      declared.code_page = static_cast<int>(parse_integer(word.substr(2)).value_or(0));
    } else if (!word.empty() && word != "zerofill") {
      declared.words += (declared.words.empty() ? "" : " ") + word;
    }
  }
  return declared;
}

struct KnownType {
  std::string_view words;  ///< each enclosed in `|`
  Column column;
};

const KnownType known_types[] = {
    {"|boolean|bool|", {.type = Bool}},
    {"|tinyint|", {.type = Integer, .bytes = 1}},
    {"|smallint|", {.type = Integer, .bytes = 2}},
    {"|mediumint|",
     {.type = Integer, .bytes = 4, .limits = {.min_value = -8'388'608, .max_value = 8'388'607}}},
    {"|integer|int|", {.type = Integer, .bytes = 4}},
    {"|bigint|int64|", {.type = Integer}},
    {"|real|binary_float|", {.type = Real, .bytes = 4}},
    {"|double|double precision|float|float64|binary_double|", {.type = Real}},
    {"|decimal|numeric|number|bignumeric|decimal_text|", {.type = Decimal}},
    {"|smalldecimal|", {.type = Decimal, .limits = {.significant_digits = 16}}},
    {"|varchar|character varying|varchar2|text|string|clob|nclob|ntext|mediumtext|longtext|citext|", {}},
    {"|nvarchar|nvarchar2|", {.limits = {.unit = Unit::Utf16}}},
    {"|char|character|bpchar|", {.limits = {.is_space_padded = true}}},
    {"|nchar|", {.limits = {.unit = Unit::Utf16, .is_space_padded = true}}},
    {"|varbinary|binary|raw|bytea|bytes|blob|mediumblob|longblob|image|", {.type = Binary}},
    {"|date|", {.type = Date}},
    {"|time|time without time zone|", {.type = Time}},
    {"|timestamp|timestamp without time zone|datetime|datetime2|timestamp_ntz|", {.type = Timestamp}},
    {"|timestamp_ns|", {.type = Timestamp, .nanos = true}},
    {"|timestamp with time zone|timestamp with local time zone|timestamptz|timestamp_tz|timestamp_ltz|",
     {.type = Timestamp, .zone = "UTC"}},
    {"|smalldatetime|",
     {.type = Timestamp,
      .limits = {.min_value = -2'208'988'800, .max_value = 3'453'321'540, .whole_minutes = true}}},
    // Targets of aliases: types with a restricted range.
    {"|unix timestamp|",
     {.type = Timestamp, .zone = "UTC", .limits = {.min_value = 1, .max_value = 2'147'483'647}}},
    {"|datetime from 1753|",
     {.type = Timestamp, .limits = {.min_value = -6'847'804'800, .max_value = 253'402'300'799}}},
};

/// SQLite stores by affinity, whatever else a declaration seems to promise.
void apply_affinity(Column& column, std::string_view words) {
  const auto has = [&](std::string_view part) { return words.contains(part); };
  const bool text = has("char") || has("clob") || has("text");
  if (has("int")) {
    column = {.type = Integer};
  } else if (has("real") || has("floa") || has("doub")) {
    column = {.type = Real};
  } else if (text || words.empty()) {
    column.limits = {};
  } else if (column.type == Text) {
    column = {.type = has("blob") ? Binary : Number};
  }
  if (!text && (column.type == Decimal || column.type == Number)) column.limits.significant_digits = 15;
}

}  // namespace

Column Dialect::parse_column_type(std::string_view declared_text) const {
  DeclaredType declared = parse_declared_type(declared_text);
  if (const auto alias = std::ranges::find(aliases, declared.words, &Alias::declared);
      alias != aliases.end()) {
    const DeclaredType meaning = parse_declared_type(alias->meaning);
    declared.words = meaning.words;
    declared.is_unsigned = declared.is_unsigned || meaning.is_unsigned;
    declared.in_bytes = declared.in_bytes || meaning.in_bytes;
    if (declared.parameters.empty()) declared.parameters = meaning.parameters;
  }
  const auto* known = std::ranges::find_if(
      known_types, [&](const KnownType& type) { return type.words.contains("|" + declared.words + "|"); });
  Column column =
      known != std::end(known_types) ? known->column : Column{.limits = {.is_unknown_type = true}};
  const auto number = [&](std::size_t i, int default_value) {
    return i < declared.parameters.size() ? declared.parameters[i] : default_value;
  };
  if (column.type == Integer) {
    column.is_unsigned = declared.is_unsigned;
    if (declared.is_unsigned && column.limits.max_value > 0)
      column.limits = {.max_value = 2 * column.limits.max_value + 1};
  } else if (column.type == Decimal) {
    column.precision = number(0, 0);
    column.scale = number(1, 0);
    if (column.precision == 0 || column.precision > 38 || column.scale < 0 ||
        column.scale > column.precision) {
      column.type = Number;
    }
    if (column.precision == 0 && column.limits.significant_digits == 0)
      column.limits.significant_digits = types.decimal_float_digits;
  } else if (column.type == Time || column.type == Timestamp) {
    column.limits.fraction_digits = number(0, column.limits.whole_minutes ? 0 : column.nanos ? 9 : 6);
  } else if (column.is_variable_length() && !column.limits.is_unknown_type) {
    column.length = std::max(number(0, 0), 0);
    if (declared.in_bytes || declared.code_page != 0) column.limits.unit = Unit::Bytes;
    if (declared.code_page != utf8_code_page) column.limits.code_page = declared.code_page;
  }
  if (name == "sqlite") apply_affinity(column, declared.words);
  return column;
}

}  // namespace spile
