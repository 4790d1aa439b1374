#pragma once

#include <optional>

#include "catalog/connection_pool.hpp"
#include "spile/table.hpp"

/// The two standard functions that describe types and interfaces.
namespace spile {

/// A table, view or structure by DDIF_FIELDINFO_GET, without its description. Returns nullopt if there is
/// none.
std::optional<Table> read_field_info(ConnectionPool& pool, const std::string& name);

/// Any type of the dictionary.
struct TypeInfo {
  Table table;                       ///< without fields for a data element or table type
  std::vector<std::size_t> offsets;  ///< of each field, in bytes; an include may leave a gap
  Field element;                     ///< a data element itself; a table type has its row type in data_element
};
std::optional<TypeInfo> read_type_info(ConnectionPool& pool, const std::string& name);

/// PARAMS of RFC_GET_FUNCTION_INTERFACE. Returns nullopt if there is no such function.
std::optional<rfc::Rows> read_parameters(ConnectionPool& pool, const std::string& function);

}  // namespace spile
