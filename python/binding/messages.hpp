#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "spile/rejects.hpp"

/// Log lines, warnings and progress, as the package shows them.
namespace spile::python {

/// Passes text from threads that must not wait for the GIL to one that holds it. Thread-safe.
class MessageQueue {
 public:
  /// Drops `message` if it is empty, or if the queue is full because no Python thread takes from it.
  void push(std::string message);
  std::vector<std::string> take_all();

 private:
  std::mutex mutex_;
  std::vector<std::string> messages_;
};

/// Passes the library's pending log lines to the logger `spile`, and enables or disables that log according
/// to the logger's level. Needs the GIL.
void forward_log();

/// Issues a DataWarning unless `text` is empty. Needs the GIL.
void warn(const std::string& text);

/// The warning for the rejected rows and changed values of `source`; empty if there are none.
std::string format_rejects_warning(const std::string& source, const Rejects& rejects);

/// A progress line in a terminal or a notebook. It appears only after 200 ms.
class ProgressDisplay {
 public:
  ProgressDisplay() = default;
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  /// Clears the line. Callable from any thread.
  ~ProgressDisplay();

  bool is_update_due() const { return Clock::now() - updated_at_ >= std::chrono::milliseconds(200); }
  /// Needs the GIL.
  void update(const std::string& label, std::int64_t rows);

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point started_at_ = Clock::now();
  Clock::time_point updated_at_ = started_at_;
  std::uint64_t id_ = 0;  ///< 0 while nothing is shown
};

}  // namespace spile::python
