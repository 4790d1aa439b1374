#pragma once

#include <deque>
#include <list>
#include <thread>

#include "scan/page_size.hpp"
#include "scan/result/output_filter.hpp"

namespace spile::scan {

class LayoutSelector;

/// All rows of some partitions.
struct TaskResult {
  std::size_t selection = 0;
  std::vector<Batch> batches;
};

/// Assigns page requests to workers, which it starts on demand. It applies backpressure while results are
/// queued, and reduces the request size after a resource error. Thread-safe.
class ScanScheduler {
 public:
  /// A page request that is assigned to a worker.
  struct Task {
    PageRequest request;
    std::shared_ptr<const RowLayout> layout;
    bool keys_first = false;  ///< read the unfiltered keys first, since the condition makes SAP time out
    bool accepts_any_rows = false;  ///< any `row_limit` rows satisfy the read
    bool is_processed = false;
    std::size_t max_values = 0;  ///< the limit when the task was assigned
    std::list<std::vector<ScanPartition>>::iterator unfinished;
  };

  ScanScheduler(ScanContext& context, const OutputFilter& output_filter, const ScanSettings& settings,
                std::function<void()> work);
  ~ScanScheduler();

  std::size_t page_rows() const;
  LayoutSelector& get_layout_selector() const { return *layout_selector_; }
  /// Whether some partitions are not yet assigned.
  bool has_pending_partitions() const;
  /// Before the first next().
  void replace_partitions(std::vector<ScanPartition> partitions);
  std::vector<ScanPartition> remaining();

  /// For the consumer. Rethrows a worker's exception.
  std::optional<TaskResult> next();

  /// For workers. Nothing when the read is over. Each task ends by finish(), retry() or recover().
  std::optional<Task> take();
  PageCoverage process_response(Task& task, const PageResponse& lead);
  void finish(Task& task, std::vector<Batch> batches);
  void retry(Task& task, const TruncatedKey* truncated_key = nullptr);
  /// Requeues the task in a smaller form. Returns false if that cannot fix `error`.
  bool recover(Task& task, const Error& error);
  void fail(std::exception_ptr failure);

 private:
  void add(ScanPartition partition);
  void requeue(Task& task, const TruncatedKey* truncated_key);
  void spawn_worker();
  bool has_queue_capacity() const;
  std::shared_ptr<const RowLayout> select_layout();

  ScanContext& context_;
  const OutputFilter& output_filter_;
  std::function<void()> work_;
  std::size_t max_workers_;
  PageSize page_size_;
  std::unique_ptr<LayoutSelector> layout_selector_;
  std::shared_ptr<const RowLayout> sized_layout_;  ///< the one that `page_size_` has
  bool any_order_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<RangeSplitter> splitter_;
  std::list<std::vector<ScanPartition>> unfinished_;
  std::deque<std::pair<TaskResult, std::list<std::vector<ScanPartition>>::iterator>> waiting_;
  std::size_t waiting_rows_ = 0;
  std::size_t busy_ = 0;
  std::set<std::pair<std::size_t, std::size_t>> tried_any_rows_;
  bool reads_keys_first_ = false;
  int consecutive_timeouts_ = 0;
  std::exception_ptr failure_;
  std::vector<std::thread> workers_;
};

}  // namespace spile::scan
