#include "rfc/trace.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <system_error>

#include "spile/error.hpp"
#include "spile/redaction.hpp"
#include "spile/version.hpp"

namespace spile::rfc {

platform::File open_private_log(const std::string& path, std::string_view what) try {
  platform::make_file_private(path);
  return {path, platform::File::Mode::Append};
} catch (const std::system_error& error) {
  throw UsageError(
      {.problem = fmt::format("cannot write the {} {}: {}", what, path, error.code().message())});
}

Trace::Trace(const std::optional<std::string>& trace_path, const std::optional<std::string>& bundle_path) {
  if (trace_path) trace_file_ = open_private_log(*trace_path, "trace");
  write(0, fmt::format("spile {}; passwords are left out, table contents are not", version()));
  if (bundle_path) bundle_file_ = open_private_log(*bundle_path, "support bundle");
}

std::string Trace::format_event(int connection, std::string_view event) const {
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start_;
  return fmt::format("{:.6f} #{} {}", time.count(), connection, event);
}

void Trace::write(int connection, std::string_view event, std::span<const std::uint8_t> bytes,
                  Outliner outline) {
  write_outline(connection, event, bytes, outline);
  if (!trace_file_) return;
  std::string text = format_event(connection, event) + "\n";
  while (!bytes.empty()) {
    const auto line = bytes.first(std::min<std::size_t>(bytes.size(), 48));
    fmt::format_to(std::back_inserter(text), "  {:02x}\n", fmt::join(line, ""));
    bytes = bytes.subspan(line.size());
  }
  append(*trace_file_, text);
}

void Trace::write_outline(int connection, std::string_view event, std::span<const std::uint8_t> bytes,
                          Outliner outline) {
  if (!bundle_file_) return;
  std::string text = format_event(connection, redact_secrets(event));
  if (!bytes.empty()) text += fmt::format(", {} bytes", bytes.size());
  append(*bundle_file_, text + "\n" + (outline != nullptr ? outline(bytes) : ""));
}

void Trace::append(const platform::File& file, std::string_view text) {
  const std::scoped_lock lock(mutex_);
  try {
    file.write(text);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): a full disk must not fail the read
  }
}

}  // namespace spile::rfc
