#include "scan/call/interface.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "catalog/field_info.hpp"
#include "common/text.hpp"
#include "spile/redaction.hpp"

namespace spile::call {
namespace {

constexpr std::size_t max_name_length = 30;

/// The DDIC type for each ABAP type code (EXID), for parameters that have only the code.
constexpr std::pair<char, std::string_view> types_by_abap_type[] = {
    {'C', "CHAR"}, {'N', "NUMC"},   {'D', "DATS"},     {'T', "TIMS"}, {'b', "INT1"},
    {'s', "INT2"}, {'I', "INT4"},   {'8', "INT8"},     {'F', "FLTP"}, {'X', "RAW"},
    {'P', "DEC"},  {'g', "STRING"}, {'y', "RAWSTRING"}};

std::optional<rfc::Type> get_wire_type(const Field& field) {
  using enum rfc::Type;
  switch (field.kind) {
    case FieldKind::Char:
      return Char;
    case FieldKind::Numc:
      return field.type == "ACCP" ? Char : Numc;
    case FieldKind::Date:
      return Date;
    case FieldKind::Time:
      return Time;
    case FieldKind::Packed:
      return field.type == "PREC" ? Int2 : Packed;
    case FieldKind::Integer:
      return field.type == "INT1" ? Int1 : field.type == "INT2" ? Int2 : field.type == "INT4" ? Int4 : Int8;
    case FieldKind::Float:
      return Float;
    case FieldKind::Raw:
      return Raw;
    case FieldKind::String:
      return String;
    case FieldKind::RawString:
      return XString;
    default:
      return std::nullopt;
  }
}

rfc::Component make_component(const Field& field, const Parameter& owner) {
  const bool scalar = owner.shape == Parameter::Shape::Scalar;
  const auto type = get_wire_type(field);
  if (!type || (!scalar && (*type == rfc::Type::String || *type == rfc::Type::XString))) {
    throw UsageError({.problem = fmt::format("{} is of a type that cannot be passed: {} is {}", owner.name,
                                             field.name, field.type),
                      .remedy = "use parameters with flat rows of text, dates, numbers and bytes"});
  }
  const int length = *type == rfc::Type::Packed ? field.stored_bytes : field.length;
  return {scalar ? "" : field.name, *type, static_cast<std::size_t>(length), field.decimals};
}

}  // namespace

Interface::Interface(ConnectionPool& pool, std::string_view function)
    : pool_(pool), function_(upper(trim(function))) {
  const auto parameters = function_.empty() || function_.size() > max_name_length
                              ? std::nullopt
                              : read_parameters(pool, function_);
  if (!parameters) {
    throw UsageError(
        {.problem = fmt::format("there is no function {:?}", redact_secrets(function_).substr(0, 100)),
         .remedy = "look its name up in transaction SE37"});
  }
  const rfc::Rows& rows = *parameters;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows.text(row, "PARAMCLASS") == "X") continue;
    declarations_[rows.text(row, "PARAMETER")] = {
        .direction = rows.text(row, "PARAMCLASS")[0],
        .abap_type = rows.text(row, "EXID")[0],
        .type = rows.text(row, "TABNAME"),
        .field = rows.text(row, "FIELDNAME"),
        .bytes = static_cast<int>(rows.integer(row, "INTLENGTH")),
        .decimals = static_cast<int>(rows.integer(row, "DECIMALS")),
        .optional = !rows.text(row, "OPTIONAL").empty() || !rows.text(row, "DEFAULT").empty()};
  }
}

Parameter Interface::resolve(const std::string& name, const Declaration& declaration) {
  using enum Parameter::Shape;
  const auto* plain =
      std::ranges::find(types_by_abap_type, declaration.abap_type, &std::pair<char, std::string_view>::first);
  Parameter parameter{.name = name, .direction = declaration.direction};
  if (declaration.direction == 'T' || declaration.abap_type == 'h') {
    parameter.shape = Table;
  } else if (plain == std::end(types_by_abap_type)) {
    parameter.shape = Structure;
  }
  auto info = declaration.type.empty() ? std::nullopt : read_type_info(pool_, declaration.type);
  if (info && info->table.kind == "TTYP") info = read_type_info(pool_, info->element.data_element);

  if (parameter.shape == Scalar) {
    const bool text = declaration.abap_type == 'C' || declaration.abap_type == 'N';
    const int length = text                           ? declaration.bytes / 2
                       : declaration.abap_type == 'P' ? 2 * declaration.bytes - 1
                                                      : declaration.bytes;
    Field field = make_field(name, plain->second, std::islower(declaration.abap_type) != 0 ? 0 : length,
                             declaration.decimals);
    const Field* named = !info                       ? nullptr
                         : declaration.field.empty() ? &info->element
                                                     : info->table.find(declaration.field);
    if (named != nullptr) field.conversion_exit = named->conversion_exit;
    parameter.layout = {make_component(field, parameter)};
    parameter.type.fields = {std::move(field)};
    return parameter;
  }
  if (!info || info->table.fields.empty()) {
    throw UsageError(
        {.problem = fmt::format("{} is of the type {}, which is no flat structure or table of one", name,
                                declaration.type),
         .remedy = "use another parameter"});
  }
  parameter.type = std::move(info->table);
  std::vector<rfc::Component> components;
  for (const auto& [field, offset] : std::views::zip(parameter.type.fields, info->offsets)) {
    components.push_back(make_component(field, parameter));
    components.back().offset = offset;
  }
  parameter.layout = rfc::Layout(std::move(components));
  return parameter;
}

const Parameter& Interface::parameter(std::string_view text) {
  const std::string name = upper(trim(text));
  if (const auto known = resolved_.find(name); known != resolved_.end()) return known->second;
  const auto found = declarations_.find(name);
  if (found == declarations_.end()) {
    const auto names = declarations_ | std::views::keys | std::ranges::to<std::vector>();
    const std::string hint = suggest_names(name, names);
    throw UsageError({.problem = fmt::format("{} has no parameter {}", function_, name),
                      .remedy = hint.empty() ? "it has " + join(names, ", ") : hint});
  }
  return resolved_.emplace(name, resolve(name, found->second)).first->second;
}

std::vector<std::string> Interface::get_result_tables() const {
  std::vector<std::string> names;
  for (const auto& [name, declaration] : declarations_) {
    const bool table =
        declaration.direction == 'T' || (declaration.abap_type == 'h' && declaration.direction == 'E');
    if (table && !declaration.type.starts_with("BAPIRET")) names.push_back(name);
  }
  return names;
}

std::vector<std::string> Interface::get_exported_values() const {
  std::vector<std::string> names;
  for (const auto& [name, declaration] : declarations_) {
    if ((declaration.direction == 'E' || declaration.direction == 'C') && declaration.abap_type != 'h')
      names.push_back(name);
  }
  return names;
}

std::vector<std::string> Interface::get_required_imports() const {
  std::vector<std::string> names;
  for (const auto& [name, declaration] : declarations_) {
    if (declaration.direction != 'E' && !declaration.optional) names.push_back(name);
  }
  return names;
}

std::vector<const Parameter*> Interface::get_message_parameters() {
  std::vector<const Parameter*> all;
  for (const auto& [name, declaration] : declarations_) {
    if (declaration.direction == 'I' || !declaration.field.empty() ||
        !declaration.type.starts_with("BAPIRET"))
      continue;
    const Parameter& found = parameter(name);
    if (found.type.find("TYPE") != nullptr && found.type.find("MESSAGE") != nullptr) all.push_back(&found);
  }
  return all;
}

}  // namespace spile::call
