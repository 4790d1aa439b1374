#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spile {

/// Returns YYYYMMDD for a date with the year first or as DD.MM.YYYY; other orders are ambiguous. Such a date
/// must exist or be all zeros. Eight digits are returned unchecked, since SAP can store any.
std::optional<std::string> parse_date_literal(std::string_view text);

}  // namespace spile
