#pragma once

#include "targets/file/parquet/metadata.hpp"
#include "targets/rows/layout.hpp"

namespace spile::pages {

/// How the values of a leaf column are stored, and the column that they are read as.
struct StoredType {
  Column column;
  PhysicalType physical{};
  std::size_t width = 0;   ///< bytes of a plain value; 1 for a boolean, and 0 for a variable length
  bool is_millis = false;  ///< the column counts microseconds
  bool is_always_null = false;

  bool is_byte_array() const {
    return physical == PhysicalType::ByteArray || physical == PhysicalType::FixedLenByteArray;
  }
  bool has_signed_order() const { return !column.is_unsigned && !column.is_variable_length(); }
};

/// Throws FormatError for a type that is not supported.
StoredType parse_stored_type(const SchemaElement& leaf);

SchemaElement make_schema_element(const Column& column);

}  // namespace spile::pages
