#pragma once

#include <map>

#include "filter/condition.hpp"

namespace spile::filter {

/// The CURR fields that a read delivers as real amounts, so that conditions compare those. SAP can only
/// compare the stored ones, whose scale depends on each row's currency.
struct RealAmounts {
  /// Of a currency that TCURX does not list, and of a blank one.
  static constexpr int default_decimals = 2;

  /// For each amount, the field of the same table that holds its currency; null if another table does.
  std::map<const Field*, const Field*> currency_fields;
  /// The currency keys by their decimals, for those that do not have `default_decimals`.
  std::map<int, std::vector<std::string>> currencies;

  /// Whether SAP's result for `condition` would differ from that on the real amounts.
  bool affects(const Condition& condition) const;

  /// A condition on stored amounts that holds for at least the same rows. With `names_currencies`, it holds
  /// for fewer other rows and has more values.
  Condition convert_to_stored(const Condition& condition, bool names_currencies) const;
};

}  // namespace spile::filter
