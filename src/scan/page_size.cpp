#include "scan/page_size.hpp"

#include <algorithm>

#include "scan/result/field_masks.hpp"
#include "scan/rows/long_texts.hpp"

namespace spile::scan {
namespace {

constexpr std::size_t max_page_rows = 80'000;
/// SAP buffers whole rows of the table, whichever fields are asked for.
constexpr std::size_t max_sap_buffer_bytes = std::size_t{64} << 20;
/// A line exists three times: in wire format, as text, and in its batch.
constexpr std::size_t line_copy_count = 3;
/// Of a hash in its batch, and in the target that cannot compress it.
constexpr std::size_t hash_bytes = 3 * std::size_t{64};
constexpr std::int64_t min_page_rows_with_limit = 1024;

/// With several column groups, the default would give pages so small that call latency dominates.
std::size_t get_memory_budget(const Plan& plan, const ScanSettings& settings) {
  return settings.load.memory_bytes *
         (plan.layout.groups.size() > 1 && settings.load.is_default_memory ? 2 : 1);
}

}  // namespace

PageSize::PageSize(const Plan& plan, const ScanSettings& settings, std::size_t workers)
    : plan_(plan),
      settings_(settings),
      memory_(get_memory_budget(plan, settings)),
      concurrent_reads_(settings.load.concurrent_reads),
      buffer_count_(workers + 1),
      fixed_(settings.load.page_rows.has_value()),
      line_bytes_(plan.row_width * line_copy_count) {
  std::size_t stored_bytes = 1;
  for (const Field& field : plan.table->fields) stored_bytes += field.stored_bytes;
  max_rows_ = settings.load.page_rows
                  ? *settings.load.page_rows
                  : std::clamp<std::size_t>(max_sap_buffer_bytes / stored_bytes, 1, max_page_rows);
  const bool filters_locally =
      std::ranges::any_of(plan.selections, [](const auto& s) { return !s.local.is_always_true(); });
  if (settings.selection.limit.has_value() && !filters_locally) {
    const auto requested = std::min<std::size_t>(*settings.selection.limit, max_rows_) +
                           std::min<std::size_t>(settings.selection.skip.value_or(0), max_rows_);
    max_rows_ = std::min<std::size_t>(max_rows_, std::max<std::size_t>(requested, min_page_rows_with_limit));
  }
  set_layout(plan.layout);
}

void PageSize::set_layout(const RowLayout& layout) {
  as_lines_ = layout.uses_lines();
  other_bytes_ = 48 + 2 * plan_.key.width * layout.groups.size();
  for (const auto& [name, source] : layout.sources) {
    const MaskRule* rule = find_mask_rule(*plan_.table, *source.field, settings_.masks);
    if (source.is_initial && rule == nullptr) continue;  // such columns share their buffers
    other_bytes_ +=
        (source.field->kind == FieldKind::Packed ? 16 : 4) + (as_lines_ ? 4 : source.field->length / 2);
    if (rule != nullptr && rule->method == MaskMethod::Hash) other_bytes_ += hash_bytes;
  }
  if (plan_.long_text_reader) other_bytes_ += LongTextReader::expected_text_bytes * line_copy_count;
  if (as_lines_) return;
  for (const ColumnGroup& group : layout.groups) {
    std::size_t width = group.delimited ? group.widths.size() : 0;
    for (const std::size_t slot : group.widths) width += slot;
    const auto& results = plan_.reader.results;
    const auto result = std::ranges::lower_bound(results, width, {}, &Reader::Result::width);
    other_bytes_ += 2 * (result == results.end() ? plan_.reader.width() : result->width);
  }
  if (layout.groups.size() > 1) other_bytes_ += 2 * plan_.reader.width();
}

std::size_t PageSize::rows() const {
  const std::size_t memory = memory_ / std::max(concurrent_reads_ ? concurrent_reads_->load() : 1, 1);
  return fixed_ ? max_rows_ : std::clamp<std::size_t>(memory / buffer_count_ / get_row_bytes(), 1, max_rows_);
}

std::size_t PageSize::max_rows() const { return std::min(hard_max_rows_, memory_ / get_row_bytes()); }

void PageSize::observe(const PageResponse& page) {
  constexpr std::size_t markup = 32;
  if (page.page.has_slots() || page.page.size() == 0) return;
  const std::size_t seen = page.bytes() / page.page.size() * line_copy_count + markup;
  // A small page can raise the estimate, but is too small a sample to lower it.
  if (seen > line_bytes_ || page.page.size() >= 500) line_bytes_ = seen;
}

bool PageSize::shrink(std::size_t row_limit) {
  if (row_limit <= 2) return false;
  hard_max_rows_ = std::min(hard_max_rows_, row_limit / 2);
  max_rows_ = std::clamp<std::size_t>(row_limit / 3, 1, max_rows_);
  return true;
}

}  // namespace spile::scan
