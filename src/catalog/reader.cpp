#include "catalog/reader.hpp"

#include <algorithm>
#include <map>

#include "catalog/connection_pool.hpp"
#include "catalog/field_info.hpp"
#include "common/text.hpp"

namespace spile {
namespace {

constexpr std::string_view header_conditions = "OPTIONS_";

/// Parameters by name, each with its class and its dictionary type.
using Interface = std::map<std::string, std::pair<std::string, std::string>>;

std::optional<Interface> read_interface(ConnectionPool& pool, const std::string& function) {
  const auto parameters = read_parameters(pool, function);
  if (!parameters) return std::nullopt;
  Interface interface;
  const rfc::Rows& rows = *parameters;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    interface[rows.text(row, "PARAMETER")] = {rows.text(row, "PARAMCLASS"), rows.text(row, "TABNAME")};
  }
  return interface;
}

/// The characters in a row of a table parameter.
std::size_t get_row_width(ConnectionPool& pool, const std::string& structure, std::size_t default_width) {
  static const std::map<std::string, std::size_t> standard_widths{{"TAB128", 128},   {"TAB512", 512},
                                                                  {"TAB2048", 2048}, {"TAB8192", 8192},
                                                                  {"TAB30K", 30000}, {"RFC_DB_OPT", 72}};
  const bool is_sap_structure =
      !structure.contains('/') || structure.starts_with("/BODS/") || structure.starts_with("/SAPDS/");
  const auto known = standard_widths.find(structure.substr(structure.rfind('/') + 1));
  if (is_sap_structure && known != standard_widths.end()) return known->second;
  try {
    const auto type = read_field_info(pool, structure);
    return type && !type->fields.empty() ? type->fields.front().length : default_width;
  } catch (const AuthorizationError&) {
    return default_width;
  }
}

void check_format(std::string_view option, const std::string& format,
                  std::initializer_list<std::string_view> parts) {
  if (format.empty() || std::ranges::all_of(parts, [&](auto part) { return format.contains(part); })) return;
  throw UsageError({.problem = std::string(option) + " cannot be '" + format + "'",
                    .remedy = "write dates with YYYY, MM and DD, and times with HH, MM and SS"});
}

}  // namespace

std::string Reader::header_table() const {
  return conditions.starts_with(header_conditions) ? conditions.substr(header_conditions.size()) : "";
}

const std::vector<std::string>& get_standard_readers() {
  static const std::vector<std::string> names{
      "RFC_READ_TABLE",        "YRFC_READ_TABLE",      "/SAPDS/RFC_READ_TABLE2", "/BODS/RFC_READ_TABLE2",
      "/SAPDS/RFC_READ_TABLE", "/BODS/RFC_READ_TABLE", "BBP_RFC_READ_TABLE"};
  return names;
}

bool has_function(ConnectionPool& pool, const std::string& function) {
  return read_parameters(pool, function).has_value();
}

std::optional<Reader> probe_reader(ConnectionPool& pool, const std::string& function) {
  Reader reader{.function = function};
  std::optional<Interface> interface;
  try {
    interface = read_interface(pool, function);
  } catch (const AuthorizationError&) {
    return reader;
  }
  if (!interface) return std::nullopt;
  reader.probed = true;
  reader.has_et_data = interface->contains("ET_DATA") && interface->contains("USE_ET_DATA_4_RETURN");
  reader.supports_sorting = interface->contains("GET_SORTED");
  reader.has_fields = interface->contains("FIELDS");
  reader.has_table_name = interface->contains("QUERY_TABLE");
  reader.results.clear();
  std::vector<Reader::Result> others;
  for (const auto& [name, parameter] : *interface) {
    if (parameter.first != "T" || name == "FIELDS") continue;
    if (name.starts_with("OPTIONS")) {
      reader.conditions = name;
      reader.line_width = get_row_width(pool, parameter.second, reader.line_width);
    } else {
      (name == "DATA" || name.starts_with("TBLOUT") ? reader.results : others)
          .push_back({name, get_row_width(pool, parameter.second, 512)});
    }
  }
  if (reader.results.empty() && !others.empty()) reader.results = {others.front()};
  std::ranges::sort(reader.results, {}, &Reader::Result::width);
  if (!interface->contains("ROWCOUNT") || (reader.results.empty() && !reader.has_et_data)) {
    throw UsageError(
        {.problem = function + " is not compatible with RFC_READ_TABLE: it needs ROWCOUNT and a result table",
         .remedy = "read its result with `spile call`"});
  }
  return reader;
}

Reader apply_overrides(Reader reader, const ReaderSettings& overrides) {
  if (const std::string& result = overrides.result_table; !result.empty()) {
    reader.force_et_data = result == "ET_DATA";
    if (*reader.force_et_data) {
      reader.has_et_data = true;
    } else if (!std::ranges::contains(reader.results, result, &Reader::Result::table)) {
      reader.results = {{result, std::max<std::size_t>(reader.width(), 512)}};
    }
  }
  if (overrides.width && !reader.results.empty()) reader.results.back().width = *overrides.width;
  if (!overrides.condition_table.empty()) reader.conditions = overrides.condition_table;
  reader.line_width = overrides.line_width.value_or(reader.line_width);
  reader.supports_sorting = overrides.supports_sorting.value_or(reader.supports_sorting);
  if (overrides.supports_projection) reader.supports_projection = overrides.supports_projection;
  reader.groups_digits = overrides.groups_digits.value_or(false);
  reader.date_format = overrides.date_format;
  reader.time_format = overrides.time_format;
  check_format("--reader-date", reader.date_format, {"YYYY", "MM", "DD"});
  check_format("--reader-time", reader.time_format, {"HH", "MM", "SS"});
  return reader;
}

}  // namespace spile
