#include "scan/result/currency_source.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "common/types.hpp"

namespace spile::scan {
namespace {

using SourceOrReason = std::expected<CurrencySource, std::string>;

constexpr int currency_key_length = 5;

std::pair<std::string, std::string> split_qualified_name(std::string_view text) {
  const std::size_t hyphen = text.rfind('-');
  if (hyphen == std::string_view::npos) return {"", upper(trim(text))};
  return {upper(trim(text.substr(0, hyphen))), upper(trim(text.substr(hyphen + 1)))};
}

SourceOrReason join_to_currency(Catalog& catalog, const Table& table, const Table& currency_table,
                                const Field& currency_field, const Field* first_field,
                                const ScanSettings& settings) {
  auto path = find_join_path(catalog, table, currency_table, first_field, settings.reader.function);
  if (path) return CurrencySource{std::move(*path), &currency_field};
  return std::unexpected(
      fmt::format("the currency is {}-{}, but {}", currency_table.name, currency_field.name, path.error()));
}

SourceOrReason follow_reference(Catalog& catalog, const Table& table, const Field& amount,
                                const Field* first_field, const ScanSettings& settings) {
  if (amount.reference_field.empty()) return std::unexpected("the dictionary names no currency field");
  const bool is_own = amount.reference_table.empty() || amount.reference_table == table.name;
  // The reference of an included field can name the included structure in place of the table.
  const Table* other = is_own ? nullptr : catalog.find_table(amount.reference_table);
  const Field* currency = (other != nullptr ? *other : table).find(amount.reference_field);
  if (currency == nullptr) {
    return std::unexpected(fmt::format("the currency {}-{} is not a field of any table",
                                       amount.reference_table, amount.reference_field));
  }
  if (other == nullptr) return CurrencySource{.currency_field = currency};
  return join_to_currency(catalog, table, *other, *currency, first_field, settings);
}

SourceOrReason follow_override(Catalog& catalog, const Table& table, const Field& amount,
                               const CurrencyOverride& entry, const ScanSettings& settings) {
  const bool is_own = entry.currency_table.empty() || entry.currency_table == table.name;
  const Table& currency_table = is_own ? table : catalog.table(entry.currency_table);
  const Field& field = currency_table.field(entry.currency_field);
  if (is_own && field.type != "CUKY" && !field.check_table.empty() && field.check_table != "TCURC")
    return follow_reference(catalog, table, amount, &field, settings);
  if (field.kind != FieldKind::Char || (field.length != currency_key_length && field.length != 3))
    return std::unexpected(fmt::format("{} is {}, not a currency key", field.name, format_type(field)));
  if (is_own) return CurrencySource{.currency_field = &field};
  return join_to_currency(catalog, table, currency_table, field, nullptr, settings);
}

}  // namespace

CurrencyOverride CurrencyOverride::parse(const std::string& text) {
  const auto sides = split(text, '=');
  CurrencyOverride entry;
  if (sides.size() == 2) {
    std::tie(entry.amount_table, entry.amount_field) = split_qualified_name(sides[0]);
    std::tie(entry.currency_table, entry.currency_field) = split_qualified_name(sides[1]);
  }
  if (entry.amount_field.empty() || entry.currency_field.empty()) {
    throw UsageError({.problem = fmt::format("invalid --currency {:?}", text),
                      .remedy = "use FIELD=TABLE-FIELD, as in DMBTR=T001-WAERS"});
  }
  return entry;
}

bool CurrencyOverride::matches(const Table& table) const {
  return (amount_table.empty() || amount_table == table.name) && table.find(amount_field) != nullptr;
}

std::optional<CurrencyOverride> find_currency_override(const Table& table, const Field& amount,
                                                       const ScanSettings& settings) {
  for (const auto& text : settings.values.currency_overrides) {
    auto entry = CurrencyOverride::parse(text);
    if (entry.amount_field == amount.name && entry.matches(table)) return entry;
  }
  return std::nullopt;
}

SourceOrReason find_currency_source(Catalog& catalog, const Table& table, const Field& amount,
                                    const ScanSettings& settings) {
  const auto entry = find_currency_override(table, amount, settings);
  if (!entry) return follow_reference(catalog, table, amount, nullptr, settings);
  auto source = follow_override(catalog, table, amount, *entry, settings);
  if (source) return source;
  throw UsageError({.problem = fmt::format("cannot apply --currency to {}: {}", amount.name, source.error()),
                    .remedy = "name another currency field, or use --stored-amounts"});
}

void validate_currency_overrides(const Table& table, const ScanSettings& settings) {
  for (const auto& text : settings.values.currency_overrides) {
    const auto entry = CurrencyOverride::parse(text);
    if (!entry.amount_table.empty() && entry.amount_table != table.name) continue;
    const Field& field = table.field(entry.amount_field);
    if (field.type == "CURR") continue;
    throw UsageError(
        {.problem = fmt::format("--currency names {}, which is {}", field.name, format_type(field)),
         .remedy = "name a field of type CURR before the ="});
  }
}

}  // namespace spile::scan
