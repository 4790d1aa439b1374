#pragma once

#include <functional>
#include <memory>

#include "server/schedule/run_record.hpp"

namespace spile::server {

/// Receives the runs of one job. This base ignores them.
class JobObserver {
 public:
  virtual ~JobObserver() = default;

  virtual void record_start() {}
  virtual void record_end(const RunRecord& /*run*/) {}
  /// For a run of an earlier process.
  virtual void set_last_run(const RunRecord& /*run*/) {}
};

/// May be empty.
using JobObserverFactory = std::function<std::unique_ptr<JobObserver>(const std::string& job)>;

}  // namespace spile::server
