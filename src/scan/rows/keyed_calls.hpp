#pragma once

#include <functional>

#include "scan/rows/fetcher.hpp"

namespace spile::scan {

/// The condition, key range and layout with which a rowset is read.
struct ReadScope {
  const filter::PushdownPlan& selection;
  const KeyRange& range;
  const RowLayout& layout;
  CallParams pass;  ///< the call that returned the rows
};

/// Batches lookups of many rows into few calls. Each lookup has a key and its own condition. Consecutive
/// lookups with equal conditions share one list of keys.
class KeyedCallBatcher {
 public:
  /// Invoked for each call, with the indexes of its lookups.
  using Send = std::function<void(const filter::Condition&, std::span<const std::size_t> lookups)>;

  /// The operands of OR in one call.
  static constexpr std::size_t max_alternatives = 200;

  /// `common` goes into every call.
  KeyedCallBatcher(const ScanContext& context, const ReadScope& scope, filter::Condition common, Send send);
  void add_lookup(std::size_t lookup, KeyView key, filter::Condition condition = {});
  void flush();

 private:
  /// Lookups with the same condition.
  struct Run {
    filter::Condition condition;
    std::vector<filter::Condition> keys;
  };

  const ScanContext& context_;
  const ReadScope& scope_;
  filter::Condition common_;
  Send send_;
  std::vector<Run> runs_;
  std::vector<std::size_t> lookups_;
  std::size_t value_count_ = 0;
  std::size_t character_count_ = 0;
};

}  // namespace spile::scan
