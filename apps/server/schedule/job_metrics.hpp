#pragma once

#include "server/schedule/job_observer.hpp"

namespace prometheus {
class Registry;
}

namespace spile::server {

/// The Prometheus metrics of one job. They are thread-safe, and `registry` must outlive them.
std::unique_ptr<JobObserver> make_job_metrics(prometheus::Registry& registry, const std::string& job);

}  // namespace spile::server
