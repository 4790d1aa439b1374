#pragma once

#include "scan/rows/keyed_calls.hpp"
#include "scan/rows/rowset.hpp"
#include "scan/rows/truncated_number.hpp"

namespace spile::scan {

/// Finds the exact values of truncated numbers by conditions on the stored value. A value is accepted only
/// after a call that requires it has returned the row's last group unchanged.
class Recovery {
 public:
  explicit Recovery(ScanContext& context) : context_(context) {}

  /// Fills `rowset.recovered`. Returns the rows that could not be confirmed, since they changed meanwhile.
  std::vector<std::uint32_t> recover(Rowset& rowset, const ReadScope& scope);

 private:
  struct Cell {
    const Source* source;
    TruncatedNumber truncated;  ///< narrowed by the search
  };
  struct Row {
    std::uint32_t number = 0;
    std::vector<Cell> cells;
    bool confirmed = false;
  };

  std::vector<Row> find_truncated_numbers(Rowset& rowset) const;
  void sample_prefixes(const Rowset& rowset, const ReadScope& scope, std::span<const Row> rows);
  void confirm_frequent_prefixes(const Rowset& rowset, const ReadScope& scope, std::span<Row> rows);
  void confirm_guesses(const Rowset& rowset, const ReadScope& scope, std::span<Row> rows,
                       std::vector<filter::Condition> bands, filter::Condition any_truncated);
  bool bisect(const Rowset& rowset, const ReadScope& scope, std::span<Row> rows);
  void confirm_each(const Rowset& rowset, const ReadScope& scope, std::span<Row> rows);
  void record_prefixes(const Row& row);
  /// Fetches `group`, and returns each rowset row's index in the response.
  std::vector<std::uint32_t> fetch_matches(const Rowset& rowset, std::span<const std::uint32_t> rows,
                                           const ColumnGroup& group, const ReadScope& scope,
                                           const CallParams& pass);
  bool is_unchanged(const Rowset& rowset, std::uint32_t row, std::uint32_t in_reply) const;

  ScanContext& context_;
  PageResponse reply_;
};

}  // namespace spile::scan
