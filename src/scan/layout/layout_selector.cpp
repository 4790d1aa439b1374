#include "scan/layout/layout_selector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "filter/validity.hpp"

namespace spile::scan {
namespace {

/// Fewer rows show neither which fields are sparse nor what a row costs.
constexpr std::size_t min_page_rows = 256;
constexpr std::size_t max_small_pages = 8;
constexpr std::size_t max_sampled_pages = 32;
/// The markup around a line of ET_DATA.
constexpr double line_markup_bytes = 26;

std::vector<std::string> list_indexed_fields(Catalog& catalog, const Table& table) {
  if (table.kind == "CLUSTER" || table.kind == "POOL") return {};
  return catalog.indexes(table) | std::views::join | std::ranges::to<std::vector>();
}

std::size_t count_omitted_fields(const RowLayout& layout) {
  return std::ranges::count(layout.sources | std::views::values, true, &Source::is_initial);
}

}  // namespace

LayoutSelector::LayoutSelector(ScanContext& context, const ScanSettings& settings,
                               std::size_t connection_count)
    : context_(context),
      settings_(settings),
      connection_count_(connection_count),
      planned_(std::make_shared<RowLayout>(context.plan.layout)),
      // Rows that are read by key follow their page, which --skip does not allow.
      allows_sparse_layouts_(SparsePlanner::is_applicable(context.plan) && !settings.selection.skip),
      min_sample_rows_(std::min<std::size_t>(min_page_rows, settings.load.page_rows.value_or(SIZE_MAX))) {
  if (!planned_->uses_lines()) full_slots_ = planned_;
  if (context.plan.slot_layout && !settings.selection.skip)
    full_slots_ = std::make_shared<RowLayout>(*context.plan.slot_layout);
}

bool LayoutSelector::needs_sample() const {
  if (!allows_sparse_layouts_ || (full_slots_ && full_slots_->groups.size() == 1)) return false;
  return !planned_->uses_lines() || context_.link_meter.is_slow();
}

bool LayoutSelector::has_sample() const {
  return planner_ && planner_->get_row_count() >= min_sample_rows_ &&
         sampled_page_count_ >= min_sampled_pages_;
}

bool LayoutSelector::is_sampling() const {
  const std::scoped_lock lock(mutex_);
  if (page_count_ >= max_small_pages) return false;
  return (needs_sample() && !has_sample()) || (planned_->uses_lines() && context_.link_meter.is_undecided());
}

LayoutSelector::LayoutPointer LayoutSelector::select_layout() const {
  const std::scoped_lock lock(mutex_);
  const LayoutPointer& slots = sparse_slots_ ? sparse_slots_ : full_slots_;
  if (!planned_->uses_lines()) return slots;
  if (!context_.link_meter.is_slow() || (needs_sample() && !has_sample())) return planned_;
  const auto estimate_time = [&](const Cost& cost) {
    return context_.link_meter.estimate_time(cost.byte_count, cost.pass_count, connection_count_);
  };
  const bool omits_fields = sparse_lines_ && estimate_time(sparse_lines_cost_) < estimate_time(lines_cost_);
  if (slots && estimate_time(slots_cost_) <= estimate_time(omits_fields ? sparse_lines_cost_ : lines_cost_))
    return slots;
  return omits_fields ? sparse_lines_ : planned_;
}

LayoutSelector::Cost LayoutSelector::measure_cost(std::span<const Rowset> rowsets,
                                                  std::size_t row_count) const {
  Cost cost;
  for (const Rowset& rowset : rowsets) {
    for (std::size_t group = 0; group < rowset.pages.size(); ++group) {
      const bool is_rechecked = !settings_.load.is_frozen && rowset.layout->needs_recheck(group);
      const double weight = (is_rechecked ? 2 : 1) / static_cast<double>(row_count);
      cost.byte_count += weight * static_cast<double>(rowset.pages[group]->reply.wire_bytes);
      cost.pass_count += weight * static_cast<double>(rowset.pages[group]->keys.size());
    }
  }
  return cost;
}

void LayoutSelector::update_sparse_layouts() {
  const auto to_pointer = [](std::optional<RowLayout> layout) {
    return layout ? std::make_shared<const RowLayout>(std::move(*layout)) : nullptr;
  };
  if (full_slots_) sparse_slots_ = to_pointer(planner_->plan_slots(*full_slots_));
  if (planned_->uses_lines()) sparse_lines_ = to_pointer(planner_->plan_lines(*planned_));
  if (!sparse_lines_) return;
  sparse_lines_cost_ = {
      lines_cost_.byte_count + line_markup_bytes + static_cast<double>(context_.plan.key.width), 2};
  for (const auto& [name, source] : sparse_lines_->sources) {
    if (source.is_initial)
      sparse_lines_cost_.byte_count -=
          static_cast<double>(filter::get_initial_value(*source.field).size() + 1);
  }
}

void LayoutSelector::add_page(const RowLayout& layout, std::span<const Rowset> rowsets, bool has_more_pages) {
  std::size_t row_count = 0;
  for (const Rowset& rowset : rowsets) row_count += rowset.rows.size();
  const std::scoped_lock lock(mutex_);
  ++page_count_;
  max_omitted_count_ = std::max(max_omitted_count_, count_omitted_fields(layout));
  has_replaced_lines_ = has_replaced_lines_ || layout.uses_lines() != planned_->uses_lines();
  if (row_count >= min_sample_rows_ && !(layout.uses_lines() && layout.is_sparse()))
    (layout.uses_lines() ? lines_cost_ : slots_cost_) = measure_cost(rowsets, row_count);
  if (!needs_sample()) return;
  if (!planner_) planner_.emplace(context_, settings_.load.is_frozen);
  planner_->add_page(rowsets);
  ++sampled_page_count_;
  if (!has_sample() || !(has_more_pages || has_read_indexes_)) return;
  update_sparse_layouts();
  if (has_read_indexes_ || (!sparse_slots_ && !sparse_lines_)) return;
  // A condition on an indexed field could make the database prefer that index to the key range.
  sparse_slots_ = sparse_lines_ = nullptr;
  planner_->keep_fields(
      list_indexed_fields(*context_.catalog.with_stop(context_.stop.get_token()), *context_.plan.table));
  has_read_indexes_ = true;
  update_sparse_layouts();
}

void LayoutSelector::discard_sample() {
  const std::scoped_lock lock(mutex_);
  if (!sparse_slots_ && !sparse_lines_) return;
  sparse_slots_ = sparse_lines_ = nullptr;
  planner_->clear_sample();
  sampled_page_count_ = 0;
  // Exponential backoff bounds the wasted calls where the sparse fields keep changing.
  min_sampled_pages_ = std::min(2 * min_sampled_pages_, max_sampled_pages);
}

void LayoutSelector::disable_sparse_layouts() {
  const std::scoped_lock lock(mutex_);
  allows_sparse_layouts_ = false;
  sparse_slots_ = sparse_lines_ = nullptr;
}

std::string LayoutSelector::describe_layouts() const {
  const std::scoped_lock lock(mutex_);
  std::string text = has_replaced_lines_ ? "; DATA on a slow link" : "";
  if (max_omitted_count_ > 0) text += fmt::format("; up to {} initial fields omitted", max_omitted_count_);
  return text;
}

}  // namespace spile::scan
