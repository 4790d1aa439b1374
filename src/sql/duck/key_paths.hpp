#pragma once

#include "sql/duck/table_scan.hpp"
#include "sql/duck/translate.hpp"

namespace spile::sql {

using Plan = dd::unique_ptr<dd::LogicalOperator>;

/// An SAP column that supplies a join key. Filtering the scan on it removes from the join's input only rows
/// that have one of the filtered values, or NULL.
struct KeyOrigin {
  Plan* scan = nullptr;
  Term term;
  bool through_outer_join = false;
};

/// `key` is an expression over the output of `input`.
std::vector<KeyOrigin> find_key_origins(Plan& input, const dd::Expression& key);

}  // namespace spile::sql
