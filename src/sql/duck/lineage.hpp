#pragma once

#include <duckdb/planner/column_binding_map.hpp>
#include <duckdb/planner/logical_operator.hpp>
#include <functional>

#include "sql/duck/duck.hpp"
#include "sql/sap/source.hpp"

namespace spile::sql {

/// What an expression's values have to do with SAP.
struct Origin {
  bool depends_on_sap = false;
  const Source* source = nullptr;  ///< set with `field` if the values are those of an SAP column
  const Field* field = nullptr;
  bool is_merged = false;  ///< other columns supply values too, as in a UNION
  /// The SAP column, masked or not, if all values come from it or from columns with an equal mask.
  const decode::Column* column = nullptr;
  bool is_reformatted = false;  ///< its values were trimmed, or changed in letter case
};

/// The method, and after a space the ID of the key of hashes. Empty if `column` is clear.
std::string describe_mask(const decode::Column& column);

/// Traces the columns of a plan back to the SAP fields they come from.
class Lineage {
 public:
  /// Calls `visit` for each operator, when the origins of its input are known.
  void trace(dd::LogicalOperator& op, const std::function<void(dd::LogicalOperator&)>& visit);

  Origin find_origin(const dd::Expression& expression) const;

  /// Nothing unless `expression` is a text column of SAP with a fixed length.
  std::optional<Origin> find_text_origin(const dd::Expression& expression) const;

  using Origins = std::vector<Origin>;
  Origins find_output_origins(dd::LogicalOperator& op) const;

 private:
  Origins find_origins(const dd::vector<dd::unique_ptr<dd::Expression>>& expressions) const;
  void record_outputs(dd::LogicalOperator& op);
  void record(dd::idx_t table_index, const Origins& origins);

  dd::column_binding_map_t<Origin> columns_;
  std::map<dd::idx_t, Origins> ctes_;
  std::vector<Origins> correlated_columns_;  ///< of the enclosing delim joins, innermost last
};

}  // namespace spile::sql
