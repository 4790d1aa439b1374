#pragma once

#include "sandbox/functions/function.hpp"
#include "sandbox/settings.hpp"

namespace spile::sandbox {

/// The names of a reader's TABLES parameters.
std::string get_conditions_parameter(const Reader& reader);
std::string get_result_parameter(const Reader& reader, int width);

/// The body of every reader.
void read_table(const Reader& reader, Invocation& call);

}  // namespace spile::sandbox
