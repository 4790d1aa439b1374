#include "rfc/connection.hpp"

#include <stdexcept>

namespace spile::rfc {
namespace {

Rows make_scalar(Type type, std::size_t length, std::string_view value) {
  Rows rows(Layout{{.type = type, .length = length}});
  rows.set(rows.add(), "", value);
  return rows;
}

}  // namespace

Call& Call::add_text(std::string name, std::string_view value, std::size_t length) {
  return add(std::move(name), Parameter::Role::Import, make_scalar(Type::Char, length, value));
}

Call& Call::add_integer(std::string name, std::int32_t value) {
  return add(std::move(name), Parameter::Role::Import, make_scalar(Type::Int4, 0, std::to_string(value)));
}

Call& Call::add(std::string name, Parameter::Role role, Rows rows) {
  parameters.push_back({std::move(name), role, std::move(rows)});
  return *this;
}

const Rows& Reply::operator[](std::string_view name) const {
  const auto found = outputs.find(name);
  if (found == outputs.end())
    throw std::out_of_range(std::string(name) + " is not an output parameter of the call");
  return found->second;
}

void Reply::reset(const Call& call) {
  std::erase_if(outputs, [&](const auto& output) {
    return std::ranges::none_of(call.parameters,
                                [&](const Parameter& p) { return p.is_output() && p.name == output.first; });
  });
  for (const Parameter& parameter : call.parameters) {
    if (parameter.is_output()) outputs[parameter.name].reset(parameter.rows.layout());
  }
  lines.text.resize(0);
  lines.ends.clear();
  server_time = {};
  wire_bytes = 0;
}

}  // namespace spile::rfc
