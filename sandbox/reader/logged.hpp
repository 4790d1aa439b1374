#pragma once

#include "sandbox/system.hpp"
#include "spile/error.hpp"

namespace spile::sandbox {

/// Runs the hook, injects its fault or runs `read` with the simulated latency, and logs the call.
/// `read` keeps its arguments and `logged.rows_returned` up to date.
/// A fault of the database is thrown as a dump, or as what `on_database_error` throws for it.
void run_logged(Invocation& call, ReaderCall& logged,
                const std::function<void(std::int64_t& rows_read, QueryStats&)>& read,
                const std::function<void(const ServerError&)>& on_database_error = {});

}  // namespace spile::sandbox
