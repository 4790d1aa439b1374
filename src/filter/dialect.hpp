#pragma once

#include "filter/amounts.hpp"

namespace spile::filter {

/// The limits of one reader for conditions on one table.
struct Dialect {
  /// SAP's check for "suspicious" WHERE text. Either covers a system of unknown generation.
  enum class WhereValidator { None, Class1, Class2, Either };

  const Table* table = nullptr;   ///< the table that conditions refer to
  bool client_is_implied = true;  ///< a leading client field must not be named
  WhereValidator where_validator = WhereValidator::None;
  std::size_t line_width = 72;
  std::size_t max_values = 900;
  std::size_t max_lines = 1000;
  RealAmounts real_amounts;

  bool can_name(const Field& field) const;
  /// The one test of whether a literal may be sent: SAP accepts it for the field's type, it passes the WHERE
  /// validator, and it arrives unchanged.
  bool can_send(const Field& field, std::string_view value) const;
  bool can_send(const Condition& condition) const;

  /// A sendable condition that matches a superset of the rows.
  Condition widen(const Condition& condition) const;

  /// widen(), plus the NULL tests that give it the same meaning in SAP.
  Condition translate(const Condition& condition) const;

  /// The closest bounds below and above an unsendable value; for text, they enclose all values with its
  /// prefix. An empty bound may be unsendable too.
  std::pair<std::string, std::string> find_enclosing_bounds(const Field& field, std::string_view value) const;

  /// The number of tuples of `list` that fit one call beside `used_lines` of other conditions; at least 1.
  std::size_t get_max_tuples_per_call(const Condition& list, std::size_t used_lines) const;
};

}  // namespace spile::filter
