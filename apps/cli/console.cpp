#include "cli/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "platform/file.hpp"
#include "platform/terminal.hpp"
#include "spile/context.hpp"
#include "spile/error.hpp"

namespace spile::cli {

void print(std::string_view text) try {
  platform::File::open_stream("-").write(text);
} catch (const std::system_error& error) {
  if (error.code() == std::errc::broken_pipe) throw ClosedPipe();
  throw TargetError({.problem = "cannot write standard output: " + error.code().message()});
}

void print_message(std::string_view text) { print(redact_secrets(text)); }

void log_info(std::string_view text) {
  std::fputs(sanitize_control_chars(redact_secrets(text)).c_str(), stderr);
}

void log_warning(const std::string& message) { log_info("warning: " + message + "\n"); }

void log_error(std::string_view problem, std::string_view remedy) {
  log_info(fmt::format("spile: {}\n{}", problem, remedy.empty() ? "" : fmt::format("  {}\n", remedy)));
}

std::string format_json(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string format_json_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

void configure_logging(const Options& options) {
  if (options.flag("verbose"))
    set_log_handler([](std::string_view line) { log_info(std::string(line) + "\n"); });
}

ProgressBar::ProgressBar(std::string label, std::int64_t total, bool enabled)
    : label_(std::move(label)),
      total_(total),
      visible_(enabled && platform::is_terminal(platform::Stream::Error)) {}

ProgressBar::~ProgressBar() {
  if (frames_ > 0) std::fputs("\r\033[K", stderr);
}

void ProgressBar::update(std::int64_t rows) {
  constexpr int width = 20;
  constexpr int indicator_width = 4;
  const auto now = std::chrono::steady_clock::now();
  if (!visible_ || now - last_draw_ < std::chrono::milliseconds(100)) return;
  last_draw_ = now;
  const int phase = ++frames_ % (2 * (width - indicator_width));
  const int first = total_ > 0 ? 0 : std::min(phase, 2 * (width - indicator_width) - phase);
  const auto last = total_ > 0 ? rows * width / total_ : first + indicator_width;
  std::string bar;
  for (int i = 0; i < width; ++i) bar += i >= first && i < last ? "━" : "·";
  const double seconds = std::chrono::duration<double>(now - start_).count();
  fmt::print(stderr, "\r{} {} {}, {}/s, {:.0f} s\033[K", label_, bar, format_count(rows, "row"),
             format_count(static_cast<std::int64_t>(static_cast<double>(rows) / seconds), "row"), seconds);
}

}  // namespace spile::cli
