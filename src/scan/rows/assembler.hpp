#pragma once

#include <deque>
#include <map>

#include "scan/rows/recovery.hpp"

namespace spile::scan {

/// What happened to a key between the calls of its row.
enum class Change { Changed, Appeared, Vanished };

/// Thrown for a page that needs another layout than its sparse one.
struct LayoutMismatch {
  bool is_rejected =
      false;  ///< SAP rejected the condition; otherwise keyed calls cannot read the unmatched rows
};

/// Assembles complete rows: joins the column groups by key, recovers truncated numbers, verifies that no row
/// changed meanwhile and rereads those that did. One per worker. Results are valid until the next reset().
class Assembler {
 public:
  using Observer = std::function<void(Change, KeyView)>;

  Assembler(ScanContext& context, bool frozen, Observer observer);

  void reset() { used_ = 0; }
  /// A buffer for a reply.
  PageResponse& next_page();

  /// Completes the first `kept_row_count` rows of the first group, which must be all rows of the scope up to
  /// the last of them. `complete` is true if the scope has no further rows. Throws LayoutMismatch.
  std::vector<Rowset> complete(const PageResponse& first, std::size_t kept_row_count, bool complete,
                               const ReadScope& scope);

  /// For rows of which only the keys are known.
  std::vector<Rowset> read_keys(const Keys& keys, const ReadScope& scope);

 private:
  using Changes = std::map<std::u16string, Change, std::less<>>;

  /// Adds to `unmatched` the keys that a sparse layout did not return.
  Rowset join(const PageResponse& first, std::vector<std::uint32_t> rows, const ReadScope& scope,
              const std::function<bool(KeyView, bool among_rows)>& belongs, Changes& changes,
              Changes& unmatched);
  void fetch_group(const Rowset& rowset, const ReadScope& scope, std::size_t group, PageResponse& into);
  void recheck(const Rowset& rowset, const ReadScope& scope, Changes& changes);
  /// Reads with the plan's layout. Reports the keys that need the attempt `reported_attempt`, from 1.
  /// Throws LayoutMismatch if an attempt before that one misses a key.
  void reread_keys(Changes requested, const ReadScope& scope, int reported_attempt,
                   std::vector<Rowset>& rowsets);

  ScanContext& context_;
  bool frozen_;
  Observer observer_;
  Recovery recovery_;
  std::deque<PageResponse> pages_;
  std::size_t used_ = 0;
  PageResponse recheck_response_;
};

}  // namespace spile::scan
