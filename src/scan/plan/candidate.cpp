#include "scan/plan/candidate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "catalog/long_texts.hpp"
#include "common/types.hpp"
#include "scan/plan/fidelity.hpp"
#include "scan/ranges/truncated_raw_key.hpp"

namespace spile::scan {
namespace {

using Grade = FieldFidelity::Grade;
using Fields = std::set<const Field*>;  // of one table, so in dictionary order

class CandidateBuilder {
 public:
  CandidateBuilder(Catalog& catalog, const Table& table, const ScanSettings& settings, const Reader& reader,
                   bool as_lines)
      : catalog_(catalog),
        table_(table),
        settings_(settings),
        slots_(catalog.get_field_widths(reader, table)),
        as_lines_(as_lines) {
    plan_.table = &table;
    plan_.reader = reader;
    plan_.generation = slots_.generation;
    plan_.supports_projection = slots_.supports_projection;
    candidate_.unsupported_reason = slots_.unsupported_reason;
  }

  Candidate build(const ScanRequirements& requirements) && {
    if (!candidate_.unsupported_reason.empty()) return std::move(candidate_);
    choose_dialect();
    plan_.key.dialect.real_amounts = requirements.real_amounts;
    choose_key();
    for (const Field* field : requirements.fields) {
      if (add_field(*field, false)) plan_.fields.push_back(field);
    }
    for (const Field* field : requirements.hidden) add_field(*field, true);
    for (const auto& condition : requirements.conditions) add_selection(condition, requirements);
    if (key_.empty() && others_.empty()) {
      const auto any = std::ranges::find(table_.fields, Grade::Exact,
                                         [&](const Field& f) { return get_fidelity(f).grade; });
      if (any != table_.fields.end()) others_.insert(&*any);
    }
    arrange_groups();
    if (reads_long_text_) add_long_text_group();
    return std::move(candidate_);
  }

 private:
  std::size_t slot(const Field* field) const { return slots_.widths[field - table_.fields.data()]; }

  std::size_t get_width(const Fields& fields) const {
    std::size_t width = 0;
    for (const Field* field : fields) width += slot(field);
    return width;
  }

  /// A long field can only be selected with the length field before it.
  Fields get_selection_unit(const Field& field) const {
    const bool has_length = (field.type == "LCHR" || field.type == "LRAW") && &field != table_.fields.data();
    return has_length ? Fields{&field - 1, &field} : Fields{&field};
  }

  FieldFidelity get_fidelity(const Field& field) const {
    if (as_lines_) return get_line_fidelity(field);
    if (!key_.contains(&field) &&
        get_width(get_selection_unit(field)) + get_width(key_) > plan_.reader.width()) {
      return {Grade::Impossible,
              fmt::format("with the key it is longer than the reader's {} characters", plan_.reader.width())};
    }
    return get_slot_fidelity(field, slot(&field), plan_.generation);
  }

  void choose_dialect() {
    using WhereValidator = filter::Dialect::WhereValidator;
    constexpr WhereValidator validators[] = {WhereValidator::None, WhereValidator::Class1,
                                             WhereValidator::Class2};
    const std::string header = plan_.reader.header_table();
    // Detecting the generation takes two fields that are not strings.
    const bool is_generation_known =
        plan_.reader.probed && std::ranges::count_if(slots_.widths, [](auto w) { return w > 0; }) > 1;
    plan_.key.dialect = {.table = header.empty() ? &table_ : &catalog_.table(header),
                         .client_is_implied = is_client_dependent(table_),
                         .where_validator = is_generation_known
                                                ? validators[static_cast<int>(plan_.generation)]
                                                : WhereValidator::Either,
                         .line_width = plan_.reader.line_width,
                         .max_values = settings_.load.max_values,
                         .max_lines = settings_.load.max_lines};
  }

  std::vector<const Field*> declared_key() const {
    std::vector<const Field*> fields;
    for (const auto& name : settings_.selection.key) {
      if (!std::ranges::contains(fields, &table_.field(name))) fields.push_back(&table_.field(name));
    }
    for (const Field& field : table_.fields) {
      if (field.key && settings_.selection.key.empty()) fields.push_back(&field);
    }
    if (is_client_dependent(table_)) std::erase(fields, table_.fields.data());
    return fields;
  }

