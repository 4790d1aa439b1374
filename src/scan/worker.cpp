#include "scan/worker.hpp"

#include <algorithm>

#include "scan/layout/layout_selector.hpp"

namespace spile::scan {
namespace {

using filter::Condition;

Condition get_list_slice(const Plan& plan, const ScanPartition& partition) {
  if (partition.first == partition.last) return {};
  return plan.key.dialect.translate(
      plan.selections[partition.selection].list.slice(partition.first, partition.last));
}

/// The terms of `condition` that the primary index serves without reading non-matching rows.
Condition select_leading_key_terms(const Plan& plan, const Condition& condition) {
  std::vector<Condition> parts;
  for (const Condition& part : condition.conjuncts()) {
    const bool narrows =
        part.kind == Condition::Kind::Compare || (part.kind == Condition::Kind::In && !part.negated);
    if (narrows && plan.key.split_parts > 0 && part.fields == std::vector{plan.key.parts[0].field})
      parts.push_back(part);
  }
  return filter::all(std::move(parts));
}

/// A margin for rows that are inserted between calls. Any beyond it are read by key.
std::size_t add_row_margin(std::size_t rows) { return rows + rows / 100 + 4; }

}  // namespace

std::optional<std::vector<Rowset>> read_task(ScanContext& context, ScanScheduler& scheduler,
                                             const OutputFilter& output_filter, Assembler& assembler,
                                             ScanScheduler::Task& task) {
  const Plan& plan = context.plan;
  const PageRequest& request = task.request;
  const RowLayout& layout = *task.layout;
  const filter::PushdownPlan& selection = plan.selections[request.partition.selection];
  const Condition slice = get_list_slice(plan, request.partition);
  const auto within = [&](const Condition& condition, const KeyRange& range) {
    return filter::all({range.condition(plan.key), slice, condition});
  };
  const KeyRange& range = request.partition.range;
  const bool by_key = task.accepts_any_rows && !request.sorted && layout.groups.size() > 1;
  const CallParams lead_pass{
      within(task.keys_first ? select_leading_key_terms(plan, selection.sent) : selection.sent, range),
      request.row_limit, request.sorted};

  assembler.reset();
  PageResponse& lead = assembler.next_page();
  fetch(context, task.keys_first || by_key ? layout.key_group : layout.groups.front(), lead_pass, range,
        lead);
  context.scanned_rows += static_cast<std::int64_t>(lead.keys.size());
  const bool full = lead.keys.size() == request.row_limit;
  const bool any_rows_suffice = task.accepts_any_rows && full;
  const PageCoverage coverage =
      any_rows_suffice ? PageCoverage{lead.keys.size(), {}, range} : scheduler.process_response(task, lead);
  if (coverage.kept_row_count == 0) return std::vector<Rowset>();

  ReadScope scope{
      selection,
      range,
      layout,
      {within(selection.sent, coverage.bounding_range),
       any_rows_suffice ? request.row_limit : add_row_margin(coverage.kept_row_count), request.sorted}};
  std::vector<Rowset> rowsets;
  if (by_key && full) {
    rowsets = assembler.read_keys(lead.keys, scope);
  } else if (task.keys_first || by_key) {
    // This call alone determines the set of rows, so it has no row limit.
    fetch(context, layout.groups.front(), {scope.pass.condition}, range, lead);
    scope.pass.row_limit = add_row_margin(lead.keys.size());
    rowsets = assembler.complete(lead, lead.keys.size(), true, scope);
  } else {
    rowsets = assembler.complete(lead, coverage.kept_row_count, !full, scope);
  }
  scheduler.get_layout_selector().add_page(layout, rowsets, scheduler.has_pending_partitions());
  std::size_t rows = 0;
  for (Rowset& rowset : rowsets) {
    output_filter.filter(rowset, request.partition);
    rows += rowset.rows.size();
  }
  if (any_rows_suffice && rows < request.row_limit) return std::nullopt;
  return rowsets;
}

}  // namespace spile::scan
