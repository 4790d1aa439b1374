#pragma once

#include "server/web/source.hpp"

namespace spile::server {

struct QueryServices;

/// The system of `request` is one that `services` publishes.
std::unique_ptr<Source> open_published_source(QueryServices& services, const ApiRequest& request,
                                              const std::stop_token& stop);

}  // namespace spile::server
