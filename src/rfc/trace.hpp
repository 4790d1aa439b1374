#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "platform/file.hpp"

namespace spile::rfc {

/// Describes traffic for the support bundle: its structure, but no value. It does not throw for malformed
/// bytes.
using Outliner = std::string (*)(std::span<const std::uint8_t>);

/// The files of --trace and --support-bundle, shared by all connections. Callers leave out the secrets. The
/// bundle never receives the bytes themselves, since they hold rows.
class Trace {
 public:
  /// Appends to each path that is set, which only its owner may read. Throws UsageError.
  Trace(const std::optional<std::string>& trace_path, const std::optional<std::string>& bundle_path);

  /// Returns a new id that marks one connection's entries.
  int next_connection_id() { return ++connections_; }

  /// A line that starts with the time and the connection, then the bytes in hex on indented lines. The bundle
  /// has their size and their `outline` instead.
  void write(int connection, std::string_view event, std::span<const std::uint8_t> bytes = {},
             Outliner outline = nullptr);

  /// As write(), for the bundle alone.
  void write_outline(int connection, std::string_view event, std::span<const std::uint8_t> bytes = {},
                     Outliner outline = nullptr);

 private:
  std::string format_event(int connection, std::string_view event) const;
  void append(const platform::File& file, std::string_view text);

  std::mutex mutex_;
  std::optional<platform::File> trace_file_;
  std::optional<platform::File> bundle_file_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<int> connections_ = 0;
};

/// Opens `path` for appending, with mode 0600. Throws UsageError, which calls the file `what`.
platform::File open_private_log(const std::string& path, std::string_view what);

}  // namespace spile::rfc
