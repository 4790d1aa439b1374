#include "scan/call/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "spile/error.hpp"

namespace spile::call {

Outputs::Outputs(Interface& interface, const std::vector<std::string>& names)
    : function_(interface.function()) {
  for (const std::string& name : names) {
    const Parameter& parameter = interface.parameter(name);
    if (parameter.direction == 'I') {
      throw UsageError({.problem = parameter.name + " is not an output parameter of " + function_,
                        .remedy = "name another --result"});
    }
    if (parameter.shape == Parameter::Shape::Table && names.size() > 1) {
      throw UsageError({.problem = parameter.name + " is a table, which must be the only result",
                        .remedy = "name one table in --result, or only single values and structures"});
    }
    if (std::ranges::contains(parameters_, &parameter)) continue;
    parameters_.push_back(&parameter);
    name_ += (name_.empty() ? "" : ", ") + parameter.name;
  }
  if (!is_flattened()) {
    row_type_ = parameters_.front()->type;
    return;
  }
  for (const Parameter* parameter : parameters_) append_fields(*parameter);
}

void Outputs::append_fields(const Parameter& parameter) {
  const std::string prefix = parameter.shape == Parameter::Shape::Scalar ? "" : parameter.name + "_";
  for (Field field : parameter.type.fields) {
    field.name = prefix + field.name;
    if (row_type_.find(field.name) != nullptr) {
      throw UsageError(
          {.problem = fmt::format("two outputs of {} map to the column {}", function_, field.name),
           .remedy = "name only one of them in --result"});
    }
    if (parameter.type.find(field.reference_field) != nullptr) {
      field.reference_field = prefix + field.reference_field;
      if (field.reference_table == parameter.type.name) field.reference_table.clear();
    }
    row_type_.fields.push_back(std::move(field));
  }
}

const rfc::Rows& Outputs::extract_rows(const rfc::Reply& reply) {
  for (const Parameter* parameter : parameters_) {
    const rfc::Rows& rows = reply[parameter->name];
    const rfc::Component& last = parameter->layout.components().back();
    if (rows.size() > 0 && rows.width() < last.offset + last.bytes()) {
      throw DataError({.problem = "the rows of " + function_ + " are shorter than the dictionary says",
                       .remedy = "have the function and its structures activated"});
    }
  }
  if (!is_flattened()) return reply[name_];

  // Values are decoded from their text, so each becomes a CHAR component. That also holds a STRING.
  std::vector<rfc::Component> components;
  std::u16string row;
  for (const Parameter* parameter : parameters_) {
    rfc::Rows rows = reply[parameter->name];
    if (rows.size() == 0) rows.add();
    for (const rfc::Component& component : parameter->layout.components()) {
      const std::u16string text = rows.units(0, component) + u' ';  // a component cannot be empty
      components.push_back({.name = row_type_.fields[components.size()].name, .length = text.size()});
      row += text;
    }
  }
  flattened_row_.reset(rfc::Layout(std::move(components)));
  std::memcpy(flattened_row_.resize(1, 2 * row.size()), row.data(), 2 * row.size());
  return flattened_row_;
}

}  // namespace spile::call
