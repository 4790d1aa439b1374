#pragma once

#include <functional>
#include <mutex>

#include "interrupt.hpp"
#include "messages.hpp"
#include "process_local.hpp"
#include "spile/spile.hpp"

namespace spile::python {

/// Provides a complete Read to each consumer: the planned one to the first, and a new one to each later
/// consumer. Copies share state. Thread-safe.
class ReadSource {
 public:
  using Planner = std::function<Read(const std::stop_token&)>;

  ReadSource(const Planner& plan, bool shows_progress, const std::stop_token& stop);

  Read latest() const;
  Read take(const std::stop_token& stop) const;
  bool shows_progress() const { return state_->shows_progress; }

 private:
  struct State {
    Planner plan;
    bool shows_progress;
    Read latest;
    bool taken = false;
    std::mutex mutex;
  };
  ProcessLocal<State> state_;
};

/// One consumer's iteration over a ReadSource. It starts with the first next(); destruction cancels the read.
class ReadCursor {
 public:
  /// With `interruptible`, SIGINT also cancels it when a non-Python thread requests the batches.
  explicit ReadCursor(ReadSource source, bool interruptible = false)
      : source_(std::move(source)), interruptible_(interruptible) {}
  ReadCursor(const ReadCursor&) = delete;
  ReadCursor& operator=(const ReadCursor&) = delete;
  ~ReadCursor();

  Schema schema() const { return source_.latest().schema(); }
  /// Returns an empty Batch at the end. Throws Error, or the exception that a signal handler raised.
  Batch next();
  /// After the last batch, returns once a summary of rejected rows and changed values. Empty if there are
  /// none.
  std::string take_warning() { return std::exchange(warning_, ""); }

 private:
  void show_progress();

  ReadSource source_;
  bool interruptible_;
  std::optional<InterruptWatcher> watch_;
  std::optional<ProcessLocal<Read>> read_;
  bool ended_ = false;
  std::string warning_;
  std::optional<ProgressDisplay> progress_;
};

}  // namespace spile::python
