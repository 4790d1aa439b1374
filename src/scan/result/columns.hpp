#pragma once

#include "scan/result/currencies.hpp"

namespace spile::scan {

/// The names in `as-text`, without its words for all fields or none.
std::vector<std::string> get_as_text_names(const ValueSettings& values);

/// Whether `as-text` covers the field.
bool is_requested_as_text(const Field& field, const ValueSettings& values);

/// The field's column, of the type that `as-text`, `timestamps`, `decimals` and `currencies` ask for.
decode::Column make_requested_column(const Field& field, const ScanSettings& settings, bool in_key,
                                     const Currencies& currencies);

/// The result's columns, with the types that the settings ask for.
std::vector<decode::Column> choose_columns(const Plan& plan, const ScanSettings& settings,
                                           const Currencies& currencies, bool rows_may_repeat);

}  // namespace spile::scan
