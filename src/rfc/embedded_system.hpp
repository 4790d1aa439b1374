#pragma once

#include <memory>
#include <string>

namespace spile {

/// A server that runs in this process for as long as `owner` exists.
struct EmbeddedSystem {
  std::string url;
  std::string password;
  std::shared_ptr<void> owner;
};

}  // namespace spile

/// The entry point of the sandbox module. `profile` is null for the default one. Throws UsageError.
extern "C" void spile_start_sandbox(const char* profile, spile::EmbeddedSystem* system);
