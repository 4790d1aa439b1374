#pragma once

#include "catalog/catalog.hpp"
#include "decode/column.hpp"
#include "decode/value_format.hpp"
#include "filter/pushdown.hpp"
#include "scan/plan/row_layout.hpp"
#include "scan/ranges/key.hpp"

namespace spile::scan {

class LongTextReader;

/// How a table is read: the reader, the calls, and the conditions that are evaluated locally.
struct Plan {
  const Table* table = nullptr;
  Reader reader;
  Generation generation = Generation::Classic;
  bool sorted = false;
  bool supports_projection = true;

  KeyLayout key;
  std::vector<bool> key_may_truncate;  ///< for each part
  RowLayout layout;
  /// If `layout` uses ET_DATA: the same fields through DATA, which is compressed. Unset if that loses any.
  std::optional<RowLayout> slot_layout;
  /// If set, it reads the last group of `layout`, which is the text of SPILE_LONG_TEXTS.
  std::shared_ptr<const LongTextReader> long_text_reader;
  std::vector<const Field*> fields;              ///< that are delivered, in order
  std::vector<filter::PushdownPlan> selections;  ///< one for each condition of the read

  std::size_t row_width = 0;  ///< in characters
  std::vector<std::string> notes;

  decode::ValueFormat notation(const Field& field, bool as_lines) const;
  std::string reader_name() const;
  std::string summary() const;
};

/// The fields and conditions that a plan must cover.
struct ScanRequirements {
  std::vector<const Field*> fields;
  std::vector<const Field*> hidden;  ///< read for local use, but not delivered
  std::vector<filter::Condition> conditions;
  filter::RealAmounts real_amounts;  ///< among the fields of `conditions`
  bool allows_superset = false;      ///< what SAP cannot check of the conditions is left to the caller
};

/// The fields that `fields`, `exclude` and `unknown-types` select.
std::vector<const Field*> select_fields(const Table& table, const ScanSettings& settings,
                                        std::vector<std::string>& notes);

/// The table that conditions refer to: `table`, or its header table if the reader filters on that.
const Table& get_condition_table(Catalog& catalog, const Table& table, const ScanSettings& settings);

/// Picks the best reader that exists and is permitted. Throws UsageError for fields that none reads exactly.
Plan make_plan(Catalog& catalog, const Table& table, const ScanRequirements& requirements,
               const ScanSettings& settings);

}  // namespace spile::scan
