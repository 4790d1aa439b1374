#pragma once

#include <string>
#include <string_view>

#include "rfc/rows.hpp"
#include "sandbox/functions/function.hpp"

namespace pugi {
class xml_node;
}

namespace spile::sandbox {

/// Appends stored text as the content of an element. A lone surrogate becomes U+FFFD.
void append_xml(std::string_view text, std::string& xml);
std::string escape_xml(std::string_view text);

/// Appends an element for each component of a row, or the bare value of a scalar.
void append_xml_row(const rfc::Rows& rows, std::size_t row, std::string& xml);

/// An <item> for each row.
std::string format_xml_items(const rfc::Rows& rows);

/// Binds the parameter in `node` to `call`, and returns its name. Throws a dump.
std::string bind_xml_element(const pugi::xml_node& node, Invocation& call);
/// Likewise for each element of `text`, as native RFC carries table types.
void bind_xml_inputs(const std::string& text, Invocation& call);

/// Empty if the text is not valid base64.
std::string from_base64(std::string_view text);

/// XML has `_-` for the slash in an ABAP name.
std::string to_element_name(const std::string& name);
/// Also drops a prefix.
std::string from_element_name(const std::string& name);

}  // namespace spile::sandbox
