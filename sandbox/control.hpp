#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "sandbox/sandbox.hpp"

namespace spile::sandbox {

/// Controls a sandbox with the JSON commands of docs/sandbox.md, for other processes and languages.
/// It takes over the sandbox's hook, and must not outlive the sandbox. Thread-safe.
class Control {
 public:
  explicit Control(Sandbox& sandbox);
  ~Control();
  Control(const Control&) = delete;
  Control& operator=(const Control&) = delete;

  /// Returns one line, without its line feed: {"result": ...} or {"error": "..."}.
  std::string execute(std::string_view command);

  /// The sandbox's addresses, as one line of JSON.
  std::string addresses() const;

 private:
  class Commands;
  Sandbox& sandbox_;
  std::shared_ptr<Commands> commands_;
};

}  // namespace spile::sandbox
