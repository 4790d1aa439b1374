#include "scan/call/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "common/text.hpp"
#include "common/text_file.hpp"
#include "filter/literal.hpp"

namespace spile::call {
namespace {

using Json = nlohmann::json;
using Role = rfc::Parameter::Role;
using Shape = Parameter::Shape;

std::pair<std::string_view, std::string_view> split_path(std::string_view path) {
  const auto separator_index = path.find_first_of("-.");
  return {path.substr(0, separator_index),
          separator_index == std::string_view::npos ? "" : trim(path.substr(separator_index + 1))};
}

std::string json_to_text(const Json& value, std::string_view name) {
  constexpr int exact_digits = 15;
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>() ? "X" : "";
  if (!value.is_number()) {
    throw UsageError(
        {.problem = fmt::format("{} takes one value, and the JSON has {} there", name, value.type_name()),
         .remedy = "give text or a number"});
  }
  if (value.is_number_float() && std::ranges::count_if(value.dump(), is_digit) > exact_digits) {
    throw UsageError({.problem = fmt::format("{} has more digits than a JSON number keeps", name),
                      .remedy = "put it in quotes"});
  }
  return value.dump();
}

Role get_role(const Parameter& parameter, bool is_output) {
  const bool table = parameter.shape == Shape::Table;
  if (parameter.direction == 'T') return is_output ? Role::Table : Role::TableIn;
  if (parameter.direction == 'E') return table ? Role::ExportTable : Role::Export;
  if (parameter.direction == 'I') return table ? Role::ImportTable : Role::Import;
  if (!table) return Role::Changing;
  throw UsageError({.problem = parameter.name + " is a CHANGING table, which cannot be passed",
                    .remedy = "use another parameter"});
}

}  // namespace

Arguments::Arguments(Interface& interface, const CallSettings& settings) : interface_(interface) {
  if (!settings.parameters_json.empty()) parse_json_parameters(settings.parameters_json, "--parameters");
  if (const std::string& path = settings.parameters_path; !path.empty())
    parse_json_parameters(read_text(path), path);
  std::map<std::string, std::set<std::string>> in_last_row;
  for (const std::string& pair : settings.assignments) {
    const auto equals = pair.find('=');
    if (equals == std::string::npos)
      throw UsageError({.problem = "a --set argument lacks '='", .remedy = "write --set NAME=VALUE"});
    const auto [name, field] = split_path(std::string_view(pair).substr(0, equals));
    const Parameter& parameter = interface_.parameter(name);
    auto& filled = in_last_row[parameter.name];
    if (parameter.shape == Shape::Table &&
        (filled.empty() || parameter.type.fields.size() == 1 || filled.contains(upper(field)))) {
      get_or_add_rows(parameter).add();
      filled.clear();
    }
    filled.insert(upper(field));
    assign(parameter, field, pair.substr(equals + 1));
  }
}

void Arguments::parse_json_parameters(const std::string& text, const std::string& origin) {
  Json all;
  try {
    all = Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw UsageError({.problem = fmt::format("{} is not valid JSON:{}", origin,
                                             message.substr(message.find(']') + 1, 200))});
  }
  if (!all.is_object()) {
    throw UsageError(
        {.problem = origin + " holds no JSON object", .remedy = R"(write it as {"NAME": "value"})"});
  }
  for (const auto& [name, value] : all.items()) {
    const Parameter& parameter = interface_.parameter(name);
    const auto parse_row = [&](const Json& row) {
      if (parameter.shape == Shape::Table) get_or_add_rows(parameter).add();
      if (!row.is_object() || parameter.shape == Shape::Scalar)
        return assign(parameter, "", json_to_text(row, name));
      for (const auto& [field, cell] : row.items()) {
        if (!cell.is_null()) assign(parameter, field, json_to_text(cell, field));
      }
    };
    if (value.is_null()) continue;
    get_or_add_rows(parameter);
    if (value.is_array() && parameter.shape == Shape::Table) {
      std::ranges::for_each(value, parse_row);
    } else {
      parse_row(value);
    }
  }
}

rfc::Rows& Arguments::get_or_add_rows(const Parameter& parameter) {
  if (parameter.direction == 'E') {
    throw UsageError({.problem = fmt::format("{} is an exporting parameter of {} and takes no value",
                                             parameter.name, interface_.function()),
                      .remedy = "set an importing parameter or a table"});
  }
  return values_.try_emplace(parameter.name, parameter.layout).first->second;
}

void Arguments::assign(const Parameter& parameter, std::string_view name, std::string_view value) {
  const auto& fields = parameter.type.fields;
  const Field* field =
      name.empty() ? (fields.size() == 1 ? fields.data() : nullptr) : parameter.type.find(name);
  if (field == nullptr) {
    std::vector<std::string> names;
    names.reserve(fields.size());
    for (const Field& candidate : fields) names.push_back(candidate.name);
    throw UsageError(
        {.problem = name.empty() ? parameter.name + " has several fields"
                                 : fmt::format("{} has no field {}", parameter.name, name),
         .remedy = parameter.shape == Shape::Scalar
                       ? "it is one value"
                       : fmt::format("write {}-FIELD, with one of {}", parameter.name, join(names, ", "))});
  }
  auto stored = filter::to_stored_value(*field, value);
  if (!stored)
    throw UsageError(
        {fmt::format("{:?} does not fit {}", value.substr(0, 100), parameter.name), stored.error()});
  // An empty date or time must be sent as zeros, the initial value; spaces are not initial.
  if (stored->empty() && (field->kind == FieldKind::Date || field->kind == FieldKind::Time))
    stored->assign(field->length, '0');
  rfc::Rows& rows = get_or_add_rows(parameter);
  if (rows.size() == 0) rows.add();
  rows.set(rows.size() - 1, parameter.layout.components()[field - fields.data()], *stored);
}

void Arguments::set(std::string_view path, std::string_view value) {
  const auto [name, field] = split_path(path);
  assign(interface_.parameter(name), field, value);
}

void Arguments::check_complete() {
  for (const std::string& name : interface_.get_required_imports()) {
    if (has(name)) continue;
    const Parameter& parameter = interface_.parameter(name);
    if (parameter.direction != 'T') {
      throw UsageError({.problem = fmt::format("{} requires a value for {}", interface_.function(), name),
                        .remedy = fmt::format("give --set {}=VALUE", name)});
    }
    get_or_add_rows(parameter);
  }
}

rfc::Call Arguments::make_call(const std::vector<const Parameter*>& outputs) const {
  rfc::Call call{.function = interface_.function()};
  for (const auto& [name, input] : values_) {
    const Parameter& parameter = interface_.parameter(name);
    rfc::Rows rows = input;
    if (rows.size() == 0 && parameter.shape != Shape::Table) rows.add();
    call.add(name, get_role(parameter, std::ranges::contains(outputs, &parameter)), std::move(rows));
  }
  for (const Parameter* output : outputs) {
    if (!has(output->name)) call.add(output->name, get_role(*output, true), rfc::Rows(output->layout));
  }
  return call;
}

}  // namespace spile::call
