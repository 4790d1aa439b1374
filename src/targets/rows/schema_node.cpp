#include "targets/rows/schema_node.hpp"

#include <cstring>
#include <memory>
#include <span>

namespace spile {
namespace {

Metadata decode_metadata(const char* at) {
  Metadata pairs;
  if (at == nullptr) return pairs;
  const auto number = [&] {
    std::int32_t value = 0;
    std::memcpy(&value, std::exchange(at, at + 4), 4);
    return value;
  };
  const auto text = [&] {
    const auto size = number();
    return std::string(std::exchange(at, at + size), size);
  };
  for (int left = number(); left > 0; --left) {
    std::string key = text();
    pairs.emplace_back(std::move(key), text());
  }
  return pairs;
}

std::string encode_metadata(const Metadata& pairs) {
  std::string bytes;
  const auto number = [&](std::size_t size) {
    const auto value = static_cast<std::int32_t>(size);
    bytes.append(reinterpret_cast<const char*>(&value), 4);
  };
  number(pairs.size());
  for (const auto& [key, value] : pairs) {
    number(key.size());
    bytes += key;
    number(value.size());
    bytes += value;
  }
  return bytes;
}

SchemaNode import_node(const ArrowSchema& schema) {
  SchemaNode node{.format = schema.format,
                  .name = schema.name != nullptr ? schema.name : "",
                  .metadata = decode_metadata(schema.metadata),
                  .flags = schema.flags};
  for (const ArrowSchema* child : std::span(schema.children, schema.n_children))
    node.children.push_back(import_node(*child));
  if (schema.dictionary != nullptr) node.dictionary.push_back(import_node(*schema.dictionary));
  return node;
}

/// Owns the memory of an exported ArrowSchema.
struct ExportedSchema {
  std::string format, name, metadata;
  std::vector<Schema> children;
  std::vector<ArrowSchema*> pointers;
  Schema dictionary;
};

}  // namespace

SchemaNode import_schema(const Schema& schema) { return import_node(*schema.operator->()); }

Schema export_schema(const SchemaNode& node) {
  auto parts = std::make_unique<ExportedSchema>(node.format, node.name, encode_metadata(node.metadata));
  for (const SchemaNode& child : node.children) parts->children.push_back(export_schema(child));
  for (Schema& child : parts->children) parts->pointers.push_back(child.get());
  if (!node.dictionary.empty()) parts->dictionary = export_schema(node.dictionary.front());
  Schema schema;
  ArrowSchema& out = *schema.get();
  out.format = parts->format.c_str();
  out.name = parts->name.c_str();
  out.metadata = node.metadata.empty() ? nullptr : parts->metadata.data();
  out.flags = node.flags;
  out.n_children = std::ssize(parts->pointers);
  out.children = parts->pointers.data();
  out.dictionary = parts->dictionary ? parts->dictionary.get() : nullptr;
  out.private_data = parts.release();
  out.release = [](ArrowSchema* self) {
    delete static_cast<ExportedSchema*>(self->private_data);
    self->release = nullptr;
  };
  return schema;
}

}  // namespace spile
