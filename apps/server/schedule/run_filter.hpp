#pragma once

#include <map>

#include "server/schedule/run_history.hpp"

namespace spile::server {

/// From the parameters of a request for runs. Throws UsageError.
RunFilter parse_run_filter(const std::multimap<std::string, std::string>& parameters);

}  // namespace spile::server
