#include "targets/rows/layout.hpp"

#include <fmt/format.h>

#include <bit>

#include "common/text.hpp"
#include "spile/error.hpp"
#include "spile/table.hpp"
#include "targets/rows/schema_node.hpp"

namespace spile {
namespace {

using enum ColumnType;

constexpr std::string_view integer_formats = "csilCSIL";
constexpr std::string_view time_format_key = "spile.time_format";

Column parse_arrow_type(std::string_view name, std::string_view format) {
  if (const auto at = integer_formats.find(format); format.size() == 1 && at != std::string_view::npos) {
    return {.type = Integer, .bytes = 1 << (at % 4), .is_unsigned = at >= 4};
  }
  if (format == "b") return {.type = Bool};
  if (format == "e" || format == "f" || format == "g") return {.type = Real, .bytes = format == "g" ? 8 : 4};
  if (format == "z" || format == "Z" || format == "vz" || format.starts_with("w:")) return {.type = Binary};
  if (format.starts_with("td")) return {.type = Date};
  if (format.starts_with("tt")) return {.type = Time, .nanos = format[2] == 'n'};
  if (format.starts_with("ts")) {
    return {.type = Timestamp, .nanos = format[2] == 'n', .zone = std::string(format.substr(4))};
  }
  if (format.starts_with("d:")) {
    const auto parts = split(format.substr(2), ',');
    const int precision = std::stoi(parts.at(0));
    const int scale = std::stoi(parts.at(1));
    if (precision <= 38 && scale >= 0 && scale <= 38) {
      return {.type = Decimal, .precision = precision, .scale = scale};
    }
  } else if (!format.starts_with('+')) {
    return {.type = Text};  // also nulls, durations and intervals
  }
  throw UsageError({.problem = fmt::format("column {} is a list, a structure or a decimal of over 38 digits, "
                                           "which targets do not support",
                                           name),
                    .remedy = "cast it to text"});
}

/// The maximum length of a field as text, whatever its type.
int get_max_text_length(const Field& field) {
  switch (field.kind) {
    case FieldKind::Char:
    case FieldKind::Numc:
    case FieldKind::Date:
    case FieldKind::Time:
    case FieldKind::String:
      return field.length;
    case FieldKind::Raw:
      return field.length * 2;
    case FieldKind::RawString:
    case FieldKind::Unknown:
      return 0;
    default:
      return 48;  // any number with sign and exponent, or a time stamp
  }
}

}  // namespace

std::string find_metadata(const Metadata& pairs, std::string_view key) {
  for (const auto& pair : pairs) {
    if (pair.first == key) return pair.second;
  }
  return {};
}

void set_metadata(Metadata& pairs, std::string_view key, std::string value) {
  std::erase_if(pairs, [&](const auto& pair) { return pair.first == key; });
  if (!value.empty()) pairs.emplace_back(key, std::move(value));
}

Column parse_column_format(std::string name, std::string_view format) {
  Column column = parse_arrow_type(name, format);
  column.name = std::move(name);
  return column;
}

int Column::width() const {
  if (type == Integer || type == Real) return bytes;
  if (type == Decimal) return 16;
  return type == Date ? 4 : 8;
}

int Column::get_significant_digits() const {
  if (sap_type != "CURR") return precision;
  return static_cast<int>(parse_integer(find_metadata(metadata, metadata::length)).value_or(precision));
}

std::string Column::format() const {
  switch (type) {
    case Bool:
      return "b";
    case Integer:
      return {integer_formats[std::countr_zero(static_cast<unsigned>(bytes)) + (is_unsigned ? 4 : 0)]};
    case Real:
      return bytes == 4 ? "f" : "g";
    case Decimal:
      return fmt::format("d:{},{}", precision, scale);
    case Binary:
      return "z";
    case Date:
      return "tdD";
    case Time:
      return nanos ? "ttn" : "ttu";
    case Timestamp:
      return (nanos ? "tsn:" : "tsu:") + zone;
    default:
      return "u";
  }
}

int RecordLayout::find(std::string_view name) const {
  const std::string upper_name = upper(name);
  int found = -1;
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (columns[i].name == name) return i;
    if (found < 0 && columns[i].name.size() == name.size() && upper(columns[i].name) == upper_name) found = i;
  }
  return found;
}

std::vector<int> RecordLayout::get_key_indices() const {
  std::vector<int> indices;
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (columns[i].key) indices.push_back(i);
  }
  return indices;
}

RecordLayout RecordLayout::select(const std::vector<int>& indices) const {
  RecordLayout selected{.table = table, .description = description, .metadata = metadata};
  for (const int index : indices) selected.columns.push_back(columns[index]);
  return selected;
}

RecordLayout to_record_layout(const Schema& schema) {
  SchemaNode root = import_schema(schema);
  RecordLayout layout{.metadata = std::move(root.metadata)};
  layout.table = find_metadata(layout.metadata, metadata::table);
  layout.description = find_metadata(layout.metadata, metadata::description);
  for (SchemaNode& field : root.children) {
    Column column =
        parse_column_format(field.name, field.dictionary.empty() ? field.format : field.dictionary[0].format);
    column.nullable = (field.flags & ARROW_FLAG_NULLABLE) != 0;
    column.metadata = std::move(field.metadata);
    // An extension's name would no longer fit the storage that we give the column.
    std::erase_if(column.metadata,
                  [](const auto& pair) { return pair.first.starts_with("ARROW:extension"); });
    column.key = find_metadata(column.metadata, metadata::key) == "true";
    column.sap_type = find_metadata(column.metadata, metadata::type);
    column.description = find_metadata(column.metadata, metadata::description);
    const int length =
        static_cast<int>(parse_integer(find_metadata(column.metadata, metadata::length)).value_or(0));
    if (column.type == Binary) column.length = length;
    if (column.type == Text && !column.sap_type.empty()) {
      column.length = get_max_text_length(make_field(column.name, column.sap_type, length));
    }
    column.is_time_text = column.type == Text && !find_metadata(column.metadata, time_format_key).empty();
    layout.columns.push_back(std::move(column));
  }
  return layout;
}

Schema to_schema(const RecordLayout& layout) {
  SchemaNode root{.format = "+s", .metadata = layout.metadata};
  for (const auto& column : layout.columns) {
    Metadata pairs = column.metadata;
    set_metadata(pairs, time_format_key, column.is_time_text ? "hh:mm:ss" : "");
    root.children.push_back(
        {column.format(), column.name, std::move(pairs), column.nullable ? ARROW_FLAG_NULLABLE : 0});
  }
  return export_schema(root);
}

}  // namespace spile
