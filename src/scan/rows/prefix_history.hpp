#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "common/decimal.hpp"
#include "spile/table.hpp"

namespace spile::scan {

/// The leading digits that the recent truncated numbers of each field had lost. Thread-safe.
class PrefixHistory {
 public:
  void add_prefix(const Field& field, Int128 prefix);
  bool has_field(const Field& field) const;
  /// Those that are frequent enough to try before a search, the most frequent first.
  std::vector<Int128> get_frequent_prefixes(const Field& field) const;

  /// Held while a worker searches a sample, whose result spares the others that search.
  std::mutex sampling_mutex;

 private:
  struct Histogram {
    std::map<Int128, std::size_t> counts;
    std::size_t total_count = 0;
  };

  mutable std::mutex mutex_;
  std::map<const Field*, Histogram> histograms_;
};

}  // namespace spile::scan
