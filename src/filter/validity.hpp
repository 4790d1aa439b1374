#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "spile/table.hpp"

/// Which stored values Open SQL accepts as literals.
namespace spile::filter {

inline constexpr const char* initial_date = "00000000";

/// Whether the field can store `value`: it has room for all its characters or digits.
bool fits_field(const Field& field, std::string_view value);

/// Whether `value` is a valid value of the field's ABAP type. Strict-mode SQL dumps on any other literal,
/// although tables hold such values: blank or impossible dates, the time 240000, fractional floats.
bool is_valid_value(const Field& field, std::string_view value);

/// The closest valid values on both sides of an invalid one. A side is unset if it has no valid value, or
/// if databases disagree on the order.
struct ValidNeighbors {
  std::optional<std::string> below;
  std::optional<std::string> above;
};
ValidNeighbors find_valid_neighbors(const Field& field, std::string_view value);

/// The stored text that readers deliver for a NULL in SAP's database.
std::string get_initial_value(const Field& field);

}  // namespace spile::filter
