// Handles a full response: continues after a sorted page, or splits by an unsorted sample.
#include <algorithm>
#include <ranges>

#include "scan/ranges/splitter.hpp"

namespace spile::scan {
namespace {

using Kind = Bound::Kind;

/// Rereading up to 1/40 of a page is cheaper than a call for the remaining rows of its last value.
constexpr std::size_t max_dropped_fraction = 40;

}  // namespace

PageCoverage RangeSplitter::continue_after_page(const PageRequest& request, const Sample& keys) {
  const std::size_t count = keys.size();
  ScanPartition inner = request.partition;
  PageCoverage coverage{.bounding_range = inner.range};
  const auto continue_at = [&](std::size_t part, Kind done, Kind rest, KeyView value, std::size_t from) {
    if (part == request.partition.range.level()) {
      coverage.bounding_range = inner.range.with(part, rest == Kind::Above ? Kind::UpTo : done, value);
    }
    coverage.covered.push_back(inner.with(part, done, value));
    PendingRange& pending = push(inner.with(part, rest, value));
    if (settings_.parallel) pending.estimate = estimate_density(std::span(keys).subspan(from), part);
    if (pending.estimate) pending.estimate->rows = get_target_row_count();
  };

  // Rows from `start` on share all parts before `part` with the last row.
  std::size_t start = 0;
  for (std::size_t part = inner.range.level(); part < layout_.split_parts; ++part) {
    if (inner.range.is_fixed(part)) continue;
    const auto value_at = [&](std::size_t row) { return layout_.part(keys[row], part); };
    const auto run_start = [&](std::size_t row) {
      while (row > start && value_at(row - 1) == value_at(row)) --row;
      return row;
    };
    std::size_t run = run_start(count - 1);
    const bool sendable = layout_.can_send(part, value_at(run));
    while (run > start && !layout_.can_send(part, value_at(run))) run = run_start(run - 1);
    const bool last = part + 1 == layout_.split_parts;
    if (sendable && last && layout_.unique && layout_.split_parts == layout_.parts.size()) {
      continue_at(part, Kind::UpTo, Kind::Above, value_at(run), start);
      coverage.kept_row_count = count;
      return coverage;
    }
    if (run > start && (!sendable || last || count - run <= count / max_dropped_fraction)) {
      continue_at(part, Kind::Below, Kind::From, value_at(run), start);
      coverage.kept_row_count = run;
      return coverage;
    }
    if (!sendable) break;
    continue_at(part, Kind::Below, Kind::Above, value_at(run), start);
    inner = inner.with(part, Kind::Equal, value_at(run));
    start = run;
  }
  coverage.kept_row_count = start;
  if (start > 0) {
    push(std::move(inner), get_page_row_limit());
  } else {
    split_by_fallback(request, std::move(inner), keys);
  }
  return coverage;
}

/// NULL satisfies no bound, so it needs its own partition before the first split on a part.
void RangeSplitter::split_off_nulls(ScanPartition& partition, std::size_t part) {
  if (!layout_.nullable || partition.range.mentions(part)) return;
  push(partition.with(part, Kind::Null));
  partition = partition.with(part, Kind::NotNull);
}

void RangeSplitter::split_by_sample(const PageRequest& request, Sample keys) {
  // Keys that arrive sorted are probably the first of the partition; others are a sample of all of it.
  const bool ascending = std::ranges::is_sorted(keys);
  const Sample keys_in_response_order = keys;
  std::ranges::sort(keys);
  ScanPartition inner = request.partition;
  std::vector<ScanPartition> lower;
  const auto finish = [&] {
    for (auto& partition : lower | std::views::reverse)
      push(std::move(partition), ascending ? get_page_row_limit() : 0);
  };
  const std::size_t sampled = keys.size();
  for (std::size_t part = inner.range.level(); part < layout_.split_parts && !other_order_; ++part) {
    if (inner.range.is_fixed(part)) continue;
    const auto value_of = [&](KeyView key) { return layout_.part(key, part); };
    const KeyView typical = value_of(keys[ascending ? keys.size() - 1 : keys.size() / 2]);
    const auto run = std::ranges::equal_range(keys, typical, {}, value_of);
    if (run.size() * 4 > keys.size()) {
      if (!layout_.can_send(part, typical)) break;
      split_off_nulls(inner, part);
      push(inner.with(part, Kind::Above, typical));
      lower.push_back(inner.with(part, Kind::Below, typical));
      inner = inner.with(part, Kind::Equal, typical);
      keys = Sample(run.begin(), run.end());
      if (keys.size() * 4 > sampled && keys.size() > 2) continue;
      push(std::move(inner));
      return finish();
    }
    std::vector<std::u16string> split_points;
    for (const KeyView key :
         keys | std::views::reverse | std::views::stride(ascending ? keys.size() / 8 + 1 : 1)) {
      if (layout_.can_send(part, value_of(key))) split_points.emplace_back(value_of(key));
    }
    if (split_points.size() < 2 || split_points.front() == split_points.back()) break;
    split_off_nulls(inner, part);
    PendingRange& pending = push(std::move(inner));
    pending.split_points = std::move(split_points);
    if (ascending) pending.estimate = estimate_density(keys, part);
    if (pending.estimate) pending.estimate->at = value_of(keys.front());
    return finish();
  }
  if (keys.size() == sampled) {
    split_by_fallback(request, std::move(inner), keys_in_response_order);
  } else {
    push(std::move(inner), get_page_row_limit());
  }
  finish();
}

}  // namespace spile::scan
