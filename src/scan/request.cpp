#include "scan/request.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/access_control.hpp"
#include "common/text.hpp"
#include "filter/parser.hpp"
#include "filter/render.hpp"
#include "scan/literals.hpp"
#include "scan/result/columns.hpp"
#include "scan/values.hpp"

namespace spile::scan {
namespace {

filter::ParserSources make_sources(const std::shared_ptr<Catalog>& catalog, const ScanSettings& settings) {
  return {.table = [catalog](std::string_view name) -> const Table& { return catalog->table(name); },
          .select =
              [catalog, &settings](const Table& table, const Field& field, filter::Condition condition) {
                catalog->get_access_decisions().record(table, settings.load.withheld_rows);
                return read_distinct_values(catalog, table, field, std::move(condition),
                                            select_amount_settings(table, settings.values));
              },
          .literals = make_literal_context(catalog, settings.values)};
}

filter::ParserSources make_where_sources(const std::shared_ptr<Catalog>& catalog,
                                         const ScanSettings& settings) {
  filter::ParserSources sources = make_sources(catalog, settings);
  sources.parameters = settings.selection.parameters;
  sources.file = [&settings](const std::string& path, auto&&... arguments) {
    return read_key_list((settings.selection.base_directory / path).string(), arguments...);
  };
  return sources;
}

/// Adds what is needed to deliver the real amounts in `requirements.fields` and to compare those in `tested`.
void add_amount_needs(const Currencies& currencies, std::span<const Field* const> tested,
                      ScanRequirements& requirements) {
  if (!currencies.is_valid()) return;
  for (const Field* field : requirements.fields) {
    if (currencies.covers(*field)) requirements.hidden.append_range(currencies.get_required_fields(*field));
  }
  for (const Field* field : tested) {
    if (currencies.covers(*field))
      requirements.real_amounts.currency_fields[field] = currencies.get_own_currency_field(*field);
  }
  requirements.real_amounts.currencies = currencies.get_currencies_by_decimals();
  for (const filter::Condition& condition : requirements.conditions) {
    if (requirements.allows_superset || !requirements.real_amounts.affects(condition)) continue;
    for (const auto& [field, currency] : requirements.real_amounts.currency_fields)
      requirements.hidden.append_range(currencies.get_required_fields(*field));
    break;
  }
}

}  // namespace

std::vector<filter::Condition> parse_each(const std::shared_ptr<Catalog>& catalog, const Table& table,
                                          const std::vector<std::string>& texts,
                                          const ScanSettings& settings) {
  const Table& conditioned = get_condition_table(*catalog, table, settings);
  const filter::ParserSources sources = make_sources(catalog, settings);
  std::vector<filter::Condition> conditions;
  for (const auto& text : texts) {
    try {
      conditions.push_back(filter::parse(text, conditioned, sources));
    } catch (const UsageError& error) {
      throw UsageError(
          {fmt::format("condition {}: {}", conditions.size() + 1, error.problem()), error.remedy()});
    }
  }
  return conditions;
}

std::vector<const Field*> list_key_fields(const Table& table, const SelectionSettings& selection) {
  std::vector<const Field*> fields;
  for (const Field& field : std::span(table.fields).subspan(is_client_dependent(table) ? 1 : 0)) {
    if (selection.key.empty() ? field.key : std::ranges::contains(selection.key, field.name, upper))
      fields.push_back(&field);
  }
  return fields;
}

ValueSettings select_amount_settings(const Table& table, const ValueSettings& values) {
  ValueSettings selected{.amounts = values.amounts};
  for (const std::string& entry : values.currency_overrides) {
    if (CurrencyOverride::parse(entry).matches(table)) selected.currency_overrides.push_back(entry);
  }
  for (const Field& field : table.fields) {
    if (field.type == "CURR" && is_requested_as_text(field, values))
      selected.text_fields.push_back(field.name);
  }
  return selected;
}

filter::Condition parse_where(const std::shared_ptr<Catalog>& catalog, const Table& table,
                              const ScanSettings& settings) {
  // Converting a literal may read the table.
  catalog->get_access_decisions().record(table, settings.load.withheld_rows);
  return filter::parse(settings.selection.where, get_condition_table(*catalog, table, settings),
                       make_where_sources(catalog, settings));
}

std::optional<filter::Condition> parse_static_where(const std::shared_ptr<Catalog>& catalog,
                                                    const Table& table, const ScanSettings& settings) {
  const std::string& text = settings.selection.where;
  if (!upper(text).contains("SELECT")) return std::nullopt;  // saves reading key lists twice
  bool has_subquery = false;
  filter::ParserSources sources = make_where_sources(catalog, settings);
  sources.ignores_subqueries = true;
  sources.select = [&](const auto&...) {
    has_subquery = true;
    return std::vector<std::string>();
  };
  filter::Condition condition = filter::parse(text, get_condition_table(*catalog, table, settings), sources);
  return has_subquery ? std::optional(std::move(condition)) : std::nullopt;
}

PreparedScan::PreparedScan(const std::shared_ptr<Catalog>& catalog, Request request)
    : settings(std::move(request.settings)) {
  const Table& table = catalog->table(request.table);
  catalog->get_access_decisions().require_readable(table, settings.load.withheld_rows);
  masks = FieldMasks(table, settings.masks);
  std::vector<std::string> notes;
  if (may_withhold_rows(table))
    notes.push_back(
        fmt::format("these are only the rows of {} that its access control lets this user see", table.name));
  ScanRequirements requirements{.allows_superset = request.allows_superset};
  if (!request.no_columns) requirements.fields = select_fields(table, settings, notes);
  const auto clear_key =
      request.appends_clear_key ? list_key_fields(table, settings.selection) : std::vector<const Field*>();
  requirements.hidden = clear_key;

  filter::Condition common =
      filter::all({parse_where(catalog, table, settings), std::move(request.condition)});
  const bool hides_condition = masks.is_named_by(common);
  condition_text = filter::render_text(common);
  if (request.each) {
    for (auto& condition : *request.each)
      requirements.conditions.push_back(filter::all({common, std::move(condition)}));
  } else {
    requirements.conditions.push_back(std::move(common));
  }
  validate_currency_overrides(table, settings);
  std::vector<const Field*> tested;
  for (const auto& condition : requirements.conditions) condition.collect_fields(tested);
  std::erase_if(
      tested, [&](const Field* field) { return field->type != "CURR" || table.find(field->name) != field; });
  std::vector<const Field*> amounts = tested;
  std::ranges::copy_if(requirements.fields, std::back_inserter(amounts),
                       [&](const Field* field) { return !std::ranges::contains(tested, field); });
  currencies = std::make_unique<Currencies>(catalog, table, amounts, settings);
  add_amount_needs(*currencies, tested, requirements);

  plan = make_plan(*catalog, table, requirements, settings);
  // After planning, so that a missing right to the table itself is reported first.
  currencies->validate();
  if (request.allows_superset)
    condition_text = filter::render_text(filter::all({plan.selections[0].sent, plan.selections[0].list}));
  if (hides_condition) condition_text = hidden_condition;
  if (std::ranges::any_of(plan.key.parts,
                          [&](const KeyPart& part) { return masks.find(*part.field) != nullptr; }))
    plan.key.mask_value = std::bind_front(&FieldMasks::format_value, masks);
  plan.notes.append_range(notes);
  std::erase_if(amounts, [&](const Field* field) {
    return !std::ranges::contains(tested, field) && !std::ranges::contains(plan.fields, field);
  });
  plan.notes.append_range(currencies->get_notes(amounts));
  if (!request.no_columns) {
    columns = choose_columns(plan, settings, *currencies,
                             requirements.conditions.size() > 1 && settings.selection.keeps_duplicates);
    masks.apply(columns);
  }
  for (const Field* field : clear_key) columns.push_back({.field = field});
  rejects = request.rejects
                ? request.rejects
                : std::make_shared<Rejects>(settings.values.max_errors, settings.values.rejects_path);
}

}  // namespace spile::scan
