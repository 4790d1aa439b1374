#include "scan/layout/sparse_planner.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "common/types.hpp"
#include "filter/render.hpp"
#include "filter/validity.hpp"

namespace spile::scan {
namespace {

/// Of rows with a value in an omitted field. Each is read again by key.
constexpr double max_unmatched_share = 1.0 / 16;
/// In ET_DATA a field is omitted if at most one of this many rows has a value.
constexpr std::size_t min_rows_per_value = 200;

// Estimated work, in passes over a page.
constexpr double call_cost = 0.125;
/// Of reading all rows by key, for each pass: a call serves only a few hundred keys.
constexpr double keyed_pass_cost = 6;

std::vector<const Field*> list_value_fields(const RowLayout& layout) {
  std::vector<const Field*> fields;
  for (const auto& [name, source] : layout.sources) {
    if (!source.key) fields.push_back(source.field);
  }
  std::ranges::sort(fields);
  return fields;
}

filter::Condition require_initial(const Field& field) {
  return filter::compare(field, filter::Op::Eq, filter::get_initial_value(field));
}

/// Whether only one stored value equals the initial one. Floats have a negative zero, or several scales.
bool has_unique_initial_value(const Field& field) {
  using enum FieldKind;
  return std::ranges::contains(std::array{Char, Numc, Date, Time, Packed, Integer, Raw}, field.kind);
}

std::size_t get_slot_width(const RowLayout& layout, const Field& field) {
  const Source& source = layout.source(field);
  return layout.groups[source.group].widths[source.column];
}

std::size_t get_total_width(const ColumnGroup& group) {
  return std::reduce(group.widths.begin(), group.widths.end());
}

}  // namespace

bool SparsePlanner::is_applicable(const Plan& plan) {
  // A long field can only be selected with its length field.
  const auto is_long = [](const Field* field) { return field->type == "LCHR" || field->type == "LRAW"; };
  return plan.key.unique && !plan.key.parts.empty() && plan.supports_projection && !plan.long_text_reader &&
         plan.key.dialect.table == plan.table &&
         std::ranges::none_of(list_value_fields(plan.layout), is_long);
}

SparsePlanner::SparsePlanner(const ScanContext& context, bool is_frozen)
    : context_(context),
      is_frozen_(is_frozen),
      fields_(list_value_fields(context.plan.layout)),
      sample_(fields_) {
  for (const Field* field : fields_) {
    can_omit_.push_back(has_unique_initial_value(*field) &&
                        context.plan.key.dialect.can_send(require_initial(*field)));
  }
  for (const filter::PushdownPlan& selection : context.plan.selections) {
    const filter::Condition& list = selection.list;
    const filter::Condition slice = list.is_always_true()
                                        ? list
                                        : context.plan.key.dialect.translate(list.slice(
                                              0, std::min(selection.slice_size, list.tuple_count())));
    // Another slice may have longer values.
    const std::size_t list_lines =
        2 * filter::render_lines(slice, context.plan.key.dialect.line_width).size();
    used_value_count_ = std::max(used_value_count_, selection.sent.value_count() + slice.value_count());
    used_line_count_ = std::max(used_line_count_, selection.sent_lines + list_lines);
  }
}

void SparsePlanner::keep_fields(std::span<const std::string> names) {
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    if (std::ranges::contains(names, fields_[index]->name)) can_omit_[index] = false;
  }
}

/// Leaves a third of the spare values of a statement for bounds and for recovery.
std::size_t SparsePlanner::get_max_omitted_count() const {
  const std::size_t max_count = context_.max_values;
  return (max_count - std::min(max_count, used_value_count_)) * 2 / 3;
}

bool SparsePlanner::is_acceptable(const Indexes& omitted) const {
  return !omitted.empty() && omitted.size() <= get_max_omitted_count() &&
         std::ranges::all_of(omitted, [&](std::size_t index) { return can_omit_[index]; }) &&
         sample_.get_share_with_values(omitted) <= max_unmatched_share;
}

