#pragma once

#include "catalog/field_widths.hpp"

namespace spile::scan {

/// How exactly a reader returns the values of a field.
struct FieldFidelity {
  enum class Grade { Exact, Recoverable, Approximate, Impossible };

  Grade grade = Grade::Exact;
  std::string reason;         ///< for Approximate and Impossible
  bool may_overflow = false;  ///< also set if no realistic value overflows, as for timestamps
};

FieldFidelity get_slot_fidelity(const Field& field, std::size_t slot, Generation generation);
FieldFidelity get_line_fidelity(const Field& field);

}  // namespace spile::scan
