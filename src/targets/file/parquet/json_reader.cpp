#include "targets/file/parquet/json_reader.hpp"

#include <simdutf.h>

#include <nlohmann/json.hpp>

#include "targets/file/parquet/column_reader.hpp"
#include "targets/file/parquet/footer.hpp"
#include "targets/file/parquet/json_shape.hpp"

namespace spile::pages {
namespace {

using Json = nlohmann::json;

constexpr std::int64_t block_bytes = 4 << 20;
constexpr std::int64_t batch_entries = 1024;
constexpr const char* level_mismatch = "the levels of nested columns do not match";

/// The entries of a leaf column, one at a time.
class LeafCursor {
 public:
  LeafCursor(const SchemaNode& leaf, const StoredType& type, PageReader pages, PageDecompressor& decompressor,
             std::int64_t entry_count)
      : column_(type.column),
        reader_(std::move(pages), decompressor, type, leaf.definition_level, leaf.repetition_level),
        unread_count_(entry_count) {
    read_batch();
  }

  bool is_at_end() const { return index_ == std::ssize(levels_.definition); }
  int get_definition_level() const {
    require_valid(!is_at_end(), level_mismatch);
    return levels_.definition[index_];
  }
  /// 0 at the end, as at the start of a row.
  int get_repetition_level() const { return is_at_end() ? 0 : levels_.repetition[index_]; }

  Json get_value() const {
    require_valid(!is_at_end() && !values_.is_null(index_), level_mismatch);
    if (column_.type == ColumnType::Bool) return values_.get_bool(index_);
    if (column_.type == ColumnType::Integer && !column_.is_unsigned)
      return static_cast<std::int64_t>(values_.get_integer(column_, index_));
    if (column_.type != ColumnType::Text)
      throw FormatError("column " + column_.name + " is not a boolean, a signed integer or text");
    require_valid(simdutf::validate_utf8(values_.bytes(index_)), "a string is not UTF-8");
    return values_.bytes(index_);
  }

  void advance() {
    if (++index_ == std::ssize(levels_.definition)) read_batch();
  }

 private:
  void read_batch() {
    const std::int64_t count = std::min(unread_count_, batch_entries);
    values_ = reader_.read(count, &levels_);
    unread_count_ -= count;
    index_ = 0;
  }

  Column column_;
  ColumnReader reader_;
  std::int64_t unread_count_;
  ColumnArray values_;
  Levels levels_;
  std::int64_t index_ = 0;
};

/// A schema node that is read.
struct Field {
  const SchemaNode* node;
  JsonShape shape;
  std::size_t first_leaf;  ///< its range among the leaves that are read
  std::size_t end_leaf;
  std::vector<Field> children;
};

/// Appends the leaves of the result to `leaves`.
Field select_fields(const SchemaNode& node, JsonShape shape,
                    const std::function<bool(std::string_view)>& is_ignored,
                    std::vector<const SchemaNode*>& leaves) {
  Field field{&node, shape, leaves.size()};
  if (node.is_leaf()) leaves.push_back(&node);
  for (const SchemaNode& child : node.children) {
    if (is_ignored(child.element.name)) continue;
    Field selected = select_fields(child, get_json_shape(child, shape), is_ignored, leaves);
    if (selected.end_leaf > selected.first_leaf) field.children.push_back(std::move(selected));
  }
  field.end_leaf = leaves.size();
  return field;
}

/// Assembles the rows of a row group from the levels of its leaves.
class RowAssembler {
 public:
  RowAssembler(const InputFile& file, const RowGroup& group, const std::vector<const SchemaNode*>& leaves) {
    std::vector<PageReader> chunks;
    chunks.reserve(leaves.size());
    for (const SchemaNode* leaf : leaves)
      chunks.emplace_back(file, group.columns[leaf->column_index].metadata, block_bytes);
    prefetch_first_blocks(file, chunks);
    cursors_.reserve(leaves.size());
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      cursors_.emplace_back(*leaves[i], parse_stored_type(leaves[i]->element), std::move(chunks[i]),
                            decompressor_, group.columns[leaves[i]->column_index].metadata.value_count);
    }
  }

  bool is_at_end() const { return std::ranges::all_of(cursors_, &LeafCursor::is_at_end); }

  Json read_row(const Field& root) {
    require_valid(std::ranges::all_of(
                      cursors_, [](const LeafCursor& cursor) { return cursor.get_repetition_level() == 0; }),
                  level_mismatch);
    return read_occurrence(root);
  }

 private:
  /// The value of a field whose parent is present. It is an array for a repeated field.
  Json read_field(const Field& field) {
    const bool is_repeated = field.node->element.repetition == Repetition::Repeated;
    const LeafCursor& first = cursors_[field.first_leaf];
    if (const int level = field.node->definition_level; first.get_definition_level() < level) {
      for (std::size_t i = field.first_leaf; i < field.end_leaf; ++i) {
        require_valid(field.node->element.repetition != Repetition::Required &&
                          cursors_[i].get_definition_level() == level - 1,
                      level_mismatch);
        cursors_[i].advance();
      }
      return is_repeated ? Json::array() : Json();
    }
    if (!is_repeated) return read_occurrence(field);
    Json items = Json::array();
    do {
      items.push_back(read_occurrence(field));
    } while (first.get_repetition_level() == field.node->repetition_level);
    return items;
  }

  Json read_occurrence(const Field& field) {
    if (field.shape == JsonShape::Wrapper) return read_field(field.children.front());
    if (field.shape == JsonShape::Scalar) {
      Json value = cursors_[field.first_leaf].get_value();
      cursors_[field.first_leaf].advance();
      return value;
    }
    Json result = field.shape == JsonShape::Entry ? Json::array() : Json::object();
    for (const Field& child : field.children) {
      Json value = read_field(child);
      if (field.shape == JsonShape::Entry) {
        result.push_back(std::move(value));
      } else if (field.shape == JsonShape::Map) {
        for (Json& entry : value) {
          if (entry.size() != 2 || !entry[0].is_string())
            throw FormatError("the keys of " + field.node->element.name + " are not text");
          result[entry[0].get<std::string>()] = std::move(entry[1]);
        }
      } else if (!value.is_null()) {
        result[child.node->element.name] = std::move(value);
      }
    }
    return result;
  }

  PageDecompressor decompressor_;
  std::vector<LeafCursor> cursors_;
};

}  // namespace

void read_json_rows(const InputFile& file, const std::string& operation,
                    const std::function<bool(std::string_view)>& is_ignored,
                    const std::function<void(const Json&)>& visit) {
  const Footer footer = read_footer(file, operation);
  translate_format_errors(operation, [&] {
    const SchemaNode schema = build_schema_tree(footer.schema);
    std::vector<const SchemaNode*> leaves;
    const Field root = select_fields(schema, JsonShape::Object, is_ignored, leaves);
    require_valid(!leaves.empty(), "the schema has no columns");
    for (const RowGroup& group : footer.row_groups) {
      if (group.row_count == 0) continue;
      RowAssembler assembler(file, group, leaves);
      for (std::int64_t row = 0; row < group.row_count; ++row) visit(assembler.read_row(root));
      require_valid(assembler.is_at_end(), level_mismatch);
    }
  });
}

}  // namespace spile::pages
