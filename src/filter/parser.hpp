#pragma once

#include <functional>
#include <span>

#include "filter/conversion.hpp"

namespace spile::filter {

inline constexpr int max_nesting = 100;
inline constexpr std::size_t max_condition_bytes = std::size_t{64} << 20;

/// The external inputs of a condition. Syntax that needs an unset member is rejected.
struct ParserSources {
  std::span<const std::string> parameters;  ///< one for each ?
  /// For a subquery. The table must outlive the condition.
  std::function<const Table&(std::string_view name)> table;
  std::function<std::vector<std::string>(const Table&, const Field&, Condition)> select;
  /// For `IN @file`: stored values of the field.
  std::function<std::vector<std::string>(const std::string& path, const Field&, LiteralConverter&)> file;
  LiteralContext literals;
  /// Returns a condition that is true for every row that any result of the subqueries could select.
  bool ignores_subqueries = false;
};

/// Parses Open SQL or standard SQL, and validates names and values against `table`. Empty text is true for
/// all rows. Throws UsageError with the position of the error.
Condition parse(std::string_view text, const Table& table, const ParserSources& sources = {});

}  // namespace spile::filter
