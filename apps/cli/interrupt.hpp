#pragma once

#include "cli/console.hpp"
#include "platform/interrupt.hpp"
#include "spile/spile.hpp"

namespace spile::cli {

using platform::InterruptHandler;

/// A system whose calls Ctrl-C cancels, and whose warnings go to standard error.
struct InterruptibleSystem {
  explicit InterruptibleSystem(const System& connected)
      : system(connected.with_context({.stop = interrupt.get_token(), .on_warning = log_warning})) {}
  explicit InterruptibleSystem(const Options& options) : InterruptibleSystem(connect(options)) {}

  /// The same system, whose runs update `bar`.
  System with_progress(ProgressBar& bar) const;

  InterruptHandler interrupt;
  System system;
};

}  // namespace spile::cli