/// First-fit bin packing of the fields in `order`, which omits those without room or without any value.
SparsePlanner::Packing SparsePlanner::pack_fields(const RowLayout& full, const Indexes& order,
                                                  std::size_t group_count) const {
  Packing packing{.groups = std::vector<Indexes>(group_count)};
  std::vector<std::size_t> used_widths(group_count, get_total_width(full.key_group));
  const bool omits_empty_fields = fields_.size() <= get_max_omitted_count();
  for (const std::size_t index : order) {
    const std::size_t width = get_slot_width(full, *fields_[index]);
    const auto used_width = std::ranges::find_if(
        used_widths, [&](std::size_t used) { return used + width <= context_.plan.reader.width(); });
    if (used_width == used_widths.end() ||
        (omits_empty_fields && can_omit_[index] && sample_.count_values(index) == 0)) {
      packing.omitted.push_back(index);
      continue;
    }
    *used_width += width;
    packing.groups[used_width - used_widths.begin()].push_back(index);
  }
  std::erase(packing.groups, Indexes());
  // The last group is read only once, so it gets the fields with the most values.
  std::ranges::reverse(packing.groups);
  return packing;
}

std::optional<RowLayout> SparsePlanner::make_layout(const RowLayout& full, Packing packing) const {
  const Plan& plan = context_.plan;
  RowLayout layout{.key_group = full.key_group, .sources = full.sources};
  // The first call has no condition on these fields, since it determines the set of rows.
  while (packing.groups.size() < 2) packing.groups.emplace(packing.groups.begin());
  for (const Indexes& indexes : packing.groups) {
    ColumnGroup group{.fields = full.key_group.fields, .as_lines = full.uses_lines()};
    for (const std::size_t index : indexes) group.fields.push_back(fields_[index]);
    std::ranges::sort(group.fields);
    for (std::size_t column = 0; column < group.fields.size(); ++column) {
      group.widths.push_back(get_slot_width(full, *group.fields[column]));
      Source& source = layout.sources.at(group.fields[column]->name);
      if (source.key && !layout.groups.empty()) continue;
      source.group = layout.groups.size();
      source.column = column;
    }
    for (const KeyPart& part : plan.key.parts)
      group.key_columns.push_back(std::ranges::find(group.fields, part.field) - group.fields.begin());
    group.delimited = !group.as_lines && get_total_width(group) + group.fields.size() <= plan.reader.width();
    layout.groups.push_back(std::move(group));
  }
  std::ranges::sort(packing.omitted);
  std::vector<filter::Condition> equalities;
  for (const std::size_t index : packing.omitted) {
    layout.sources.at(fields_[index]->name) = {.field = fields_[index], .is_initial = true};
    equalities.push_back(require_initial(*fields_[index]));
  }
  const filter::Dialect& dialect = plan.key.dialect;
  layout.initial_condition = dialect.translate(filter::all(std::move(equalities)));
  layout.initial_condition_lines = filter::render_lines(layout.initial_condition, dialect.line_width).size();
  if (used_line_count_ + layout.initial_condition_lines * 3 / 2 > dialect.max_lines) return std::nullopt;
  return layout;
}

std::optional<RowLayout> SparsePlanner::plan_slots(const RowLayout& full) const {
  const auto count_passes = [&](std::size_t group_count) {
    return static_cast<double>(std::max<std::size_t>(is_frozen_ ? group_count : 2 * group_count - 1, 2));
  };
  std::vector<std::pair<std::size_t, int>> priorities;
  priorities.reserve(fields_.size());
  for (std::size_t index = 0; index < fields_.size(); ++index)
    priorities.emplace_back(can_omit_[index] ? sample_.count_values(index) : SIZE_MAX,
                            fields_[index]->length);
  Indexes order(fields_.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) { return priorities[index]; });

  const double full_passes = count_passes(full.groups.size());
  double min_cost = full_passes * (1 + call_cost);
  std::optional<Packing> best;
  for (std::size_t count = 1; count < full.groups.size() && count_passes(count) < min_cost; ++count) {
    Packing packing = pack_fields(full, order, count);
    if (!is_acceptable(packing.omitted)) continue;
    const double share = sample_.get_share_with_values(packing.omitted);
    const double cost = count_passes(packing.groups.empty() ? 1 : packing.groups.size()) * (1 + call_cost) +
                        (share > 0 ? full_passes * (call_cost + share * keyed_pass_cost) : 0);
    if (cost >= min_cost) continue;
    min_cost = cost;
    best = std::move(packing);
  }
  return best ? make_layout(full, std::move(*best)) : std::nullopt;
}

std::optional<RowLayout> SparsePlanner::plan_lines(const RowLayout& full) const {
  Packing packing{.groups = {{}}};
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    const bool is_sparse =
        can_omit_[index] && sample_.count_values(index) * min_rows_per_value <= sample_.get_row_count();
    (is_sparse ? packing.omitted : packing.groups.front()).push_back(index);
  }
  return is_acceptable(packing.omitted) ? make_layout(full, std::move(packing)) : std::nullopt;
}

}  // namespace spile::scan
