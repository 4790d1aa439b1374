#include "scan/result/currencies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "common/text.hpp"
#include "decode/column_builder.hpp"
#include "scan/result/columns.hpp"
#include "scan/values.hpp"

namespace spile::scan {
namespace {

bool is_same_source(const CurrencySource& a, const CurrencySource& b) {
  return a.currency_field == b.currency_field &&
         std::ranges::equal(a.path, b.path, {}, &Join::foreign_key, &Join::foreign_key);
}

/// The fields of the table at `index` in the path that the next step needs.
std::vector<const Field*> get_output_fields(const CurrencySource& source, std::size_t index) {
  return index < source.path.size() ? source.path[index].foreign_key : std::vector{source.currency_field};
}

/// A cell's bytes as they arrived, which is enough to find the rows that share a value.
void append_raw_cell(const Rowset& rowset, const Source& source, std::uint32_t row, std::string& text) {
  const std::uint32_t page_row = rowset.row_in(source.group, row);
  const decode::Page& page = rowset.pages[source.group]->page;
  if (source.may_truncate || source.is_initial || page_row == no_row) {
    text += rowset.cell(source, row);
  } else if (page.has_slots()) {
    const auto bytes = std::as_bytes(std::span(page.units(page_row, source.column)));
    text.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  } else {
    text += page.bytes(page_row, source.column);
  }
  text += key_separator;
}

}  // namespace

Currencies::Currencies(std::shared_ptr<Catalog> catalog, const Table& table,
                       std::span<const Field* const> fields, const ScanSettings& settings)
    : catalog_(std::move(catalog)) {
  const AmountMode mode = settings.values.get_amount_mode();
  std::vector<const Field*> amounts;
  for (const Field* field : fields) {
    if (mode == AmountMode::Stored || field->type != "CURR" || is_requested_as_text(*field, settings.values))
      continue;
    const auto entry = find_currency_override(table, *field, settings);
    if (!entry || !entry->keeps_stored()) amounts.push_back(field);
  }
  // Each step continues after a missing right, so that the other amounts get their final column type.
  const auto run_deferring_errors = [&](const std::function<void()>& step) {
    try {
      step();
    } catch (const AuthorizationError& error) {
      deferred_error_ = std::make_exception_ptr(AuthorizationError(
          {.problem = fmt::format("cannot convert the amounts of {} to real amounts: {}", table.name,
                                  error.problem()),
           .remedy = error.remedy() + "; or use --stored-amounts, which delivers 2500 JPY as 25.00"},
          error.of_function()));
    }
  };
  for (const Field* amount : amounts) run_deferring_errors([&] { add_amount(table, *amount, settings); });
  if (source_indexes_.empty() && undetermined_.empty()) return;
  run_deferring_errors([&] { plan_lookups(settings); });
  if (!source_indexes_.empty()) run_deferring_errors([&] { read_tcurx(settings); });
  if (mode == AmountMode::RealRequired && !undetermined_.empty()) {
    const auto& [field, reason] = *undetermined_.begin();
    deferred_error_ = std::make_exception_ptr(UsageError(
        {.problem = fmt::format("--real-amounts cannot convert {}-{}: {}", table.name, field->name, reason),
         .remedy = fmt::format("add --currency {0}=TABLE-FIELD, --currency {0}=stored or --exclude {0}",
                               field->name)}));
  }
}

void Currencies::add_amount(const Table& table, const Field& amount, const ScanSettings& settings) {
  // If the search throws, the amount stays covered, and validate() fails before the index is used.
  source_indexes_[&amount] = sources_.size();
  auto source = find_currency_source(*catalog_, table, amount, settings);
  if (!source) {
    source_indexes_.erase(&amount);
    undetermined_[&amount] = source.error();
    return;
  }
  const auto existing =
      std::ranges::find_if(sources_, [&](const auto& other) { return is_same_source(other, *source); });
  source_indexes_[&amount] = existing - sources_.begin();
  if (existing == sources_.end()) sources_.push_back(std::move(*source));
}

void Currencies::plan_lookups(const ScanSettings& settings) {
  std::map<const Table*, std::set<const Field*>> value_fields;
  for (const CurrencySource& source : sources_) {
    for (std::size_t index = 0; index < source.path.size(); ++index)
      value_fields[source.path[index].table].insert_range(get_output_fields(source, index + 1));
  }
  for (const auto& [table, fields] : value_fields) {
    try {
      lookups_[table] = std::make_unique<KeyLookup>(catalog_, *table, std::vector(std::from_range, fields),
                                                    get_lookup_settings(*catalog_, settings));
    } catch (const UsageError&) {
      std::erase_if(source_indexes_, [&](const auto& entry) {
        const auto& [amount, index] = entry;
        if (index >= sources_.size() || !std::ranges::contains(sources_[index].path, table, &Join::table))
          return false;
        undetermined_[amount] = "no reader of this system can read the currency from " + table->name;
        return true;
      });
    }
  }
}

void Currencies::read_tcurx(const ScanSettings& settings) {
  for (const auto& row :
       catalog_->lookup_cached("TCURX", {"CURRKEY", "CURRDEC"}, {}, settings.reader.function)) {
    const auto decimals = parse_integer(trim(row[1])).value_or(-1);
    if (decimals < 0 || decimals > decode::max_currency_decimals) {
      throw DataError({.problem = fmt::format("TCURX-CURRDEC of {} is {:?}; expected 0 to {}", row[0], row[1],
                                              decode::max_currency_decimals),
                       .remedy = "correct TCURX, or use --stored-amounts"});
    }
    scale_ = std::max(scale_, decimals_[row[0]] = static_cast<int>(decimals));
  }
}

void Currencies::validate() const {
  if (deferred_error_) std::rethrow_exception(deferred_error_);
}

std::vector<std::string> Currencies::get_notes(std::span<const Field* const> fields) const {
  std::map<std::string, std::vector<std::string>> names_by_reason;
  for (const Field* field : fields) {
    if (undetermined_.contains(field)) names_by_reason[undetermined_.at(field)].push_back(field->name);
  }
  std::vector<std::string> notes;
  notes.reserve(names_by_reason.size());
  for (const auto& [reason, names] : names_by_reason) {
    notes.push_back(fmt::format("stored amounts in {}: {}; --currency {}=TABLE-FIELD names the currency",
                                join(names, ", "), reason, names.front()));
  }
  return notes;
}

std::set<std::string> Currencies::get_table_names() const {
  std::set<std::string> names;
  for (const CurrencySource& source : sources_) {
    for (const Join& step : source.path) names.insert(step.table->name);
  }
  return names;
}

std::map<int, std::vector<std::string>> Currencies::get_currencies_by_decimals() const {
  std::map<int, std::vector<std::string>> currencies;
  for (const auto& [currency, decimals] : decimals_) {
    if (decimals != default_decimals) currencies[decimals].push_back(currency);
  }
  return currencies;
}

const Field* Currencies::get_own_currency_field(const Field& amount) const {
  validate();
  const CurrencySource& source = sources_[get_source_index(amount)];
  return source.path.empty() ? source.currency_field : nullptr;
}

std::vector<const Field*> Currencies::get_required_fields(const Field& amount) const {
  validate();
  return get_output_fields(sources_[get_source_index(amount)], 0);
}

std::vector<std::int8_t> Currencies::get_decimals(const Field& amount, KeyLookup::Values keys,
                                                  const std::stop_token& stop) const {
  const CurrencySource& source = sources_[get_source_index(amount)];
  for (std::size_t index = 0; index < source.path.size(); ++index)
    keys =
        lookups_.at(source.path[index].table)->find_values(keys, get_output_fields(source, index + 1), stop);
  std::vector<std::int8_t> result(keys.size(), unknown_decimals);
  for (const auto& [currency, decimals] : std::views::zip(keys, result)) {
    if (!currency) continue;
    const auto listed = decimals_.find(*currency);
    decimals = static_cast<std::int8_t>(listed == decimals_.end() ? default_decimals : listed->second);
  }
  return result;
}

std::vector<std::int8_t> Currencies::get_decimals(const ScanContext& context, const Field& amount,
                                                  const Rowset& rowset,
                                                  std::span<const std::uint32_t> rows) const {
  std::vector<const Source*> columns;
  for (const Field* field : get_required_fields(amount)) columns.push_back(&rowset.layout->source(*field));
  // Only distinct keys are decoded and looked up. Adjacent rows usually share one.
  KeyLookup::Values keys;
  std::unordered_map<std::string, std::uint32_t> index_by_raw_key;
  std::vector<std::uint32_t> key_indexes(rows.size());
  std::string raw_key;
  auto previous = index_by_raw_key.end();
  for (std::size_t position = 0; position < rows.size(); ++position) {
    raw_key.clear();
    for (const Source* column : columns) append_raw_cell(rowset, *column, rows[position], raw_key);
    if (position == 0 || previous->first != raw_key)
      previous = index_by_raw_key.try_emplace(raw_key, keys.size()).first;
    key_indexes[position] = previous->second;
    if (previous->second < keys.size()) continue;
    std::string& key = keys.emplace_back().emplace();
    for (const Source* column : columns) {
      key += rowset.stored(context, *column->field, rows[position]);
      key += key_separator;
    }
    key.pop_back();
  }
  const auto decimals = get_decimals(amount, std::move(keys), context.stop.get_token());
  std::vector<std::int8_t> result(rows.size());
  std::ranges::transform(key_indexes, result.begin(), [&](std::uint32_t index) { return decimals[index]; });
  return result;
}

}  // namespace spile::scan
