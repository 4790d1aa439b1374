#include "scan/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "catalog/long_texts.hpp"
#include "common/text.hpp"
#include "common/types.hpp"
#include "scan/plan/candidate.hpp"
#include "scan/rows/long_texts.hpp"

namespace spile::scan {
namespace {

constexpr std::string_view all_unreadable = "UNREADABLE";

bool excludes_unreadable(const ScanSettings& settings) {
  return std::ranges::contains(settings.selection.excluded_fields, all_unreadable, upper);
}

Reader get_chosen_reader(Catalog& catalog, const ScanSettings& settings) {
  const std::string function =
      settings.reader.function.empty() ? get_standard_readers().front() : settings.reader.function;
  const Reader* reader = catalog.find_reader(function);
  if (reader == nullptr) {
    throw UsageError({.problem = "this system has no function " + function,
                      .remedy = "`spile doctor` lists the readers that it has; name one with --reader"});
  }
  return apply_overrides(*reader, settings.reader);
}

class ReaderSelector {
 public:
  ReaderSelector(Catalog& catalog, const Table& table, const ScanRequirements& requirements,
                 const ScanSettings& settings)
      : catalog_(catalog), table_(table), requirements_(requirements), settings_(settings) {}

  void try_reader(const Reader& reader) {
    for (const bool as_lines : {false, true}) {
      const bool offered = as_lines ? reader.has_et_data : !reader.results.empty();
      if (is_decided() || !offered || reader.force_et_data.value_or(as_lines) != as_lines) continue;
      Candidate candidate = make_candidate(catalog_, table_, requirements_, settings_, reader, as_lines);
      if (!best_ || candidate.cost() < best_->cost()) best_ = std::move(candidate);
    }
  }

  void try_all_readers() {
    std::exception_ptr first_failure;
    for (const auto& function : get_standard_readers()) {
      // No relative does better than ET_DATA.
      if (is_decided() || (best_ && best_->plan.reader.has_et_data)) break;
      try {
        const Reader* reader = catalog_.find_reader(function);
        if (reader != nullptr && (reader->probed || function == get_standard_readers().front()))
          try_reader(*reader);
      } catch (const AuthorizationError& refusal) {
        if (!refusal.of_function() && !best_) throw;
        if (!first_failure) first_failure = std::current_exception();
      }
    }
    if (!best_ && first_failure) std::rethrow_exception(first_failure);
    if (!best_) try_reader(get_chosen_reader(catalog_, settings_));
  }

  Candidate& best() { return *best_; }

 private:
  bool is_decided() const { return best_ && best_->is_optimal(); }

