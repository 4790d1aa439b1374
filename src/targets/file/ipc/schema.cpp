#include "targets/file/ipc/schema.hpp"

#include "targets/file/format_error.hpp"
#include "targets/rows/schema_node.hpp"

namespace spile::ipc {
namespace {

namespace schema_slot {
constexpr int endianness = 0, fields = 1, custom_metadata = 2;
}
namespace field_slot {
constexpr int name = 0, nullable = 1, type_tag = 2, type = 3, dictionary = 4, children = 5,
              custom_metadata = 6;
}
namespace dictionary_slot {
constexpr int id = 0, index_type = 1;
}
namespace pair_slot {
constexpr int key = 0, value = 1;
}

/// Limits the memory of a schema, since any number of offsets may refer to one string or table.
class StringDecoder {
 public:
  std::string decode_string(const FlatTable& table, int slot) {
    constexpr std::size_t max_total_bytes = 256 << 20;
    const std::string_view text = table.get_string(slot);
    total_bytes_ += sizeof(std::string) + text.size();
    if (total_bytes_ > max_total_bytes) throw FormatError("its Arrow schema is larger than 256 MB");
    return std::string(text);
  }

  Metadata decode_metadata(const FlatTable& table, int slot) {
    Metadata pairs;
    for (const FlatTable& pair : table.get_tables(slot))
      pairs.emplace_back(decode_string(pair, pair_slot::key), decode_string(pair, pair_slot::value));
    return pairs;
  }

 private:
  std::size_t total_bytes_ = 0;
};

StoredField decode_field(const FlatTable& field) {
  StoredField stored{
      decode_type(field.get_scalar<TypeTag>(field_slot::type_tag), field.get_table(field_slot::type))};
  if (const auto dictionary = field.find_table(field_slot::dictionary)) {
    const auto index_type = dictionary->find_table(dictionary_slot::index_type);
    stored.index_type =
        index_type ? decode_type(TypeTag::Int, *index_type) : DataType{.format = "i", .bit_width = 32};
    stored.dictionary_id = dictionary->get_scalar<std::int64_t>(dictionary_slot::id);
  }
  return stored;
}

void add_metadata(FlatTableBuilder& table, int slot, const Metadata& pairs) {
  if (pairs.empty()) return;
  std::vector<FlatTableBuilder> tables;
  for (const auto& [key, value] : pairs)
    tables.emplace_back().add_string(pair_slot::key, key).add_string(pair_slot::value, value);
  table.add_tables(slot, std::move(tables));
}

}  // namespace

StoredSchema decode_schema(const FlatTable& schema) {
  if (schema.get_scalar<std::int16_t>(schema_slot::endianness) != 0)
    throw FormatError("big-endian Arrow data is not supported");
  StringDecoder strings;
  SchemaNode root{.format = "+s", .metadata = strings.decode_metadata(schema, schema_slot::custom_metadata)};
  std::vector<StoredField> fields;
  for (const FlatTable& field : schema.get_tables(schema_slot::fields)) {
    fields.push_back(decode_field(field));
    root.children.push_back({.format = fields.back().type.format,
                             .name = strings.decode_string(field, field_slot::name),
                             .metadata = strings.decode_metadata(field, field_slot::custom_metadata),
                             .flags = field.get_bool(field_slot::nullable) ? ARROW_FLAG_NULLABLE : 0});
  }
  return {to_record_layout(export_schema(root)), std::move(fields)};
}

FlatTableBuilder encode_schema(const RecordLayout& layout) {
  const SchemaNode root = import_schema(to_schema(layout));
  std::vector<FlatTableBuilder> fields(layout.columns.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Column& column = layout.columns[i];
    auto [tag, parameters] = encode_type(column);
    fields[i]
        .add_string(field_slot::name, column.name)
        .add_scalar(field_slot::nullable, column.nullable)
        .add_scalar(field_slot::type_tag, tag)
        .add_table(field_slot::type, std::move(parameters))
        .add_tables(field_slot::children, {});  // older readers reject a field without it
    add_metadata(fields[i], field_slot::custom_metadata, root.children[i].metadata);
  }
  FlatTableBuilder schema;
  schema.add_tables(schema_slot::fields, std::move(fields));
  add_metadata(schema, schema_slot::custom_metadata, root.metadata);
  return schema;
}

StoredSchema make_stored_schema(const RecordLayout& layout) {
  StoredSchema schema{layout};
  for (const Column& column : layout.columns) {
    const auto [tag, parameters] = encode_type(column);
    schema.fields.push_back({decode_type(tag, FlatTable(parameters.serialize()))});
  }
  return schema;
}

}  // namespace spile::ipc
