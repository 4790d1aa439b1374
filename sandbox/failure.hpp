#pragma once

#include <string>

#include "spile/error.hpp"

namespace spile::sandbox {

// A function fails as it would in SAP by throwing one of these. The transport turns it into a reply.

inline ServerError make_dump(const std::string& name, const std::string& text) {
  return {{.kind = ServerError::Kind::Dump,
           .name = name,
           .text = text,
           .message_class = "00",
           .message_number = "341",
           .variables = {name}},
          {.problem = name + ": " + text}};
}

/// A declared exception. A long `variable` is spread over the four variables of the message.
inline ServerError make_exception(const std::string& name, std::string message_class = "",
                                  std::string number = "000", const std::string& variable = "") {
  ServerError::Details details{
      .name = name, .message_class = std::move(message_class), .message_number = std::move(number)};
  std::size_t part = 0;
  for (const char c : variable) {
    if (details.variables[part].size() >= 50 && (c & 0xC0) != 0x80) ++part;
    if (part == details.variables.size()) break;
    details.variables[part] += c;
  }
  return {std::move(details), {.problem = name}};
}

}  // namespace spile::sandbox
