#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/decimal.hpp"
#include "spile/table.hpp"

namespace spile::decode {

/// The output format of one column, where it differs from the stored format.
struct ValueFormat {
  /// Integers and packed numbers have the user's separators, and only their digits and sign count.
  bool digits_only = false;
  /// With `local`, decimal floats and UTCLONG are in the user's format. `continental` resolves its one
  /// ambiguity: the decimal mark is a comma, or the day precedes the month.
  bool local = false;
  bool continental = false;
};

/// The value of a fixed-point field, in units of its last decimal.
std::optional<Int128> parse_fixed_point(const Field& field, const ValueFormat& value_format,
                                        std::string_view cell);

std::optional<double> parse_float(std::string_view cell);

/// Converts `cell` to the stored text that filter/literal.hpp describes. Returns nullopt if it is invalid for
/// the field's type; dates, times and NUMC are not validated.
std::optional<std::string> to_stored_text(const Field& field, const ValueFormat& value_format,
                                          std::string_view cell);

}  // namespace spile::decode
