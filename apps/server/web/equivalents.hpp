#pragma once

#include "spile/editing.hpp"

namespace spile::server {

// What does the same as an entry of a job, with today's values of its variables and with *** for secrets.

/// For a POSIX shell.
std::string format_command(const ResolvedSection& section);
std::string format_python(const ResolvedSection& section);

}  // namespace spile::server
