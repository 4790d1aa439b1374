#pragma once

#include <span>

#include "targets/file/parquet/metadata.hpp"

namespace spile::pages {

struct SchemaNode {
  SchemaElement element;
  std::vector<std::string> path;  ///< without the root
  int definition_level = 0;       ///< the number of nodes on the path that are not required
  int repetition_level = 0;       ///< the number of those that are repeated
  int column_index = -1;          ///< of a leaf, in a row group
  std::vector<SchemaNode> children;

  bool is_leaf() const { return column_index >= 0; }
  std::vector<const SchemaNode*> list_leaves() const;
};

/// Returns the root. Throws FormatError.
SchemaNode build_schema_tree(std::span<const SchemaElement> elements);

}  // namespace spile::pages
