#include <nlohmann/json.hpp>

#include "spile/display.hpp"

namespace spile {
namespace {

using Json = nlohmann::ordered_json;

Json fixed_values_to_json(const Field& field) {
  Json values = Json::array();
  for (const auto& [low, high, text] : field.fixed_values)
    values.push_back({{"low", low}, {"high", high}, {"text", text}});
  return values;
}

Json foreign_keys_to_json(const Table& table) {
  Json keys = Json::array();
  for (const ForeignKey& key : table.foreign_keys) {
    Json parts = Json::array();
    for (const auto& [check_field, field, constant] : key.parts)
      parts.push_back({{"check_field", check_field},
                       {"field", field},
                       {"constant", constant ? Json(*constant) : Json()}});
    keys.push_back({{"field", key.field},
                    {"check_table", key.check_table},
                    {"parts", parts},
                    {"text_table", key.text_table}});
  }
  return keys;
}

Json cds_to_json(const CdsView& cds) {
  return {{"entity", cds.entity},
          {"sql_view", cds.sql_view},
          {"parameters", cds.parameters},
          {"access_control", get_access_control_name(cds.access_control)}};
}

Json table_to_json(const Table& table) {
  Json fields = Json::array();
  for (const Field& field : table.fields) {
    fields.push_back({{"name", field.name},
                      {"key", field.key},
                      {"type", field.type},
                      {"length", field.length},
                      {"decimals", field.decimals},
                      {"description", field.description},
                      {"data_element", field.data_element},
                      {"domain", field.domain},
                      {"check_table", field.check_table},
                      {"reference", format_reference(field)},
                      {"conversion_exit", field.conversion_exit},
                      {"fixed_values", fixed_values_to_json(field)}});
  }
  return {{"name", table.name},
          {"kind", table.kind},
          {"description", table.description},
          {"fields", fields},
          {"foreign_keys", foreign_keys_to_json(table)},
          {"cds", table.cds ? cds_to_json(*table.cds) : Json()},
          {"notes", table.notes}};
}

}  // namespace

std::string format_reference(const Field& field) {
  return field.reference_field.empty() ? "" : field.reference_table + "-" + field.reference_field;
}

std::string format_table_json(const Table& table) {
  return table_to_json(table).dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace spile
