#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>

#include "targets/file/encoder.hpp"
#include "targets/file/parquet/metadata.hpp"

namespace spile::pages {

/// The schema elements of a field, depth first. The fields below are optional.
using FieldSchema = std::vector<SchemaElement>;

/// `type` is Boolean, Int32, Int64, or ByteArray for text.
FieldSchema make_scalar_field(std::string name, PhysicalType type);
FieldSchema make_struct_field(std::string name, const std::vector<FieldSchema>& members);
FieldSchema make_text_list_field(std::string name);
FieldSchema make_text_map_field(std::string name);

/// Writes objects as the rows of a Parquet file, without the members that `fields` lack. Throws TargetError,
/// also for a member of another type than its field.
void write_json_rows(Output& output, const std::vector<FieldSchema>& fields,
                     std::span<const nlohmann::json> rows, Compression codec);

}  // namespace spile::pages
