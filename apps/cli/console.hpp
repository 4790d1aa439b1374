#pragma once

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "spile/options.hpp"
#include "spile/redaction.hpp"
#include "spile/text.hpp"

namespace spile::cli {

/// Data, to standard output. Throws ClosedPipe or TargetError.
void print(std::string_view text);

/// A plan or diagnosis, to standard output, with secrets redacted.
void print_message(std::string_view text);

/// Writes a message to standard error, with secrets redacted. Control characters, which SAP's data may
/// contain, are replaced with '?'.
void log_info(std::string_view text);
void log_warning(const std::string& message);
void log_error(std::string_view problem, std::string_view remedy);

using Json = nlohmann::ordered_json;

/// Indented, or on one line. Both end the line, and replace bytes that are not UTF-8.
std::string format_json(const Json& value);
std::string format_json_line(const Json& value);

/// Sends the library's log to standard error, if `options` ask for that.
void configure_logging(const Options& options);

/// A one-line progress display on standard error, cleared on destruction. It draws only on a terminal.
class ProgressBar {
 public:
  /// `total` is 0 where it is not known, since Spile does not count first.
  ProgressBar(std::string label, std::int64_t total, bool enabled = true);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void update(std::int64_t rows);

 private:
  std::string label_;
  std::int64_t total_;
  bool visible_;
  int frames_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point last_draw_ = start_;
};

}  // namespace spile::cli
