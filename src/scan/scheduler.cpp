#include "scan/scheduler.hpp"

#include <algorithm>
#include <ranges>

#include "scan/layout/layout_selector.hpp"

namespace spile::scan {
namespace {

constexpr std::size_t max_waiting_results = 64;
/// Above this, fetching wide rows by key takes more calls than splitting into ranges.
constexpr std::int64_t max_rows_by_key = 1000;
/// The size of pages while they serve to select a layout.
constexpr std::size_t sampling_page_rows = 1024;

}  // namespace

ScanScheduler::ScanScheduler(ScanContext& context, const OutputFilter& output_filter,
                             const ScanSettings& settings, std::function<void()> work)
    : context_(context),
      output_filter_(output_filter),
      work_(std::move(work)),
      max_workers_(settings.selection.skip.has_value()
                       ? 1
                       : std::min<std::size_t>(settings.load.connections, context.catalog.pool().limit())),
      page_size_(context.plan, settings, max_workers_),
      layout_selector_(std::make_unique<LayoutSelector>(context, settings, max_workers_)),
      sized_layout_(layout_selector_->get_planned_layout()),
      any_order_(settings.load.allows_any_order) {
  const Plan& plan = context.plan;
  context.max_reply_bytes = page_size_.max_reply_bytes();
  splitter_.emplace(plan.key,
                    RangeSplitter::Settings{.sorted = plan.sorted && !any_order_,
                                            .parallel = max_workers_ > 1,
                                            .in_key_order = settings.selection.skip.has_value(),
                                            .page_rows = page_size_.rows(),
                                            .max_rows = page_size_.max_rows(),
                                            .has_several_passes = plan.layout.groups.size() > 1,
                                            .starts_with_full_page = settings.load.max_snapshot_passes > 0});
  for (std::size_t index = plan.selections.size(); index-- > 0;) {
    const filter::PushdownPlan& selection = plan.selections[index];
    if (selection.sent.is_always_false() || output_filter.get_remaining_limit(index) == 0) continue;
    if (selection.list.is_always_true()) add({.selection = index, .range = KeyRange(any_order_)});
    for (std::size_t last = selection.list.is_always_true() ? 0 : selection.list.tuple_count(); last > 0;) {
      const std::size_t first = (last - 1) / selection.slice_size * selection.slice_size;
      add({index, first, std::exchange(last, first), KeyRange(any_order_)});
    }
  }
}

ScanScheduler::~ScanScheduler() {
  context_.stop.request_stop();
  std::unique_lock lock(mutex_);
  auto workers = std::move(workers_);
  lock.unlock();
  for (auto& worker : workers) worker.join();
}

std::size_t ScanScheduler::page_rows() const {
  const std::scoped_lock lock(mutex_);
  return page_size_.rows();
}

bool ScanScheduler::has_pending_partitions() const {
  const std::scoped_lock lock(mutex_);
  return !splitter_->empty();
}

/// Also sets the size of the next page.
LayoutSelector::LayoutPointer ScanScheduler::select_layout() {
  auto layout =
      reads_keys_first_ ? layout_selector_->get_planned_layout() : layout_selector_->select_layout();
  if (std::exchange(sized_layout_, layout) != layout) page_size_.set_layout(*layout);
  const bool is_small =
      !reads_keys_first_ && !splitter_->settings().starts_with_full_page && layout_selector_->is_sampling();
  splitter_->set_page_rows(is_small ? std::min(page_size_.rows(), sampling_page_rows) : page_size_.rows());
  return layout;
}

void ScanScheduler::add(ScanPartition partition) {
  const bool listed = partition.first < partition.last;
  splitter_->add(std::move(partition), listed);
}

void ScanScheduler::replace_partitions(std::vector<ScanPartition> partitions) {
  const std::scoped_lock lock(mutex_);
  splitter_.emplace(context_.plan.key, RangeSplitter::Settings(splitter_->settings()));
  for (auto& partition : partitions) add(std::move(partition));
}

std::vector<ScanPartition> ScanScheduler::remaining() {
  const std::scoped_lock lock(mutex_);
  std::vector<ScanPartition> partitions = splitter_->remaining();
  for (const auto& some : unfinished_) partitions.append_range(some);
  return partitions;
}

bool ScanScheduler::has_queue_capacity() const {
  return waiting_rows_ < page_size_.rows() && waiting_.size() < max_waiting_results;
}

void ScanScheduler::spawn_worker() {
  const bool all_busy = busy_ == workers_.size() && workers_.size() < max_workers_;
  if (all_busy && splitter_->ready() && !context_.stop.stop_requested()) workers_.emplace_back(work_);
  changed_.notify_all();
}

std::optional<TaskResult> ScanScheduler::next() {
  const std::stop_callback by_system(context_.catalog.pool().cancellation(),
                                     [&] { context_.stop.request_stop(); });
  std::unique_lock lock(mutex_);
  if (workers_.empty()) spawn_worker();
  changed_.wait(lock, context_.stop.get_token(),
                [&] { return !waiting_.empty() || (busy_ == 0 && splitter_->empty()); });
  if (failure_) std::rethrow_exception(failure_);
  if (context_.stop.stop_requested()) throw Cancelled();
  if (waiting_.empty()) return std::nullopt;
  auto [result, unfinished] = std::move(waiting_.front());
  waiting_.pop_front();
  unfinished_.erase(unfinished);
  for (const Batch& batch : result.batches) waiting_rows_ -= batch->length;
  changed_.notify_all();
  return std::move(result);
}

std::optional<ScanScheduler::Task> ScanScheduler::take() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, context_.stop.get_token(), [&] {
      return (splitter_->ready() && has_queue_capacity()) || (busy_ == 0 && splitter_->empty());
    });
    if (context_.stop.stop_requested() || splitter_->empty()) return std::nullopt;
    auto layout = select_layout();
    Task task{.request = splitter_->take(),
              .layout = std::move(layout),
              .keys_first = reads_keys_first_,
              .max_values = context_.max_values};
    const ScanPartition& partition = task.request.partition;
    const auto room = output_filter_.get_remaining_limit(partition.selection);
    const std::size_t listed = partition.last - partition.first;
    if (room == 0) {
      splitter_->discard(task.request);
      changed_.notify_all();
      continue;
    }
    if (listed > 1 &&
        listed * context_.plan.selections[partition.selection].list.fields.size() > context_.max_values) {
      splitter_->abandon(task.request);
      add({partition.selection, partition.first + listed / 2, partition.last, partition.range});
      add({partition.selection, partition.first, partition.first + listed / 2, partition.range});
      continue;
    }
    const bool by_key = !task.request.sorted && context_.plan.layout.groups.size() > 1;
    task.accepts_any_rows =
        room && *room <= (by_key ? max_rows_by_key : static_cast<std::int64_t>(page_size_.rows())) &&
        !reads_keys_first_ && output_filter_.passes_all() && partition.range.bounds().empty() &&
        context_.plan.selections[partition.selection].local.is_always_true() &&
        tried_any_rows_.emplace(partition.selection, partition.first).second;
    if (task.accepts_any_rows) {
      task.request.row_limit = *room;
      task.layout = layout_selector_->get_planned_layout();
    }
    task.unfinished = unfinished_.insert(unfinished_.end(), {partition});
    ++busy_;
    spawn_worker();
    return task;
  }
}