  void choose_key() {
    KeyLayout& key = plan_.key;
    const bool primary = settings_.selection.key.empty() && has_unique_key(table_);
    const auto physical = primary ? catalog_.physical_key(table_) : std::vector<std::string>();
    std::vector<const Field*> others;
    const Field* truncated_raw = nullptr;
    bool leading = true;
    bool in_sort_order = primary;
    for (const Field* field : declared_key()) {
      const bool carried = get_fidelity(*field).grade <= Grade::Recoverable && !is_lob(*field);
      const bool bounds = truncated_raw == nullptr && key.dialect.can_name(*field) &&
                          is_number(*field) == is_fixed_point(*field) &&
                          (!primary || std::ranges::contains(physical, field->name));
      const bool splits = carried && bounds;
      in_sort_order = in_sort_order && (leading || !splits);
      leading = leading && splits;
      if (!carried) {
        ++candidate_.lost_key_parts;
        if (bounds && field->kind == FieldKind::Raw && field->length <= max_truncated_raw_bytes &&
            slot(field) > 0 && get_width(key_) + slot(field) <= plan_.reader.width()) {
          truncated_raw = field;
          key_.insert(field);
        }
        continue;
      }
      key_.insert(field);
      if (splits) {
        key.add(*field);
      } else {
        others.push_back(field);
      }
    }
    key.split_parts = key.parts.size();
    if (truncated_raw != nullptr) add_truncated_raw(key, *truncated_raw, slot(truncated_raw));
    for (const Field* field : others) key.add(*field);
    for (const KeyPart& part : key.parts)
      plan_.key_may_truncate.push_back(get_fidelity(*part.field).may_overflow);
    key.unique = primary && candidate_.lost_key_parts == 0;
    key.nullable = !primary;
    plan_.sorted = plan_.reader.supports_sorting && in_sort_order;
  }

  bool add_field(const Field& field, bool needed_locally) {
    if (is_long_text(table_, field)) return reads_long_text_ = true;
    if (others_.contains(&field) && !needed_locally) return true;
    const FieldFidelity found = get_fidelity(field);
    if (key_.contains(&field) && found.grade <= Grade::Recoverable) return true;
    const bool approximable = found.grade == Grade::Approximate;
    if (approximable && settings_.values.allows_approximation && !needed_locally) {
      ++candidate_.approximated;
      plan_.notes.push_back(field.name + " is approximate: " + found.reason);
    } else if (found.grade > Grade::Recoverable) {
      std::erase_if(candidate_.losses, [&](const auto& loss) { return loss.field == &field; });
      candidate_.losses.push_back({&field, found.reason, approximable && !needed_locally, needed_locally});
      return false;
    }
    others_.insert(&field);
    return true;
  }

  void add_selection(const filter::Condition& condition, const ScanRequirements& requirements) {
    const auto& key = plan_.key;
    const auto is_immutable = [&](const Field& field) {
      if (settings_.selection.skip.has_value()) return false;
      const auto bounds = [&](const KeyPart& part) {
        return part.field->name == field.name &&
               (&part < key.parts.data() + key.split_parts || is_truncated_raw(part));
      };
      return settings_.load.is_frozen || std::ranges::any_of(key.parts, bounds);
    };
    auto& pushdown =
        plan_.selections.emplace_back(filter::plan_pushdown(condition, key.dialect, is_immutable));
    if (requirements.allows_superset) pushdown.local = {};
    std::vector<const Field*> tested;
    pushdown.local.collect_fields(tested);
    if (!key.dialect.can_send(pushdown.list)) pushdown.list.collect_fields(tested);
    // Without a unique key, duplicates from several conditions are detected by content. So the tested fields
    // are read too: rows that look equal then match the same conditions.
    if (requirements.conditions.size() > 1 && !key.unique && !settings_.selection.keeps_duplicates)
      condition.collect_fields(tested);
    for (const Field* field : tested) add_field(table_.field(field->name), true);
  }

