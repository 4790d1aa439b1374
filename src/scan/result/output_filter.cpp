#include "scan/result/output_filter.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "filter/evaluate.hpp"
#include "scan/result/tested_values.hpp"

namespace spile::scan {
namespace {

using Type = decode::Column::Type;

std::string_view as_bytes_view(KeyView key) {
  return {reinterpret_cast<const char*>(key.data()), key.size() * 2};
}

}  // namespace

OutputFilter::OutputFilter(const ScanContext& context, std::span<const decode::Column> columns,
                           const Currencies& currencies, const FieldMasks& masks,
                           const ScanSettings& settings, Rejects& rejects)
    : context_(context),
      currencies_(currencies),
      masks_(masks),
      key_(context.plan.key),
      rejects_(rejects),
      limit_(settings.selection.limit),
      limit_each_(settings.selection.limits_each),
      in_key_order_(settings.selection.skip.has_value()),
      skip_(settings.selection.skip.value_or(0)),
      numbers_rows_(!columns.empty() && columns.front().field == nullptr),
      keeps_bad_rows_(settings.values.bad_values_are_null),
      drops_duplicates_(context.plan.selections.size() > 1 && !settings.selection.keeps_duplicates),
      passes_all_(settings.values.max_errors == 0 && !in_key_order_ && !drops_duplicates_),
      skipped_(context.plan.selections.size()),
      delivered_by_(context.plan.selections.size()) {
  for (const auto& column : columns) {
    has_key_columns_ = has_key_columns_ || (column.key && key_.unique);
    const auto part = std::ranges::find(key_.parts, column.field, &KeyPart::field);
    const bool lossy = column.type == Type::Date || column.type == Type::Timestamp;
    if (column.key && lossy && part != key_.parts.end()) lossy_parts_.push_back(&*part);
  }
}

std::optional<std::int64_t> OutputFilter::get_remaining_limit(std::size_t selection) const {
  return limit_.transform(
      [&](std::int64_t limit) { return limit - (limit_each_ ? delivered_by_[selection] : delivered_); });
}

void OutputFilter::filter(Rowset& rowset, const ScanPartition& partition) const {
  const filter::PushdownPlan& selection = context_.plan.selections[partition.selection];
  filter::Condition slice = partition.first < partition.last
                                ? selection.list.slice(partition.first, partition.last)
                                : filter::Condition{};
  if (key_.dialect.can_send(slice)) slice = {};
  if (slice.is_always_true() && selection.local.is_always_true()) return;
  TestedValues values(context_, currencies_, rowset, slice, selection.local);
  const filter::RowValues get_value = [&](const Field& field) { return values.get(field); };
  std::vector<std::uint32_t> matching;
  for (std::size_t position = 0; position < rowset.rows.size(); ++position) {
    const std::uint32_t row = rowset.rows[position];
    if (auto problem = values.load_row(position)) rowset.failures.emplace(row, std::move(*problem));
    if (filter::matches_row(slice, get_value) &&
        (rowset.failures.contains(row) || filter::matches_row(selection.local, get_value))) {
      matching.push_back(row);
    }
  }
  rowset.rows = std::move(matching);
}

/// If the key is not unique, rows are identified by their content.
void OutputFilter::drop_duplicates(Rowset& rowset, std::size_t selection) {
  std::erase_if(rowset.rows, [&](std::uint32_t row) {
    std::string identity = "k" + std::string(as_bytes_view(rowset.key(row)));
    for (const auto& [name, source] : rowset.layout->sources) {
      if (!key_.unique) identity += rowset.cell(source, row) + '\0';
    }
    const auto owner = static_cast<std::int64_t>(selection);
    return seen_.claim(identity, owner).value_or(owner) != owner;
  });
}

void OutputFilter::find_equal_keys(Rowset& rowset, std::span<const std::uint32_t> rows,
                                   std::size_t selection) {
  std::u16string converted;
  for (const std::uint32_t row : rows) {
    const KeyView key = rowset.key(row);
    bool at_risk =
        std::ranges::any_of(key, [](char16_t c) { return c >= 0xD800 && (c < 0xE000 || c == 0xFFFD); });
    if (!at_risk && lossy_parts_.empty()) continue;
    converted = key;
    for (const KeyPart* part : lossy_parts_) {
      const auto value = std::span(converted).subspan(part->offset, part->width);
      const bool date = part->field->kind == FieldKind::Date;
      if (date && key.substr(part->offset, part->width).find_first_not_of(u" 0") != KeyView::npos) continue;
      if (!date && part->field->kind != FieldKind::Utclong && part->field->decimals == 0) continue;
      std::ranges::fill(date ? value : value.last(1), u'0');
      at_risk = true;
    }
    if (at_risk && converted_keys_.claim(std::to_string(selection) + ":" + to_utf8(converted), 0)) {
      rowset.failures.emplace(
          row,
          "its key would equal another row's in the result; --as-text keeps dates and time stamps apart");
    }
  }
}

std::string OutputFilter::format_cell(const Rowset& rowset, const Field& field, std::uint32_t row) const {
  return masks_.format_value(field, std::string(unpad<char>(rowset.stored(context_, field, row))));
}

std::string OutputFilter::format_raw(const Rowset& rowset, std::uint32_t row) const {
  if (masks_.empty()) return rowset.raw(row);
  std::vector<std::string> cells;
  cells.reserve(context_.plan.fields.size());
  for (const Field* field : context_.plan.fields) cells.push_back(format_cell(rowset, *field, row));
  return join(cells, "|");
}

std::size_t OutputFilter::deliver(Rowset& rowset, std::span<const std::uint32_t> rows, Converter& converter,
                                  std::vector<Batch>& batches) {
  const std::int64_t first_record = records_.fetch_add(std::ssize(rows)) + 1;
  std::map<std::size_t, BadRow> bad;
  std::vector<std::uint32_t> good;
  std::vector<std::size_t> positions;
  const auto select_good = [&] {
    good.clear();
    positions.clear();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto found = bad.find(i);
      if (found != bad.end() && !found->second.kept) continue;
      good.push_back(rows[i]);
      positions.push_back(i);
    }
  };
  for (std::size_t i = 0; i < rows.size() && !rowset.failures.empty(); ++i) {
    const auto failure = rowset.failures.find(rows[i]);
    if (failure != rowset.failures.end()) bad[i].faults.push_back({.reason = failure->second});
  }
  select_good();
  Converted converted = good.empty() ? Converted{} : converter.convert(rowset, good, delivered_ + 1);
  const std::size_t before = good.size();
  for (auto& [position, faults] : converted.faults) {
    const auto in_key = [&](const BadValue& fault) {
      return context_.plan.layout.sources.at(fault.field).key;
    };
    const bool kept = keeps_bad_rows_ && std::ranges::none_of(faults, in_key);
    bad[positions[position]] = {.faults = std::move(faults), .kept = kept};
  }
  for (auto& [position, row] : bad) {
    row.record = first_record + static_cast<std::int64_t>(position);
    row.key = key_.describe(rowset.key(rows[position]));
    row.raw = format_raw(rowset, rows[position]);
    if (rejects_.needs_fields()) {
      for (const Field* field : context_.plan.fields)
        row.fields.emplace_back(field->name, format_cell(rowset, *field, rows[position]));
    }
    for (BadValue& fault : row.faults) {
      if (!fault.field.empty())
        fault.value = masks_.format_value(*context_.plan.layout.sources.at(fault.field).field, fault.value);
    }
    rejects_.add(row);
  }
  if (!converted.faults.empty()) select_good();
  if (good.empty()) return 0;
  if (good.size() < before) converted = converter.convert(rowset, good, delivered_ + 1);
  for (auto& [position, notice] : converted.notices) {
    notice.key = key_.describe(rowset.key(good[position]));
    rejects_.note(std::move(notice));
  }
  batches.push_back(std::move(converted.batch));
  delivered_ += std::ssize(good);
  return good.size();
}

