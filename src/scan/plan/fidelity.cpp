#include "scan/plan/fidelity.hpp"

#include <fmt/format.h>

#include "common/types.hpp"

namespace spile::scan {
namespace {

using enum FieldFidelity::Grade;

constexpr int longest_raw_in_lines = 127;
constexpr std::size_t whole_float = 24;
constexpr std::size_t exponent_places = 8;

FieldFidelity get_number_fidelity(const Field& field, std::size_t slot, Generation generation) {
  const bool point = field.decimals > 0;
  const bool leading_zero = field.decimals >= field.length;
  const std::size_t needed = field.length + point + leading_zero + (field.type == "INT1" ? 0 : 1);
  if (slot >= needed) return {};
  if (field.kind == FieldKind::Packed && generation == Generation::Class1 && leading_zero) {
    return {Impossible, "DATA cuts off its last decimal"};
  }
  const std::size_t real_moment = point ? 22 : 14;
  return {is_packed_timestamp(field) && slot >= real_moment ? Exact : Recoverable, "", true};
}

}  // namespace

FieldFidelity get_slot_fidelity(const Field& field, std::size_t slot, Generation generation) {
  using enum FieldKind;
  if (field.kind == String || field.kind == RawString)
    return {Impossible, "strings come only through ET_DATA"};
  if (slot == 0) return {Impossible, "the reader leaves it out"};
  switch (field.kind) {
    case Packed:
    case Integer:
    case FixedFloat:
      return get_number_fidelity(field, slot, generation);
    case DecimalFloat:
      return slot >= field.length + exponent_places ? FieldFidelity{} : FieldFidelity{Recoverable, "", true};
    case Float:
      return slot >= whole_float
                 ? FieldFidelity{}
                 : FieldFidelity{Approximate, "the reader rounds it to about 10 of its 17 digits"};
    case Raw:
      if (std::cmp_greater_equal(slot, field.length * 2)) return {};
      return {Impossible, fmt::format("the reader gives {} of its {} hex digits", slot, field.length * 2)};
    default:
      if (std::cmp_greater_equal(slot, field.length)) return {};
      return {Impossible, fmt::format("the reader gives {} of its {} characters", slot, field.length)};
  }
}

FieldFidelity get_line_fidelity(const Field& field) {
  const bool uses_data_element = field.type == "INT4" || field.type == "FLTP" || field.type == "UTCLONG";
  if (uses_data_element && !field.conversion_exit.empty())
    return {Impossible, "ET_DATA formats it with the conversion exit " + field.conversion_exit};
  if (field.kind != FieldKind::Raw || field.length <= longest_raw_in_lines) return {};
  return {Impossible, fmt::format("the reader cuts it off after {} bytes", longest_raw_in_lines)};
}

}  // namespace spile::scan
