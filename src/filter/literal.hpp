#pragma once

#include <expected>
#include <string>
#include <string_view>

#include "common/decimal.hpp"
#include "spile/table.hpp"

namespace spile::filter {

/// What a user wrote as the field's stored text, or why it cannot be one. Equal values have equal text:
///
///     text          without trailing blanks; digits padded where SAP GUI pads them (NUMC, ALPHA)
///     DATS, TIMS    20240326, 091615
///     packed        -12.50, with all decimals; integers -42
///     floats        the shortest exact digits
///     RAW           upper-case hex at full length
///     UTCLONG       2024-03-26 10:15:00.1234567
std::expected<std::string, std::string> to_stored_value(const Field& field, std::string_view text);

/// An amount as the field's stored text or, if it does not fit the field, with the digits that it needs.
std::string format_amount(const Field& field, const Decimal& amount);

/// `text` as a quoted literal, with its quotes escaped.
std::string quote(std::string_view text);

}  // namespace spile::filter
