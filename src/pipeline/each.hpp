#pragma once

#include "targets/target.hpp"

namespace spile {

/// SAP conditions that come from a file or from a query in the target, one to a row.
struct ConditionList {
  std::vector<std::string> conditions;
  RecordLayout passed;  ///< the columns that pass through to the output
  RecordBatch values;   ///< their values, one row per condition
  std::vector<std::string> notes;

  /// The columns of the read, and then those that pass through.
  RecordLayout append_passed_columns(RecordLayout layout, bool keeps_duplicates) const;
  /// All pass-through values, for a checkpoint to tell whether they have changed.
  std::vector<std::string> list_passed_values() const;
  /// Returns `rows` with the pass-through values of the condition at index `condition` appended to each row.
  RecordBatch append_passed_values(RecordBatch rows, std::size_t condition) const;
};

/// Returns nullopt unless `settings` are set. Does not change the target. Throws UsageError.
std::optional<ConditionList> read_conditions(const EachSettings& settings, Target& target);

}  // namespace spile
