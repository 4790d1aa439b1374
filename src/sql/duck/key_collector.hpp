#pragma once

#include <duckdb/planner/logical_operator.hpp>

#include "sql/duck/translate.hpp"
#include "sql/sap/join_keys.hpp"

namespace spile::sql {

/// The destination of a join's keys.
struct KeySink {
  std::shared_ptr<JoinKeys> keys;
  std::vector<Term> terms;
  bool null_matters = false;  ///< a NULL key changes the result for rows without a match
};

/// An operator that returns the rows of `scan`, but starts it only after `expressions` have been evaluated
/// for all rows of `other_side` and added to `feed`.
dd::unique_ptr<dd::LogicalOperator> make_key_collector(dd::unique_ptr<dd::LogicalOperator> scan,
                                                       dd::unique_ptr<dd::LogicalOperator> other_side,
                                                       dd::vector<dd::unique_ptr<dd::Expression>> expressions,
                                                       KeySink feed);

bool is_key_collector(const dd::LogicalOperator& op);

}  // namespace spile::sql
