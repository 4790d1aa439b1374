#pragma once

#include <string_view>

#include "spile/table.hpp"

namespace spile::sandbox {

/// Whether ABAP assigns the text to the field's type without loss, as strict-mode SQL demands of a literal.
/// The text is known to have the field's form and size.
bool is_lossless_literal(const Field& field, std::string_view text);

}  // namespace spile::sandbox
