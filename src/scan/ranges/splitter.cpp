// Issues page requests, and sizes them from the responses so far.
#include "scan/ranges/splitter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "spile/error.hpp"

namespace spile::scan {
namespace {

using Kind = Bound::Kind;

constexpr std::size_t first_page_rows = 1024;
constexpr std::size_t unsorted_sample_rows = 256;
/// A density estimate is trusted for this multiple of the rows that it was measured on.
constexpr double growth = 12;
constexpr std::size_t measured_split_points = 8;
/// With fewer split points per page, their random spacing would overflow too many pages.
constexpr double min_split_points = 5;
constexpr std::size_t split_points_per_portion = 24;

[[noreturn]] void throw_unexpected_key(const KeyLayout& layout, KeyView key, std::string_view what) {
  throw DataError({.problem = fmt::format("SAP returned the row {} {}", layout.describe(key), what),
                   .remedy =
                       "if its database sorts letters unusually, add --any-order; if the reader is a custom "
                       "one, check that it heeds its conditions and GET_SORTED"});
}

}  // namespace

RangeSplitter::RangeSplitter(const KeyLayout& layout, Settings settings)
    : layout_(layout), settings_(settings) {}

std::size_t RangeSplitter::get_page_row_limit() const {
  return settings_.page_rows + (settings_.sorted ? 0 : 1);
}

std::size_t RangeSplitter::get_sample_row_limit() const {
  if (started_ ? settings_.sorted && !settings_.parallel : settings_.starts_with_full_page)
    return get_page_row_limit();
  const std::size_t rows =
      (settings_.sorted || !started_ ? first_page_rows : unsorted_sample_rows) * sample_size_factor_;
  if (settings_.sorted || !started_) return std::min(rows, get_page_row_limit());
  return std::min({rows, std::max<std::size_t>(get_page_row_limit() / 2, 16), get_page_row_limit(),
                   std::max<std::size_t>(get_page_row_limit() / 16, 16) * sample_size_factor_});
}

/// An overflowing response costs one more call if it is sorted, and is wasted if not. That matters less
/// where it is one of several passes.
double RangeSplitter::get_target_row_count() const {
  const double unsorted_share = settings_.has_several_passes ? 0.8 : 0.6;
  return static_cast<double>(settings_.page_rows) * (settings_.sorted ? 0.9 : unsorted_share);
}

PendingRange& RangeSplitter::push(ScanPartition partition, std::size_t row_limit) {
  return *stack_.emplace_back(std::make_shared<PendingRange>(std::move(partition), row_limit));
}

void RangeSplitter::add(ScanPartition partition, bool expect_few) {
  push(std::move(partition), expect_few ? get_page_row_limit() : 0);
}

bool RangeSplitter::ready() const {
  return std::ranges::any_of(stack_ | std::views::reverse,
                             [](const auto& pending) { return !pending->measuring; });
}

std::vector<ScanPartition> RangeSplitter::remaining() const {
  std::vector<ScanPartition> partitions;
  partitions.reserve(stack_.size());
  for (const auto& pending : stack_) partitions.push_back(pending->rest);
  return partitions;
}

PageRequest RangeSplitter::cut(const std::shared_ptr<PendingRange>& pending, KeyView end) {
  const std::size_t part = pending->rest.range.level();
  PageRequest request{.partition = pending->rest.with(part, Kind::Below, end),
                      .row_limit = get_page_row_limit(),
                      .sorted = settings_.sorted,
                      .origin = pending};
  pending->rest = pending->rest.with(part, Kind::From, end);
  return request;
}

std::optional<PageRequest> RangeSplitter::take_by_estimate(const std::shared_ptr<PendingRange>& pending) {
  PendingRange::DensityEstimate& estimate = *pending->estimate;
  const std::size_t part = pending->rest.range.level();
  const double rows = std::min(estimate.rows, get_target_row_count());
  const double units = rows / estimate.rows_per_unit;
  // If single values fill much of a page, splitting at actual values is better.
  if (units < 2) return std::nullopt;
  auto end = estimate.scale.advance(estimate.at, units);
  if (!end || !pending->rest.range.has_room_from(part, *end) || !layout_.can_send(part, *end)) {
    pending->row_limit = get_page_row_limit();
    return std::nullopt;
  }
  PageRequest request = cut(pending, *end);
  request.units = estimate.scale.distance(estimate.at, *end);
  request.expected_rows = rows;
  estimate.at = std::move(*end);
  pending->split_points.clear();
  return request;
}

std::optional<PageRequest> RangeSplitter::take_by_split_points(const std::shared_ptr<PendingRange>& pending) {
  auto& split_points = pending->split_points;
  const bool measured = pending->split_points_seen > 0;
  const double rows_per_split_point =
      measured ? std::max(pending->rows_seen / pending->split_points_seen, 1.0) : 0;
  const bool portion = measured && get_target_row_count() < min_split_points * rows_per_split_point;
  std::size_t requested = std::clamp<std::size_t>(split_points.size() / 2, 1, measured_split_points);
  if (measured)
    requested = portion ? split_points_per_portion
                        : static_cast<std::size_t>(get_target_row_count() / rows_per_split_point);

  auto end = split_points.rbegin() + static_cast<std::ptrdiff_t>(std::min(requested, split_points.size()));
  if (end != split_points.rend()) end = std::lower_bound(split_points.rbegin(), end, *end);
  if (end == split_points.rbegin()) end = std::upper_bound(split_points.rbegin(), split_points.rend(), *end);
  const auto covered = static_cast<std::size_t>(end - split_points.rbegin());
  const bool too_many = measured && (portion || covered > requested);
  if (end == split_points.rend()) {
    pending->row_limit = too_many ? 0 : get_page_row_limit();
    return std::nullopt;
  }
  PageRequest request = cut(pending, *end);
  split_points.resize(split_points.size() - covered);
  if (too_many) {
    request.row_limit = get_sample_row_limit();
    request.is_sample = true;
    return request;
  }
  request.split_points = covered;
  request.expected_rows = rows_per_split_point * static_cast<double>(covered);
  if (!measured)
    request.row_limit = std::max(get_page_row_limit() / 4, std::min(get_page_row_limit(), 4 * covered + 64));
  pending->measuring = !measured;
  return request;
}

PageRequest RangeSplitter::take() {
  const auto position_in_buffer =
      std::ranges::find(stack_ | std::views::reverse, false, &PendingRange::measuring).base() - 1;
  const std::shared_ptr<PendingRange>& pending = *position_in_buffer;
  std::optional<PageRequest> request;
  if (pending->estimate) request = take_by_estimate(pending);
  if (!request) pending->estimate.reset();
  if (!request && !pending->split_points.empty()) request = take_by_split_points(pending);
  if (!request) {
    request = {.partition = pending->rest,
               .row_limit = pending->row_limit > 0 ? pending->row_limit : get_sample_row_limit(),
               .sorted = settings_.sorted,
               .is_sample = pending->row_limit == 0};
    stack_.erase(position_in_buffer);
  }
  recent_rows_ += request->expected_rows;
  started_ = true;
  return std::move(*request);
}

void RangeSplitter::abandon(const PageRequest& request) {
  if (const auto origin = request.origin.lock()) origin->measuring = false;
}

std::optional<PendingRange::DensityEstimate> RangeSplitter::estimate_density(std::span<const KeyView> keys,
                                                                             std::size_t part) const {
  if (other_order_) return std::nullopt;
  Sample values;
  values.reserve(keys.size());
  for (const KeyView key : keys) values.push_back(layout_.part(key, part));
  auto scale = KeyInterpolator::of(*layout_.parts[part].field, values);
  if (!scale) return std::nullopt;
  const auto rows = static_cast<double>(std::ranges::find(values, values.back()) - values.begin());
  const double units = scale->distance(values.front(), values.back());
  if (units <= 0) return std::nullopt;
  return PendingRange::DensityEstimate{std::move(*scale), std::u16string(values.back()), rows / units,
                                       rows * growth};
}

void RangeSplitter::update_estimates(const PageRequest& request, const Keys& keys) {
  const auto origin = request.origin.lock();
  const bool complete = keys.size() < request.row_limit;
  if (complete) recent_rows_ += static_cast<double>(keys.size());
  recent_rows_ -= request.expected_rows;
  if (!origin) return;
  const double rows = static_cast<double>(keys.size()) * (complete || request.sorted ? 1 : 2);
  if (request.units > 0 && origin->estimate) {
    if (rows < request.expected_rows / 4 || (!complete && !request.sorted)) {
      origin->estimate.reset();
    } else {
      origin->estimate->rows_per_unit =
          std::max(rows / request.units * (complete ? 1 : 1.1), origin->estimate->rows_per_unit * 0.7);
      origin->estimate->rows = std::max(origin->estimate->rows, rows * growth);
    }
  }
  if (request.split_points == 0) return;
  const bool first = std::exchange(origin->measuring, false);
  origin->split_points_seen += static_cast<double>(request.split_points);
  origin->rows_seen +=
      first && !complete ? get_target_row_count() * static_cast<double>(request.split_points) : rows;
  if (first && complete && keys.size() > 1 && keys.size() <= request.split_points) {
    // The sample held every key of this range, so it shows where runs of keys start, not their density.
    Sample sample;
    for (std::size_t row = 0; row < keys.size(); ++row) sample.push_back(keys[row]);
    std::ranges::sort(sample);
    origin->estimate = estimate_density(sample, origin->rest.range.level());
    if (origin->estimate) origin->estimate->at = origin->split_points.back();
  }
}

/// Samples grow if each one leads to few rows, as with many small clusters of keys.
void RangeSplitter::adapt_sample_size() {
  constexpr std::size_t window = 8;
  if (++recent_sample_count_ < window) return;
  const double rows_each = recent_rows_ / window;
  const double enough =
      settings_.sorted ? get_target_row_count() / 2 : 6.0 * static_cast<double>(get_sample_row_limit());
  if (rows_each < enough && sample_size_factor_ < 1024) sample_size_factor_ *= 2;
  if (rows_each > 4 * enough && sample_size_factor_ > 1) sample_size_factor_ /= 2;
  recent_sample_count_ = 0;
  recent_rows_ = 0;
}

void RangeSplitter::check(const PageRequest& request, const Keys& keys) {
  const std::size_t split_width = layout_.split_parts == 0 ? 0
                                                           : layout_.parts[layout_.split_parts - 1].offset +
                                                                 layout_.parts[layout_.split_parts - 1].width;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const KeyRange::Fit fit = request.partition.range.fit(layout_, keys[row]);
    if (fit == KeyRange::Fit::Outside)
      throw_unexpected_key(layout_, keys[row], "from outside the range that was asked for");
    other_order_ = other_order_ || fit == KeyRange::Fit::InAnotherOrder;
    if (!request.sorted || row == 0) continue;
    const KeyView before = keys[row - 1].substr(0, split_width);
    const KeyView key = keys[row].substr(0, split_width);
    if (before <= key) continue;
    if (is_order_certain(before, key)) throw_unexpected_key(layout_, keys[row], "out of order");
    other_order_ = true;
  }
}

PageCoverage RangeSplitter::process_response(const PageRequest& request, const Keys& keys) {
  check(request, keys);
  update_estimates(request, keys);
  if (keys.size() < request.row_limit) return {keys.size(), {request.partition}, request.partition.range};
  if (request.is_sample) adapt_sample_size();
  Sample sample(keys.size());
  for (std::size_t row = 0; row < keys.size(); ++row) sample[row] = keys[row];
  const auto below = static_cast<std::ptrdiff_t>(stack_.size());
  PageCoverage coverage;
  if (request.sorted) {
    coverage = continue_after_page(request, sample);
  } else {
    split_by_sample(request, std::move(sample));
  }
  recent_rows_ += static_cast<double>(coverage.kept_row_count);
  stack_.erase(std::remove_if(stack_.begin() + below, stack_.end(),
                              [](const auto& f) { return f->rest.range.is_empty(); }),
               stack_.end());
  return coverage;
}

}  // namespace spile::scan
