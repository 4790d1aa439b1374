#include "targets/file/parquet/json_writer.hpp"

#include <fmt/format.h>

#include <bit>
#include <nlohmann/json.hpp>

#include "common/text.hpp"
#include "spile/error.hpp"
#include "targets/file/parquet/column_reader.hpp"
#include "targets/file/parquet/file_writer.hpp"
#include "targets/file/parquet/json_shape.hpp"
#include "targets/file/parquet/packing.hpp"

namespace spile::pages {
namespace {

using Json = nlohmann::json;

constexpr std::size_t group_rows = 10'000;

FieldSchema make_group(SchemaElement group, const std::vector<FieldSchema>& members) {
  group.child_count = static_cast<std::int32_t>(members.size());
  FieldSchema elements{std::move(group)};
  for (const FieldSchema& member : members) elements.append_range(member);
  return elements;
}

void require_type(bool has_type, const SchemaNode& node, const Json& value) {
  if (has_type) return;
  throw TargetError({.problem = fmt::format("cannot write this JSON {} to the Parquet field {}",
                                            value.type_name(), join(node.path, "."))});
}

/// Splits rows into the levels and values of their leaves.
class RowShredder {
 public:
  explicit RowShredder(const SchemaNode& root)
      : root_(root), nodes_(root.list_leaves()), leaves_(nodes_.size()) {}

  void add_row(const Json& row) { add_occurrence(root_, JsonShape::Object, row, 0); }

  /// Returns one plain page.
  EncodedChunk encode_column(int index, PageCompressor& compressor) const {
    const SchemaNode& node = *nodes_[index];
    const auto& [levels, values, booleans] = leaves_[index];
    const std::size_t count = levels.definition.size();
    Buffer page;
    const auto add_levels = [&](std::span<const std::uint16_t> numbers, unsigned max_level) {
      if (max_level > 0) write_levels(page, numbers, count, std::bit_width(max_level));
    };
    add_levels(levels.repetition, node.repetition_level);
    add_levels(levels.definition, node.definition_level);
    page.append(values.data(), values.size());
    write_bit_packed(page, booleans, 1);
    return {.pages = {{compressor.compress(page), page.size(), count}},
            .null_count =
                std::ssize(levels.definition) - std::ranges::count(levels.definition, node.definition_level)};
  }

 private:
  struct Leaf {
    Levels levels;
    Buffer values;
    std::vector<std::uint16_t> booleans;
  };

  /// Adds an entry to each leaf of `node`.
  void add_levels(const SchemaNode& node, int definition_level, int repetition_level) {
    for (const SchemaNode& child : node.children) add_levels(child, definition_level, repetition_level);
    if (!node.is_leaf()) return;
    leaves_[node.column_index].levels.definition.push_back(definition_level);
    leaves_[node.column_index].levels.repetition.push_back(repetition_level);
  }

  void add_scalar(const SchemaNode& node, const Json& value) {
    Leaf& leaf = leaves_[node.column_index];
    if (node.element.type == PhysicalType::Boolean) {
      require_type(value.is_boolean(), node, value);
      leaf.booleans.push_back(value.get<bool>() ? 1 : 0);
    } else if (node.element.type == PhysicalType::ByteArray) {
      require_type(value.is_string(), node, value);
      append_text(leaf.values, value.get_ref<const std::string&>());
    } else {
      require_type(value.is_number_integer(), node, value);
      const auto number = value.get<std::int64_t>();
      const bool is_wide = node.element.type == PhysicalType::Int64;
      require_type(
          (is_wide || std::in_range<std::int32_t>(number)) && (number >= 0 || !value.is_number_unsigned()),
          node, value);
      leaf.values.append(&number, is_wide ? sizeof(std::int64_t) : sizeof(std::int32_t));
    }
  }

