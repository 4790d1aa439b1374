#include "targets/file/parquet/file_layout.hpp"

#include <algorithm>

#include "targets/convert/parse.hpp"
#include "targets/file/ipc/schema_message.hpp"
#include "targets/file/parquet/byte_cursor.hpp"
#include "targets/file/parquet/field_id.hpp"
#include "targets/file/parquet/schema_tree.hpp"
#include "targets/rows/format.hpp"

namespace spile::pages {
namespace {

constexpr std::string_view arrow_schema_key = "ARROW:schema";

std::string encode_arrow_schema(const RecordLayout& layout) {
  const std::string message = encode_schema_message(layout);
  std::string text(2 * message.size() + 8, '\0');
  text.resize(write_binary(text.data(), message, true) - text.data());
  return text;
}

std::optional<RecordLayout> decode_arrow_schema(const Footer& footer) {
  const KeyValue* pair = find_key_value(footer, arrow_schema_key);
  if (pair == nullptr) return std::nullopt;
  const auto message = parse_base64(pair->value.value_or(""));
  if (!message) throw_malformed("ARROW:schema is not base64");
  try {
    return decode_schema_message(*message);
  } catch (const Error& error) {
    throw FormatError("its ARROW:schema is invalid: " + error.problem());
  }
}

void apply_arrow_field(Column& column, const Column& field) {
  if (column.type == ColumnType::Integer && field.type == ColumnType::Text)
    throw FormatError("column " + column.name + " has the unsupported Arrow type duration");
  const std::string id = find_metadata(column.metadata, field_id_key);
  column.metadata = field.metadata;
  if (!id.empty() && id != find_metadata(field.metadata, field_id_key))
    set_metadata(column.metadata, field_id_key, id);
  column.is_time_text = field.is_time_text;
  if (!column.zone.empty() && !field.zone.empty()) column.zone = field.zone;
}

}  // namespace

Footer make_footer(const RecordLayout& layout) {
  Footer footer;
  footer.schema.push_back({.repetition = Repetition::Required,
                           .name = "schema",
                           .child_count = static_cast<std::int32_t>(layout.columns.size())});
  for (const Column& column : layout.columns) footer.schema.push_back(make_schema_element(column));
  Metadata pairs = layout.metadata;
  set_metadata(pairs, arrow_schema_key, encode_arrow_schema(layout));
  // This key tells Spark that dates are proleptic Gregorian. Without it, Spark 3 rejects those before 1582.
  set_metadata(pairs, "org.apache.spark.version", "3.0.0");
  auto& key_values = footer.key_values.emplace();
  for (auto& [key, value] : pairs) key_values.push_back({std::move(key), std::move(value)});
  return footer;
}

std::vector<StoredType> parse_stored_types(const Footer& footer) {
  std::vector<StoredType> types;
  const SchemaNode root = build_schema_tree(footer.schema);
  for (const SchemaNode& node : root.children) {
    if (!node.is_leaf() || node.repetition_level > 0) parse_column_format(node.element.name, "+s");  // throws
    types.push_back(parse_stored_type(node.element));
  }
  return types;
}

RecordLayout parse_layout(const Footer& footer) {
  RecordLayout layout;
  for (StoredType& type : parse_stored_types(footer)) layout.columns.push_back(std::move(type.column));
  if (const auto arrow = decode_arrow_schema(footer);
      arrow && arrow->columns.size() == layout.columns.size()) {
    layout.metadata = arrow->metadata;
    for (std::size_t i = 0; i < layout.columns.size(); ++i)
      apply_arrow_field(layout.columns[i], arrow->columns[i]);
  } else if (footer.key_values) {
    for (const auto& [key, value] : *footer.key_values) {
      if (key != arrow_schema_key) layout.metadata.emplace_back(key, value.value_or(""));
    }
  }
  return to_record_layout(to_schema(layout));  // derives keys, lengths and descriptions from the metadata
}

const KeyValue* find_key_value(const Footer& footer, std::string_view key) {
  if (!footer.key_values) return nullptr;
  const auto found = std::ranges::find(*footer.key_values, key, &KeyValue::key);
  return found == footer.key_values->end() ? nullptr : &*found;
}

}  // namespace spile::pages