PageCoverage ScanScheduler::process_response(Task& task, const PageResponse& lead) {
  const std::scoped_lock lock(mutex_);
  if (!task.keys_first && !task.layout->is_sparse()) page_size_.observe(lead);
  splitter_->set_page_rows(page_size_.rows());
  PageCoverage coverage = splitter_->process_response(task.request, lead.keys);
  *task.unfinished = coverage.covered;
  task.is_processed = true;
  spawn_worker();
  return coverage;
}

void ScanScheduler::finish(Task& task, std::vector<Batch> batches) {
  const std::scoped_lock lock(mutex_);
  const std::size_t selection = task.request.partition.selection;
  for (const Batch& batch : batches) waiting_rows_ += batch->length;
  waiting_.emplace_back(TaskResult{selection, std::move(batches)}, task.unfinished);
  consecutive_timeouts_ = 0;
  --busy_;
  changed_.notify_all();
}

void ScanScheduler::requeue(Task& task, const TruncatedKey* truncated_key) {
  if (!task.is_processed) splitter_->abandon(task.request);
  for (ScanPartition& partition : *task.unfinished | std::views::reverse) {
    if (truncated_key != nullptr && context_.plan.key.nullable &&
        !partition.range.mentions(truncated_key->part)) {
      add(partition.with(truncated_key->part, Bound::Kind::Null));
    }
    for (const auto& cut : truncated_key != nullptr ? truncated_key->cuts : std::vector<std::u16string>()) {
      add(partition.with(truncated_key->part, Bound::Kind::Below, cut));
      partition = partition.with(truncated_key->part, Bound::Kind::From, cut);
    }
    add(std::move(partition));
  }
  unfinished_.erase(task.unfinished);
  --busy_;
  spawn_worker();
}

void ScanScheduler::retry(Task& task, const TruncatedKey* truncated_key) {
  const std::scoped_lock lock(mutex_);
  requeue(task, truncated_key);
}

bool ScanScheduler::recover(Task& task, const Error& error) {
  const std::scoped_lock lock(mutex_);
  const ResourceErrorKind trouble = classify_resource_error(error);
  const bool unanswered =
      trouble == ResourceErrorKind::Time && dynamic_cast<const ConnectionError*>(&error) != nullptr;
  if (trouble == ResourceErrorKind::None ||
      (unanswered && ++consecutive_timeouts_ > context_.catalog.pool().retries()))
    return false;
  const bool filtered = !context_.plan.selections[task.request.partition.selection].sent.is_always_true();
  if (trouble == ResourceErrorKind::Database) {
    if (task.max_values <= filter::safe_value_count / 2) return false;
    context_.max_values = std::min(context_.max_values.load(), task.max_values / 2);
    layout_selector_->discard_sample();
  } else if (trouble == ResourceErrorKind::Time && filtered && !task.keys_first) {
    reads_keys_first_ = true;
    splitter_->stop_sorting();
  } else if (!page_size_.shrink(task.request.row_limit) && !unanswered) {
    return false;
  }
  splitter_->set_page_rows(page_size_.rows());
  splitter_->set_max_rows(page_size_.max_rows());
  ++context_.call_stats.retries;
  requeue(task, nullptr);
  return true;
}

void ScanScheduler::fail(std::exception_ptr failure) {
  {
    const std::scoped_lock lock(mutex_);
    if (!context_.stop.stop_requested() && !failure_) failure_ = std::move(failure);
  }
  context_.stop.request_stop();
}

}  // namespace spile::scan
