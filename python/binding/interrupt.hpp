#pragma once

#include "gil.hpp"
#include "platform/interrupt.hpp"

namespace spile::python {

/// Detects SIGINT for non-Python threads, such as DuckDB's, while the main thread may not check signals until
/// the stream ends. Python's handler still receives the signal.
class InterruptWatcher {
 public:
  /// Runs `work`, and stops its token on SIGINT.
  void run(const StoppableWork& work) const;

 private:
  platform::InterruptObserver observer_;
};

}  // namespace spile::python
