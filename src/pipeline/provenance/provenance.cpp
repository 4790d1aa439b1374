#include "pipeline/provenance/provenance.hpp"

#include <nlohmann/json.hpp>

#include "common/text.hpp"
#include "decode/column.hpp"
#include "pipeline/state/store.hpp"
#include "transform/columns.hpp"

namespace spile::pipeline {
namespace {

using Json = nlohmann::json;

constexpr std::pair<AmountScale, const char*> scale_keys[] = {{AmountScale::Stored, "stored_amounts"},
                                                              {AmountScale::Real, "real_amounts"}};

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Origin, system, client, connections)

std::string Origin::describe() const {
  return (system.empty() ? "an unidentified system" : "system " + system) +
         (client.empty() ? "" : ", client " + client);
}

Origin make_origin(const Identity& identity, bool is_client_dependent) {
  constexpr std::size_t hash_length = 8;
  // The user in an address does not tell systems apart.
  const std::string address = identity.name.substr(identity.name.rfind('@') + 1);
  return {identity.system,
          is_client_dependent ? identity.client : "",
          {compute_fingerprint(std::array{lower(address)}).substr(0, hash_length)}};
}

std::string Provenance::serialize() const {
  Json json{{"origins", origins}, {"unread_fields", unread_fields_hash}};
  if (is_stored_mode) json["stored_mode"] = true;
  if (may_hold_bad_values) json["bad_values"] = true;
  if (!query_columns.empty()) json["query_columns"] = query_columns;
  if (!condition_hash.empty()) json["condition"] = condition_hash;
  if (!value_options_hash.empty()) json["value_options"] = value_options_hash;
  if (!binary_encoding.empty()) json["binary_encoding"] = binary_encoding;
  if (!value_formats.empty()) json["value_formats"] = value_formats;
  if (!forms.empty()) json["forms"] = forms;
  if (!query_masks.empty()) json["query_masks"] = query_masks;
  if (!names.empty()) json["names"] = names;
  if (!text_columns.empty()) json["text_columns"] = text_columns;
  if (history_time != 0) json["history_time"] = history_time;
  for (const auto& [scale, key] : scale_keys) {
    for (const auto& [name, column_scale] : scales) {
      if (column_scale == scale) json[key].push_back(name);
    }
  }
  return serialize_state(std::move(json));
}

std::optional<Provenance> parse_provenance(std::string_view text, std::string_view location) try {
  const Json json = parse_state(text, location);
  if (json.is_null()) return std::nullopt;
  Provenance provenance{.origins = json.at("origins"),
                        .is_stored_mode = json.value("stored_mode", false),
                        .may_hold_bad_values = json.value("bad_values", false),
                        .query_columns = json.value("query_columns", std::set<std::string>()),
                        .unread_fields_hash = json.at("unread_fields"),
                        .condition_hash = json.value("condition", ""),
                        .value_options_hash = json.value("value_options", ""),
                        .binary_encoding = json.value("binary_encoding", ""),
                        .value_formats = json.value("value_formats", std::map<std::string, std::string>()),
                        .forms = json.value("forms", std::map<std::string, std::string>()),
                        .query_masks = json.value("query_masks", std::map<std::string, std::string>()),
                        .names = json.value("names", std::map<std::string, std::string>()),
                        .text_columns = json.value("text_columns", std::set<std::string>()),
                        .history_time = json.value("history_time", std::int64_t{0})};
  for (const auto& [scale, key] : scale_keys) {
    for (const auto& name : json.value(key, std::vector<std::string>())) provenance.scales[name] = scale;
  }
  return provenance;
} catch (const Json::exception&) {
  return std::nullopt;
}

std::string describe_form(const Column& column) {
  return std::string(trim(transform::get_form(column) + " " +
                          find_metadata(column.metadata, metadata::mask_key) +
                          find_metadata(column.metadata, transform::text_language_key)));
}

AmountScales get_amount_scales(const RecordLayout& layout) {
  AmountScales scales;
  for (const Column& column : layout.columns) {
    const std::string scale = find_metadata(column.metadata, metadata::amounts);
    const auto length = parse_integer(find_metadata(column.metadata, metadata::length));
    if (!scale.empty()) {
      scales[upper(transform::get_field_name(column))] =
          scale == "real" ? AmountScale::Real : AmountScale::Stored;
    } else if (column.sap_type == "CURR" && column.type == ColumnType::Decimal && length) {
      // Version 0.1.0 wrote no such key, and gave real amounts more digits than their field has.
      scales[upper(column.name)] = column.precision > *length ? AmountScale::Real : AmountScale::Stored;
    }
  }
  return scales;
}

}  // namespace spile::pipeline
