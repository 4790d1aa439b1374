#include "cli/interrupt.hpp"

namespace spile::cli {

System InterruptibleSystem::with_progress(ProgressBar& bar) const {
  RunContext context = system.context();
  context.on_progress = [&bar](std::int64_t rows) { bar.update(rows); };
  return system.with_context(std::move(context));
}

}  // namespace spile::cli
