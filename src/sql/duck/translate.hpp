#pragma once

#include <duckdb/planner/expression.hpp>

#include "sql/duck/duck.hpp"
#include "sql/sap/operand.hpp"

/// Translates DuckDB's expressions to SAP conditions. References in an expression index the source's columns.
namespace spile::sql {

/// A column, with an optional cast that is injective and keeps the order.
struct Term {
  /// Nothing if SAP cannot test the column as `seen` shows it.
  static std::optional<Term> of(Source& source, std::size_t column, const dd::LogicalType& seen);

  struct Nearest {
    Scalar scalar;
    bool exact = true;
  };
  /// The column's value that equals `value`, or else lies next to it. Nothing if it is out of range.
  std::optional<Nearest> nearest(dd::ClientContext& context, const dd::Value& value) const;

  Operand operand;
  dd::LogicalType type;  ///< that the operand's scalars have
  bool is_text_as_number = false;
};

/// Matches a superset of the rows that `filter` matches.
filter::Condition translate(dd::ClientContext& context, Source& source, const dd::Expression& filter);

}  // namespace spile::sql
