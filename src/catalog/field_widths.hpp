#pragma once

#include "catalog/query.hpp"

namespace spile {

/// The code generation of a reader, which determines its number format and its validation of conditions.
enum class Generation { Classic, Class1, Class2 };

std::string_view get_generation_name(Generation generation);

/// The output widths of one table's fields in one reader.
struct FieldWidths {
  Generation generation = Generation::Classic;
  bool supports_projection = true;
  std::vector<std::size_t> widths;  ///< for each field of the table; 0 if it has no fixed-width output
  std::string unsupported_reason;   ///< if not empty, why the reader cannot read this table at all
};

/// Calls the reader with NO_DATA, which reads no row and so cannot dump.
FieldWidths probe_field_widths(ConnectionPool& pool, const Reader& reader, const Table& table);

}  // namespace spile
