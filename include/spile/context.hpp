#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

namespace spile {

/// What a run takes from its caller besides options. Each member may be empty. The callbacks are called on
/// the thread that started the run; what they throw ends it.
struct RunContext {
  /// Ends every wait of the run, in SAP and in the target, with Cancelled. The system stays usable.
  std::stop_token stop;
  /// Called after each batch with the cumulative row count.
  std::function<void(std::int64_t rows)> on_progress;
  /// Called for a warning that must not wait for the report.
  std::function<void(const std::string& message)> on_warning;
  /// Relative paths in options start here; by default in the working directory.
  std::filesystem::path base_directory;
};

/// Sends this process's log to `handler`, one `time thread=N event=NAME key=value ...` line at a time and
/// from any thread, with secrets redacted. An empty handler, the default, disables logging.
void set_log_handler(std::function<void(std::string_view line)> handler);

}  // namespace spile
