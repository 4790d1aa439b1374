#pragma once

#include <string>
#include <vector>

#include "spile/options.hpp"

namespace spile::python {

/// A keyword argument with its values as text.
using Keywords = std::vector<std::pair<std::string, std::vector<std::string>>>;

/// Converts the keyword arguments of `function`, as in "read()" or "copy(query=...)". Throws UsageError for
/// an option that it does not accept.
Options make_options(std::string_view function, const Keywords& keywords);

/// Returns `message` with its command-line options spelled as keyword arguments.
std::string respell_as_keywords(std::string_view message);

}  // namespace spile::python