  /// First-fit decreasing bin packing. It wastes little space, since most fields are short.
  std::vector<Fields> pack_groups() const {
    std::vector<const Field*> order(others_.begin(), others_.end());
    std::ranges::stable_sort(order, std::greater(),
                             [&](const Field* field) { return get_width(get_selection_unit(*field)); });
    std::vector<Fields> groups{key_};
    std::vector<std::size_t> used{get_width(key_)};
    for (const Field* field : order) {
      if (std::ranges::any_of(groups, [&](const Fields& group) { return group.contains(field); })) continue;
      const Fields unit = get_selection_unit(*field);
      std::size_t index = 0;
      while (!as_lines_ && index < groups.size() && used[index] + get_width(unit) > plan_.reader.width())
        ++index;
      if (index == groups.size()) {
        groups.push_back(key_);
        used.push_back(get_width(key_));
      }
      groups[index].insert_range(unit);
      used[index] += get_width(unit);
    }
    return groups;
  }

  ColumnGroup make_group(const Fields& fields, bool delimited) const {
    ColumnGroup group{
        .fields = {fields.begin(), fields.end()}, .as_lines = as_lines_, .delimited = delimited};
    for (const Field* field : fields) group.widths.push_back(slot(field));
    for (const KeyPart& part : plan_.key.parts) {
      group.key_columns.push_back(std::ranges::find(group.fields, part.field) - group.fields.begin());
    }
    return group;
  }

  void arrange_groups() {
    std::vector<Fields> groups = pack_groups();
    if (!plan_.supports_projection) {
      groups = {{}};
      for (const Field& field : table_.fields) {
        if (as_lines_ || slot(&field) > 0) groups[0].insert(&field);
      }
      if (!as_lines_ && get_width(groups[0]) > plan_.reader.width()) {
        candidate_.unsupported_reason =
            fmt::format("it takes no list of fields, and a row has {} characters for its {}",
                        get_width(groups[0]), plan_.reader.width());
      }
    }
    const bool delimited =
        !as_lines_ && plan_.reader.has_fields && std::ranges::all_of(groups, [&](const Fields& group) {
          return get_width(group) + group.size() <= plan_.reader.width();
        });
    for (const Fields& fields : groups) layout_.groups.push_back(make_group(fields, delimited));
    layout_.key_group =
        plan_.supports_projection && !key_.empty() ? make_group(key_, delimited) : layout_.groups.front();
    for (std::size_t index = 0; index < groups.size(); ++index) {
      const auto& fields = layout_.groups[index].fields;
      for (std::size_t column = 0; column < fields.size(); ++column) {
        const Field* field = fields[column];
        const bool key = key_.contains(field);
        if ((!key && !others_.contains(field)) || layout_.sources.contains(field->name)) continue;
        const FieldFidelity found = get_fidelity(*field);
        layout_.sources[field->name] = {field, index, column, found.may_overflow, key};
        plan_.row_width += field->length;
        candidate_.may_truncate += found.grade == Grade::Recoverable ? 1 : 0;
      }
    }
  }

  /// It comes last, so that the header is read before and after its text.
  void add_long_text_group() {
    const Field& text = table_.fields.back();
    layout_.sources[text.name] = {.field = &text, .group = layout_.groups.size()};
    layout_.groups.push_back({.fields = {&text}, .widths = {0}});
  }

  Catalog& catalog_;
  const Table& table_;
  const ScanSettings& settings_;
  const FieldWidths& slots_;
  bool as_lines_;
  Candidate candidate_;
  Plan& plan_ = candidate_.plan;
  RowLayout& layout_ = plan_.layout;
  Fields key_;
  Fields others_;
  bool reads_long_text_ = false;
};

}  // namespace

Candidate make_candidate(Catalog& catalog, const Table& table, const ScanRequirements& requirements,
                         const ScanSettings& settings, const Reader& reader, bool as_lines) {
  return CandidateBuilder(catalog, table, settings, reader, as_lines).build(requirements);
}

}  // namespace spile::scan
