#include "targets/file/parquet/schema_tree.hpp"

#include "targets/file/parquet/byte_cursor.hpp"

namespace spile::pages {
namespace {

constexpr std::size_t max_depth = 100;

/// Removes the elements that it uses from the front of `elements`.
void add_children(SchemaNode& parent, std::span<const SchemaElement>& elements, int& leaf_count) {
  require_valid(parent.path.size() < max_depth, "the schema is nested too deeply");
  for (int i = 0; i < parent.element.child_count.value_or(0); ++i) {
    require_valid(!elements.empty(), "the schema has too few elements");
    SchemaNode& child = parent.children.emplace_back(elements.front(), parent.path);
    elements = elements.subspan(1);
    const auto repetition = child.element.repetition;
    require_valid(repetition >= Repetition::Required && repetition <= Repetition::Repeated,
                  "a schema element has no valid repetition");
    child.path.push_back(child.element.name);
    child.definition_level = parent.definition_level + (repetition != Repetition::Required ? 1 : 0);
    child.repetition_level = parent.repetition_level + (repetition == Repetition::Repeated ? 1 : 0);
    if (child.element.type && child.element.child_count.value_or(0) == 0) child.column_index = leaf_count++;
    add_children(child, elements, leaf_count);
  }
}

}  // namespace

std::vector<const SchemaNode*> SchemaNode::list_leaves() const {
  if (is_leaf()) return {this};
  std::vector<const SchemaNode*> leaves;
  for (const SchemaNode& child : children) leaves.append_range(child.list_leaves());
  return leaves;
}

SchemaNode build_schema_tree(std::span<const SchemaElement> elements) {
  require_valid(!elements.empty(), "the schema is empty");
  SchemaNode root{elements.front()};
  elements = elements.subspan(1);
  int leaf_count = 0;
  add_children(root, elements, leaf_count);
  require_valid(elements.empty(), "the schema has too many elements");
  return root;
}

}  // namespace spile::pages
