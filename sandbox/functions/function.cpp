#include "sandbox/functions/function.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "sandbox/data/values.hpp"
#include "sandbox/failure.hpp"
#include "sandbox/reader/render.hpp"
#include "sandbox/system.hpp"

namespace spile::sandbox {
namespace {

rfc::Component make_component(const Field& field, std::string name) {
  const int length = field.kind == FieldKind::Packed ? field.stored_bytes : field.length;
  return {std::move(name), static_cast<rfc::Type>(get_type_letter(field)), static_cast<std::size_t>(length),
          field.decimals};
}

rfc::Layout make_layout(const Table& table, const std::string& field) {
  if (!field.empty()) return {make_component(table.field(field), "")};
  std::vector<rfc::Component> components;
  components.reserve(table.fields.size());
  for (const auto& each : table.fields) components.push_back(make_component(each, each.name));
  return rfc::Layout(std::move(components));
}

}  // namespace

std::string_view get_row_type(std::string_view name) {
  static constexpr std::string_view table_types[][2] = {{lines_type, line_type},
                                                        {"BAPIRET1_TAB", "BAPIRET1"},
                                                        {"ZSALES_ORDERS", "ZSALES_ORDER"},
                                                        {"ZSALES_TYPES", "ZSALES_TYPE"}};
  for (const auto& [table, row] : table_types) {
    if (table == name) return row;
  }
  return name;
}

Function Function::declare(const System& system, std::string name, std::string group,
                           std::string_view signature, std::function<void(Invocation&)> run) {
  Function function{.name = std::move(name), .group = std::move(group), .run = std::move(run)};
  for (const std::string& entry : split(signature, ';')) {
    const auto words = split(trim(entry), ' ');
    if (words.size() == 2) function.exceptions.push_back(words[1]);
    if (words.size() != 3) continue;
    auto type = split(words[2], '-');
    type.resize(2);
    Parameter parameter{static_cast<Parameter::Direction>(words[0][0]), words[1], type[0], type[1],
                        words[1].ends_with('!')};
    if (parameter.required) parameter.name.pop_back();
    if (!parameter.is_lines())
      parameter.layout = make_layout(*system.store.get(get_row_type(type[0])), type[1]);
    function.parameters.push_back(std::move(parameter));
  }
  return function;
}

const Parameter* Function::find(std::string_view parameter) const {
  const auto found = std::ranges::find(parameters, parameter, &Parameter::name);
  return found == parameters.end() ? nullptr : &*found;
}

Invocation::Invocation(System& system, const Function& function, CallContext context)
    : CallContext(std::move(context)), system(system), function(function) {
  for (const auto& parameter : function.parameters) {
    if (parameter.is_lines()) continue;
    rfc::Rows& rows = values_.emplace(parameter.name, parameter.layout).first->second;
    if (!parameter.has_rows()) rows.add();
  }
}

rfc::Rows* Invocation::bind_input(std::string_view name, Parameter::Direction direction) {
  const Parameter* parameter = function.find(name);
  if (parameter == nullptr) {
    if (!system.settings.guesses.unknown_parameter_dumps) return nullptr;
    throw make_dump("CALL_FUNCTION_PARM_UNKNOWN", fmt::format("Function parameter \"{}\" is unknown.", name));
  }
  if (parameter->direction == Parameter::Export && direction == Parameter::Import) return nullptr;
  if (parameter->direction != direction) {
    throw make_dump("CALL_FUNCTION_ILLEGAL_P_TYPE",
                    fmt::format("Parameter \"{}\" is of another kind.", name));
  }
  bound_inputs_.emplace(name);
  return &(*this)[name];
}

void Invocation::check_required_inputs() const {
  for (const auto& parameter : function.parameters) {
    if (parameter.required && !bound_inputs_.contains(parameter.name)) {
      throw make_dump("CALL_FUNCTION_PARM_MISSING",
                      fmt::format("Parameter \"{}\" is missing.", parameter.name));
    }
  }
}

rfc::Rows& Invocation::operator[](std::string_view name) { return values_.at(std::string(name)); }

std::string Invocation::text(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? "" : found->second.text(0);
}

std::int64_t Invocation::number(std::string_view name) const { return parse_integer(text(name)).value_or(0); }

void assign(rfc::Rows& rows, std::size_t row, NamedValues values) {
  for (const auto& [name, value] : values) {
    const rfc::Component& component = rows.layout()[name];
    if (component.type == rfc::Type::Char) {
      rows.set(row, component, to_utf8(decode_wtf8(value).substr(0, component.length)));
    } else {
      rows.set(row, component, value);
    }
  }
}

MemoryLayout::MemoryLayout(const Table& table, int bytes_per_character) {
  int max_alignment = 1;
  const auto round_up = [this](int step) { width = (width + step - 1) / step * step; };
  for (const auto& field : table.fields) {
    const bool text = is_text(field.kind);
    const int size = text ? field.length * bytes_per_character : field.stored_bytes;
    int alignment = text ? bytes_per_character : size;
    if (field.kind == FieldKind::Packed || field.kind == FieldKind::Raw) alignment = 1;
    if (is_string(field)) alignment = 4;
    max_alignment = std::max(max_alignment, alignment);
    round_up(alignment);
    offsets.push_back(width);
    sizes.push_back(size);
    width += size;
  }
  round_up(max_alignment);
}

}  // namespace spile::sandbox
