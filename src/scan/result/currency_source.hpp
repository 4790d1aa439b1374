#pragma once

#include "catalog/foreign_keys.hpp"

namespace spile::scan {

/// Where the currency key of an amount is.
struct CurrencySource {
  JoinPath path;  ///< empty if `currency_field` is in the amount's own table
  const Field* currency_field = nullptr;
};

/// One entry of --currency: `[TABLE-]FIELD=[TABLE-]FIELD`, in upper case.
struct CurrencyOverride {
  std::string amount_table;  ///< empty for any table
  std::string amount_field;
  std::string currency_table;  ///< empty for the amount's own
  std::string currency_field;

  /// Throws UsageError.
  static CurrencyOverride parse(const std::string& text);
  bool matches(const Table& table) const;
  /// `FIELD=stored` exempts one amount from the conversion.
  bool keeps_stored() const { return currency_table.empty() && currency_field == "STORED"; }
};

/// The first entry of --currency that names `amount`.
std::optional<CurrencyOverride> find_currency_override(const Table& table, const Field& amount,
                                                       const ScanSettings& settings);

/// By --currency if that names `amount`, else by the dictionary's reference field. Returns the reason if the
/// dictionary does not determine it. Throws UsageError if --currency does not, and AuthorizationError.
std::expected<CurrencySource, std::string> find_currency_source(Catalog& catalog, const Table& table,
                                                                const Field& amount,
                                                                const ScanSettings& settings);

/// Throws UsageError if an entry of --currency is malformed, or names no amount of `table` and no other
/// table.
void validate_currency_overrides(const Table& table, const ScanSettings& settings);

}  // namespace spile::scan
