#pragma once

#include <map>
#include <memory>

#include "spile/table.hpp"

namespace spile {
class Catalog;
struct ScanSettings;
}  // namespace spile

namespace spile::transform {

/// One scan of a query, as its result shows it.
struct ResultScan {
  const ScanSettings* settings = nullptr;
  /// The columns with the stored text of the fields of the scan's row.
  std::map<const Field*, int> column_indices;
};

/// The field whose values a column of a source has. All null for another column.
struct ColumnOrigin {
  std::shared_ptr<Catalog> catalog;
  const Table* table = nullptr;
  const Field* field = nullptr;
  std::shared_ptr<const ResultScan> scan;  ///< only in the result of a query
};

/// A field that a run reads, with its mask.
struct FieldMask {
  std::string table;
  std::string field;
  std::string form;       ///< the method, and after a space the ID of the key of hashes; empty if it is clear
  bool has_rule = false;  ///< a rule matches it, which may be `none`

  std::string get_qualified_name() const { return table + "-" + field; }
};

}  // namespace spile::transform
