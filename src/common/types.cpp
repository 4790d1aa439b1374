#include "common/types.hpp"

#include <fmt/format.h>

namespace spile {

using enum FieldKind;

std::string format_type(const Field& field) {
  if (field.decimals > 0 && field.kind != Float) {
    return fmt::format("{} {},{}", field.type, field.length, field.decimals);
  }
  const bool has_length = field.kind == Char || field.kind == Numc || field.kind == Packed ||
                          field.kind == Raw || field.kind == FixedFloat || field.kind == String ||
                          field.kind == Unknown;
  return has_length && field.length > 0 ? fmt::format("{} {}", field.type, field.length) : field.type;
}

bool is_fixed_point(const Field& field) {
  return field.kind == Packed || field.kind == Integer || field.kind == FixedFloat;
}

bool is_number(const Field& field) {
  return is_fixed_point(field) || field.kind == Float || field.kind == DecimalFloat;
}

bool is_lob(const Field& field) {
  return field.type == "STRING" || field.kind == RawString || field.type == "LCHR" || field.type == "LRAW";
}

bool is_packed_timestamp(const Field& field) {
  const bool has_length =
      (field.length == 15 && field.decimals == 0) || (field.length == 21 && field.decimals == 7);
  return field.kind == Packed && has_length &&
         (field.domain.starts_with("TZNTSTMP") || field.data_element.starts_with("TIMESTAMP"));
}

std::pair<Int128, Int128> get_value_range(const Field& field) {
  if (field.kind != Integer) return {1 - power_of_ten(field.length), power_of_ten(field.length) - 1};
  if (field.type == "INT1") return {0, 255};
  const Int128 half = Int128{1} << ((field.type.back() - '0') * 8 - 1);
  return {-half, half - 1};
}

}  // namespace spile