  /// Adds the value of a field whose parent is present. It is an array for a repeated field.
  void add_field(const SchemaNode& node, JsonShape parent, const Json& value, int repetition_level) {
    const bool is_repeated = node.element.repetition == Repetition::Repeated;
    require_type(
        is_repeated ? value.is_array() : !value.is_null() || node.element.repetition == Repetition::Optional,
        node, value);
    if (is_repeated ? value.empty() : value.is_null())
      return add_levels(node, node.definition_level - 1, repetition_level);
    const JsonShape shape = get_json_shape(node, parent);
    if (!is_repeated) return add_occurrence(node, shape, value, repetition_level);
    for (const Json& item : value)
      add_occurrence(node, shape, item, std::exchange(repetition_level, node.repetition_level));
  }

  void add_occurrence(const SchemaNode& node, JsonShape shape, const Json& value, int repetition_level) {
    if (shape == JsonShape::Scalar) {
      add_scalar(node, value);
      return add_levels(node, node.definition_level, repetition_level);
    }
    if (shape == JsonShape::Wrapper) return add_field(node.children.front(), shape, value, repetition_level);
    if (shape == JsonShape::Entry) {
      for (const int i : {0, 1}) add_field(node.children[i], shape, value[i], repetition_level);
      return;
    }
    require_type(value.is_object(), node, value);
    if (shape == JsonShape::Map) {
      Json entries = Json::array();
      for (const auto& [key, member] : value.items()) entries.push_back(Json::array({key, member}));
      return add_field(node.children.front(), shape, entries, repetition_level);
    }
    const Json null;
    for (const SchemaNode& child : node.children) {
      const auto member = value.find(child.element.name);
      add_field(child, shape, member == value.end() ? null : *member, repetition_level);
    }
  }

  const SchemaNode& root_;
  std::vector<const SchemaNode*> nodes_;
  std::vector<Leaf> leaves_;
};

}  // namespace

FieldSchema make_scalar_field(std::string name, PhysicalType type) {
  if (type == PhysicalType::ByteArray)
    return {make_schema_element({.name = std::move(name), .type = ColumnType::Text})};
  return {{.type = type, .repetition = Repetition::Optional, .name = std::move(name)}};
}

FieldSchema make_struct_field(std::string name, const std::vector<FieldSchema>& members) {
  return make_group({.repetition = Repetition::Optional, .name = std::move(name)}, members);
}

FieldSchema make_text_list_field(std::string name) {
  return make_group({.repetition = Repetition::Optional,
                     .name = std::move(name),
                     .converted_type = ConvertedType::List,
                     .logical_type = LogicalType{.list = Empty{}}},
                    {make_group({.repetition = Repetition::Repeated, .name = "list"},
                                {make_scalar_field("element", PhysicalType::ByteArray)})});
}

FieldSchema make_text_map_field(std::string name) {
  FieldSchema key = make_scalar_field("key", PhysicalType::ByteArray);
  key.front().repetition = Repetition::Required;
  return make_group({.repetition = Repetition::Optional,
                     .name = std::move(name),
                     .converted_type = ConvertedType::Map,
                     .logical_type = LogicalType{.map = Empty{}}},
                    {make_group({.repetition = Repetition::Repeated, .name = "key_value"},
                                {key, make_scalar_field("value", PhysicalType::ByteArray)})});
}

void write_json_rows(Output& output, const std::vector<FieldSchema>& fields, std::span<const Json> rows,
                     Compression codec) {
  const Footer footer{.schema = make_group({.repetition = Repetition::Required, .name = "schema"}, fields)};
  const SchemaNode root = build_schema_tree(footer.schema);
  ParquetFileWriter writer(footer, codec);
  PageCompressor compressor(codec);
  writer.open(output);
  while (!rows.empty()) {
    const auto group = rows.first(std::min(group_rows, rows.size()));
    rows = rows.subspan(group.size());
    RowShredder shredder(root);
    for (const Json& row : group) shredder.add_row(row);
    writer.write_row_group(std::ssize(group),
                           [&](int column) { return shredder.encode_column(column, compressor); });
  }
  writer.finish();
}

}  // namespace spile::pages
