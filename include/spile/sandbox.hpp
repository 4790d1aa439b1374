#pragma once

// The simulated SAP system. These are defined in libspile_sandbox.so, which the program has to link.

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "spile/options.hpp"

namespace spile {

/// A sandbox in this process. Thread-safe.
class SandboxServer {
 public:
  /// Takes the options of `spile sandbox`. Throws UsageError.
  explicit SandboxServer(const Options& options);

  /// One line of JSON.
  std::string get_addresses() const;
  std::string get_password() const;
  /// Runs a JSON command of docs/sandbox.md, and returns {"result": ...} or {"error": "..."}.
  std::string execute(std::string_view command) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Runs a sandbox until `stop` or the end of its commands. Once it is ready, it writes its addresses to
/// standard output. Throws UsageError.
void serve_sandbox(const Options& options, const std::stop_token& stop);

}  // namespace spile