void OutputFilter::pass(Rowset& rowset, const PageRequest& request, Converter& converter,
                        std::vector<Batch>& batches) {
  const std::size_t selection = request.partition.selection;
  if (in_key_order_) {
    if (!request.sorted)
      std::ranges::sort(rowset.rows, {}, [&](std::uint32_t row) { return rowset.key(row); });
    const std::int64_t skipped = std::min(skip_ - skipped_[selection], std::ssize(rowset.rows));
    rowset.rows.erase(rowset.rows.begin(), rowset.rows.begin() + skipped);
    skipped_[selection] += skipped;
  }
  for (std::vector<std::uint32_t> rest = std::move(rowset.rows);
       !rest.empty() && get_remaining_limit(selection) != 0;) {
    const auto end =
        rest.begin() + std::min(get_remaining_limit(selection).value_or(std::ssize(rest)), std::ssize(rest));
    rowset.rows.assign(rest.begin(), end);
    rest.erase(rest.begin(), end);
    if (drops_duplicates_) drop_duplicates(rowset, selection);
    if (has_key_columns_) find_equal_keys(rowset, rowset.rows, selection);
    delivered_by_[selection] += static_cast<std::int64_t>(deliver(rowset, rowset.rows, converter, batches));
  }
}

}  // namespace spile::scan
