#pragma once

#include "targets/rows/layout.hpp"

namespace spile {

/// An ArrowSchema of any type as a copyable value.
struct SchemaNode {
  std::string format;
  std::string name;
  Metadata metadata;
  std::int64_t flags = 0;
  std::vector<SchemaNode> children;
  std::vector<SchemaNode> dictionary;  ///< one element, if the values are dictionary indices
};

/// The result borrows nothing from `schema`.
SchemaNode import_schema(const Schema& schema);
Schema export_schema(const SchemaNode& node);

}  // namespace spile
