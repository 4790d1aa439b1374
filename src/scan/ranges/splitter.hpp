#pragma once

#include <memory>

#include "scan/ranges/interpolator.hpp"
#include "scan/ranges/key_range.hpp"

namespace spile::scan {

/// The rows of a key range that match one of the read's conditions and the tuples [first, last) of its list.
struct ScanPartition {
  std::size_t selection = 0;
  std::size_t first = 0;
  std::size_t last = 0;
  KeyRange range;

  ScanPartition with(std::size_t part, Bound::Kind kind, KeyView value = {}) const {
    return {selection, first, last, range.with(part, kind, value)};
  }
};

/// A partition that has not been read yet, and what is known of its key distribution.
struct PendingRange {
  struct DensityEstimate {
    KeyInterpolator scale;
    std::u16string at;  ///< the start of the next request
    double rows_per_unit = 0;
    double rows = 0;  ///< the number of rows for which the density is trusted
  };

  ScanPartition rest;
  std::size_t row_limit = 0;  ///< the row limit for reading it unsplit; 0 to sample it with a small call
  std::optional<DensityEstimate> estimate;
  std::vector<std::u16string>
      split_points;      ///< sampled values of the bounded part that are not yet used, descending
  double rows_seen = 0;  ///< in the requests that covered `split_points_seen` split points
  double split_points_seen = 0;
  bool measuring = false;
};

/// The first call for a partition.
struct PageRequest {
  ScanPartition partition;
  std::size_t row_limit = 0;  ///< its ROWCOUNT; a shorter response proves that the partition is complete
  bool sorted = false;

  bool is_sample = false;
  std::weak_ptr<PendingRange>
      origin;  ///< what it was split from, by `units` of an estimate or by `split_points`
  double units = 0;
  std::size_t split_points = 0;
  double expected_rows = 0;
};

/// The part of a request's partition that its response covers completely.
struct PageCoverage {
  std::size_t kept_row_count = 0;  ///< the number of leading response rows that belong to `covered`
  std::vector<ScanPartition> covered;
  KeyRange bounding_range;  ///< contains all of `covered`
};

/// Splits the key space into page requests while it is read. It makes no calls. Not thread-safe. With one
/// worker, requests are issued in key order.
class RangeSplitter {
 public:
  struct Settings {
    bool sorted = false;
    bool parallel = false;
    bool in_key_order = false;  ///< use only splits that keep the key order
    std::size_t page_rows = 0;
    std::size_t max_rows = 0;         ///< the row limit for a partition that cannot be split
    bool has_several_passes = false;  ///< a page takes more calls than its first
    bool starts_with_full_page = false;
  };

  RangeSplitter(const KeyLayout& layout, Settings settings);

  void add(ScanPartition partition, bool expect_few = false);

  bool empty() const { return stack_.empty(); }
  bool ready() const;
  /// Only if ready().
  PageRequest take();

  /// Takes the keys of the request's response, and schedules the rest of its partition. Throws DataError for
  /// keys outside the range or out of order, and UsageError if too many rows cannot be split.
  PageCoverage process_response(const PageRequest& request, const Keys& keys);
  /// For a request whose response will not be processed. The caller adds its partition again.
  void abandon(const PageRequest& request);
  /// Drops a request and the pending range that it was split from.
  void discard(const PageRequest& request) {
    if (const auto origin = request.origin.lock()) std::erase(stack_, origin);
  }

  std::vector<ScanPartition> remaining() const;
  const Settings& settings() const { return settings_; }
  void set_page_rows(std::size_t rows) { settings_.page_rows = rows; }
  void set_max_rows(std::size_t rows) { settings_.max_rows = rows; }
  void stop_sorting() { settings_.sorted = false; }

 private:
  using Sample = std::vector<KeyView>;

  // splitter.cpp
  std::size_t get_page_row_limit() const;
  std::size_t get_sample_row_limit() const;
  double get_target_row_count() const;
  PendingRange& push(ScanPartition partition, std::size_t row_limit = 0);
  PageRequest cut(const std::shared_ptr<PendingRange>& pending, KeyView end);
  std::optional<PageRequest> take_by_estimate(const std::shared_ptr<PendingRange>& pending);
  std::optional<PageRequest> take_by_split_points(const std::shared_ptr<PendingRange>& pending);
  void update_estimates(const PageRequest& request, const Keys& keys);
  void adapt_sample_size();
  void check(const PageRequest& request, const Keys& keys);
  std::optional<PendingRange::DensityEstimate> estimate_density(std::span<const KeyView> keys,
                                                                std::size_t part) const;

  // paging.cpp
  PageCoverage continue_after_page(const PageRequest& request, const Sample& keys);
  void split_by_sample(const PageRequest& request, Sample keys);
  void split_off_nulls(ScanPartition& partition, std::size_t part);

  // fallback_split.cpp
  void split_by_fallback(const PageRequest& request, ScanPartition partition, const Sample& keys);
  bool isolate_prefix(const ScanPartition& partition, std::size_t part, KeyView value);
  bool split_by_pattern(const ScanPartition& partition, std::size_t part, const Sample& values);
  void read_unsplit(const PageRequest& request, ScanPartition partition);

  const KeyLayout& layout_;
  Settings settings_;
  std::vector<std::shared_ptr<PendingRange>> stack_;  ///< the lowest keys last
  bool started_ = false;
  bool other_order_ = false;  ///< a response showed that the database uses another collation
  std::size_t sample_size_factor_ = 1;
  std::size_t recent_sample_count_ = 0;
  double recent_rows_ = 0;
};

}  // namespace spile::scan
