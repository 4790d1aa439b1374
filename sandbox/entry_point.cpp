#include "rfc/embedded_system.hpp"
#include "sandbox/sandbox.hpp"

void spile_start_sandbox(const char* profile, spile::EmbeddedSystem* system) {
  spile::sandbox::Settings settings;
  if (profile != nullptr) settings.profile = spile::sandbox::parse_profile(profile);
  const auto server = std::make_shared<spile::sandbox::Sandbox>(settings);
  *system = {server->url(), settings.password, server};
}
