#pragma once

#include "scan/result/currency_source.hpp"
#include "scan/result/key_lookup.hpp"
#include "scan/rows/rowset.hpp"

namespace spile::scan {

/// Decides which CURR fields are delivered as real amounts, and finds the decimals of each row's currency.
/// real amount = stored value * 10^(field.decimals - currency decimals). Thread-safe.
class Currencies {
 public:
  /// Of a currency that TCURX does not list, and of a blank one.
  static constexpr int default_decimals = 2;
  /// The row that holds the currency does not exist.
  static constexpr std::int8_t unknown_decimals = -1;

  /// For the CURR fields among `fields`, by `stored-amounts`, `real-amounts`, `currency` and `as-text`. It
  /// calls SAP only if one of them is to be converted.
  Currencies(std::shared_ptr<Catalog> catalog, const Table& table, std::span<const Field* const> fields,
             const ScanSettings& settings);

  /// Must precede get_decimals(). Throws AuthorizationError for a table that the conversion needs, and with
  /// `real-amounts` UsageError for a field whose currency is undetermined. The constructor defers these, so
  /// that SQL can bind a table whose amounts it does not read.
  void validate() const;
  bool is_valid() const { return !deferred_error_; }

  /// Whether `field` is delivered as a real amount.
  bool covers(const Field& field) const { return source_indexes_.contains(&field); }
  /// The decimals of a real amount's column: enough for every currency.
  int scale() const { return scale_; }
  /// For the summary: which of `fields` are delivered as stored because their currency is undetermined.
  std::vector<std::string> get_notes(std::span<const Field* const> fields) const;

  /// The other tables that lead to the currencies, apart from TCURX and the dictionary.
  std::set<std::string> get_table_names() const;

  /// The sorted currency keys for each decimal count other than default_decimals.
  std::map<int, std::vector<std::string>> get_currencies_by_decimals() const;

  // The rest takes covered amounts.

  /// Null if the currency is in another table.
  const Field* get_own_currency_field(const Field& amount) const;
  /// The fields of the amount's table that get_decimals() reads.
  std::vector<const Field*> get_required_fields(const Field& amount) const;
  /// Equal for amounts that have the same currency in every row.
  std::size_t get_source_index(const Field& amount) const { return source_indexes_.at(&amount); }

  /// For each of `rows`, the decimals of its currency or unknown_decimals. It may call SAP, so pass whole
  /// pages.
  std::vector<std::int8_t> get_decimals(const ScanContext& context, const Field& amount, const Rowset& rowset,
                                        std::span<const std::uint32_t> rows) const;
  /// Likewise for `keys`: the stored values of get_required_fields(), joined by key_separator.
  std::vector<std::int8_t> get_decimals(const Field& amount, KeyLookup::Values keys,
                                        const std::stop_token& stop) const;

 private:
  void add_amount(const Table& table, const Field& amount, const ScanSettings& settings);
  void plan_lookups(const ScanSettings& settings);
  void read_tcurx(const ScanSettings& settings);

  std::shared_ptr<Catalog> catalog_;
  std::vector<CurrencySource> sources_;
  std::map<const Field*, std::size_t> source_indexes_;
  std::map<const Field*, std::string> undetermined_;  ///< with the reason
  std::map<const Table*, std::unique_ptr<KeyLookup>> lookups_;
  std::map<std::string, int> decimals_;
  int scale_ = default_decimals;
  std::exception_ptr deferred_error_;
};

}  // namespace spile::scan
