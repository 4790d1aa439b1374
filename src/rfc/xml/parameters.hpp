#pragma once

#include <string>
#include <string_view>

#include "rfc/connection.hpp"
#include "rfc/failure.hpp"
#include "rfc/xml/reader.hpp"

/// Parameters as XML: all of them over SOAP, and those of table types in native RFC.
namespace spile::rfc::xml {

/// An ABAP name as XML writes it, with `_-` for a slash.
std::string to_element_name(std::string_view name);

/// Appends the parameter as one element.
void write_parameter(std::string& out, const Parameter& parameter);

/// Reads the element that `in` has just entered into `reply`, and leaves it. Skips one that `call` does not
/// ask for.
void read_parameter(Reader& in, std::string_view element, const Call& call, Reply& reply,
                    ResponseSizeLimit& size_limit);

}  // namespace spile::rfc::xml
