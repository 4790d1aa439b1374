#pragma once

#include "scan/result/currencies.hpp"

namespace spile::scan {

/// The values that conditions compare, for one row of a Rowset at a time: stored text, and real amounts.
class TestedValues {
 public:
  TestedValues(const ScanContext& context, const Currencies& currencies, const Rowset& rowset,
               const filter::Condition& key_list, const filter::Condition& condition);

  /// Moves to `rowset.rows[position]`. Returns why the row cannot be tested, if an amount has no currency.
  std::optional<std::string> load_row(std::size_t position);

  const std::string& get(const Field& field) const;

 private:
  struct Column {
    const Field* field;
    std::vector<std::int8_t> currency_decimals;  ///< for each row; empty unless it is a real amount
    std::string value;
  };

  const ScanContext& context_;
  const Rowset& rowset_;
  std::vector<Column> columns_;
};

}  // namespace spile::scan