  Catalog& catalog_;
  const Table& table_;
  const ScanRequirements& requirements_;
  const ScanSettings& settings_;
  std::optional<Candidate> best_;
};

[[noreturn]] void throw_unreadable(const Candidate& candidate) {
  const Plan& plan = candidate.plan;
  std::string problem = fmt::format(
      "{} cannot be read exactly on this system, where the best reader is {} ({}):", plan.table->name,
      plan.reader_name(), get_generation_name(plan.generation));
  std::vector<std::string> names;
  std::vector<std::string> unreadable_names;
  for (const auto& loss : candidate.losses) {
    problem += fmt::format("\n    {} ({}): {}", loss.field->name, format_type(*loss.field), loss.reason);
    if (loss.needed_locally) {
      throw UsageError({.problem = problem + "; and Spile needs its values to check a condition here",
                        .remedy = plan.selections.size() > 1 && !plan.key.unique
                                      ? "leave that field out of the conditions, or add --keep-duplicates"
                                      : "leave that field out of the condition"});
    }
    names.push_back(loss.field->name);
    if (!loss.approximable) unreadable_names.push_back(loss.field->name);
  }
  const std::string command = "\n    spile read " + plan.table->name + " ... ";
  std::string remedy =
      "to go on, name a better reader with --reader, or run" + command + "--exclude " + join(names, ",");
  if (unreadable_names.size() < names.size()) {
    remedy += command + "--approximate" +
              (unreadable_names.empty() ? "" : " --exclude " + join(unreadable_names, ","));
  }
  if (const std::string hint = get_long_text_hint(*plan.table); !hint.empty())
    remedy = hint + ". Otherwise, " + remedy;
  throw UsageError({.problem = problem, .remedy = remedy});
}

/// The layout with which DATA gives exactly the rows that `plan` reads through ET_DATA, if there is one.
std::optional<RowLayout> find_slot_layout(Catalog& catalog, const Plan& plan,
                                          const ScanRequirements& requirements,
                                          const ScanSettings& settings) {
  if (!plan.layout.uses_lines() || plan.reader.force_et_data || plan.reader.results.empty() ||
      !plan.key.unique || plan.long_text_reader || plan.key.dialect.table != plan.table)
    return std::nullopt;
  Candidate slots = make_candidate(catalog, *plan.table, requirements, settings, plan.reader, false);
  const auto& sources = slots.plan.layout.sources;
  const auto is_recoverable = [&](const Source& source) {
    const bool is_cheap_to_recover =
        source.field->kind == FieldKind::Packed || source.field->kind == FieldKind::Integer;
    return !source.may_truncate ||
           (!source.key && is_cheap_to_recover && plan.key.dialect.can_name(*source.field));
  };
  if (!slots.unsupported_reason.empty() || slots.approximated + slots.lost_key_parts > 0 ||
      !std::ranges::equal(sources | std::views::keys, plan.layout.sources | std::views::keys) ||
      !std::ranges::all_of(sources | std::views::values, is_recoverable))
    return std::nullopt;
  return std::move(slots.plan.layout);
}

}  // namespace

decode::ValueFormat Plan::notation(const Field& field, bool as_lines) const {
  using enum FieldKind;
  const bool grouped = field.kind == Packed ? as_lines && generation == Generation::Class1 : as_lines;
  return {
      .digits_only = (field.kind == Packed || field.kind == Integer) && (grouped || reader.groups_digits),
      .local = as_lines && (field.kind == FixedFloat || field.kind == DecimalFloat || field.kind == Utclong)};
}

std::string Plan::reader_name() const {
  return reader.function + (layout.uses_lines() ? " with ET_DATA" : "");
}

std::string Plan::summary() const {
  return fmt::format("{}, {}", sorted ? "pages in key order" : "ranges of keys",
                     long_text_reader ? fmt::format("{} texts for a call of {}",
                                                    LongTextReader::texts_per_call, long_text_function)
                     : layout.groups.size() == 1 ? "one call for a row"
                                                 : fmt::format("{} column groups", layout.groups.size()));
}

std::vector<const Field*> select_fields(const Table& table, const ScanSettings& settings,
                                        std::vector<std::string>& notes) {
  std::vector<const Field*> fields;
  for (const auto& name : settings.selection.fields) {
    const Field* field = &table.field(name);
    if (std::ranges::contains(fields, field)) {
      throw UsageError(
          {.problem = "--fields names " + field->name + " twice", .remedy = "name each field once"});
    }
    fields.push_back(field);
  }
  for (const Field& field : table.fields) {
    if (settings.selection.fields.empty()) fields.push_back(&field);
  }
  for (const auto& name : settings.selection.excluded_fields) {
    if (upper(name) != all_unreadable) std::erase(fields, &table.field(name));
  }
  const UnknownTypePolicy policy = settings.values.unknown_types;
  std::erase_if(fields, [&](const Field* field) {
    if (field->kind != FieldKind::Unknown) return false;
    const auto problem =
        fmt::format("{} has the type {}, which Spile does not know", field->name, field->type);
    if (policy == UnknownTypePolicy::Fail) {
      throw UsageError({problem, "--unknown-types skip leaves it out, and warn delivers its text unchecked"});
    }
    notes.push_back(problem + (policy == UnknownTypePolicy::Skip ? ", and is left out"
                                                                 : "; its text is delivered unchecked"));
    return policy == UnknownTypePolicy::Skip;
  });
  if (fields.empty())
    throw UsageError(
        {.problem = "no field of " + table.name + " is left to read", .remedy = "name some with --fields"});
  return fields;
}

const Table& get_condition_table(Catalog& catalog, const Table& table, const ScanSettings& settings) {
  const std::string header =
      settings.reader.is_set() ? get_chosen_reader(catalog, settings).header_table() : "";
  return catalog.table(header.empty() ? table.name : header);
}

Plan make_plan(Catalog& catalog, const Table& table, const ScanRequirements& requirements,
               const ScanSettings& settings) {
  if (table.name == long_text_table && !settings.selection.key.empty()) {
    throw UsageError({.problem = fmt::format(
                          "--key cannot be used with {}, whose texts are read by their own key", table.name),
                      .remedy = "leave --key out"});
  }
  ReaderSelector selector(catalog, table, requirements, settings);
  if (settings.reader.is_set()) {
    selector.try_reader(get_chosen_reader(catalog, settings));
  } else {
    selector.try_all_readers();
  }
  Candidate& best = selector.best();
  if (!best.unsupported_reason.empty()) {
    throw UsageError({.problem = fmt::format("{} cannot read {}: {}", best.plan.reader.function, table.name,
                                             best.unsupported_reason),
                      .remedy =
                          "read a view without that column, name another reader with --reader, or ask for "
                          "SAP note 2246160, which brings ET_DATA"});
  }
  const bool needed = std::ranges::any_of(best.losses, &Candidate::Loss::needed_locally);
  const bool nothing_left = best.plan.fields.empty() && !requirements.fields.empty();
  if (!best.losses.empty() && (needed || nothing_left || !excludes_unreadable(settings)))
    throw_unreadable(best);
  if (settings.selection.skip.has_value() &&
      (best.lost_key_parts > 0 || std::ranges::contains(best.plan.key_may_truncate, true))) {
    throw UsageError(
        {.problem = "--skip needs the order of the key, and this reader may damage the key of " + table.name,
         .remedy = "narrow the rows with --where instead"});
  }
  for (const auto& loss : best.losses)
    best.plan.notes.push_back(loss.field->name + " is left out: " + loss.reason);
  if (std::string hint = get_long_text_hint(table); !hint.empty()) best.plan.notes.push_back(std::move(hint));
  if (table.name == long_text_table && best.plan.layout.sources.contains(table.fields.back().name))
    best.plan.long_text_reader = std::make_shared<LongTextReader>(catalog.pool());
  best.plan.slot_layout = find_slot_layout(catalog, best.plan, requirements, settings);
  return std::move(best.plan);
}

}  // namespace spile::scan
