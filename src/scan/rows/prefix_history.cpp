#include "scan/rows/prefix_history.hpp"

#include <algorithm>

namespace spile::scan {
namespace {

constexpr std::size_t max_total_count = 1024;
/// A guess costs one call and a search about eight, so a prefix must have this fraction of the values.
constexpr std::size_t min_share_denominator = 8;

}  // namespace

void PrefixHistory::add_prefix(const Field& field, Int128 prefix) {
  const std::scoped_lock lock(mutex_);
  auto& [counts, total_count] = histograms_[&field];
  ++counts[prefix];
  if (++total_count < max_total_count) return;
  // Halving lets recent values outweigh older ones.
  total_count = 0;
  for (auto& [known_prefix, count] : counts) total_count += count /= 2;
  std::erase_if(counts, [](const auto& entry) { return entry.second == 0; });
}

bool PrefixHistory::has_field(const Field& field) const {
  const std::scoped_lock lock(mutex_);
  return histograms_.contains(&field);
}

std::vector<Int128> PrefixHistory::get_frequent_prefixes(const Field& field) const {
  const std::scoped_lock lock(mutex_);
  const auto found = histograms_.find(&field);
  if (found == histograms_.end()) return {};
  const Histogram& histogram = found->second;
  std::vector<Int128> prefixes;
  for (const auto& [prefix, count] : histogram.counts) {
    const bool is_repeated = count > 1 || histogram.total_count == 1;
    if (is_repeated && count * min_share_denominator >= histogram.total_count) prefixes.push_back(prefix);
  }
  std::ranges::stable_sort(prefixes, std::greater(),
                           [&](Int128 prefix) { return histogram.counts.at(prefix); });
  return prefixes;
}

}  // namespace spile::scan
