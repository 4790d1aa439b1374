#pragma once

#include "targets/file/parquet/schema_tree.hpp"

namespace spile::pages {

/// What one occurrence of a schema node is in JSON.
enum class JsonShape {
  Scalar,
  Object,
  Map,      ///< an object, whose members are the occurrences of the only child
  Entry,    ///< of a map: its children are the key and the value
  Wrapper,  ///< the value of the only child, as for both groups of a list
};

/// `parent` is the shape of the node's parent; Object for the root.
inline JsonShape get_json_shape(const SchemaNode& node, JsonShape parent) {
  if (node.is_leaf()) return JsonShape::Scalar;
  if (parent == JsonShape::Map) return JsonShape::Entry;
  if (node.children.size() != 1) return JsonShape::Object;
  const SchemaElement& element = node.element;
  const SchemaNode& child = node.children.front();
  if (child.element.repetition == Repetition::Repeated) {
    const LogicalType logical = element.logical_type.value_or(LogicalType{});
    if (logical.list || element.converted_type == ConvertedType::List) return JsonShape::Wrapper;
    const bool is_map = logical.map || element.converted_type == ConvertedType::Map ||
                        element.converted_type == ConvertedType::MapKeyValue;
    if (is_map && child.children.size() == 2) return JsonShape::Map;
  }
  // In the lists of older writers, a repeated group with one of these names is itself the element.
  const bool is_list_level = parent == JsonShape::Wrapper && element.repetition == Repetition::Repeated &&
                             element.name != "array" && !element.name.ends_with("_tuple");
  return is_list_level ? JsonShape::Wrapper : JsonShape::Object;
}

}  // namespace spile::pages
