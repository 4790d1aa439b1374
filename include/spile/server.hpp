#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>

#include "spile/options.hpp"

namespace spile {

struct ServerAddresses {
  std::string flight_url;
  std::string http_url;
};

/// Runs `spile serve` until `stop`, and then drains it. `path` may be empty. It logs to standard error, and
/// calls `on_ready` once it listens.
void serve(const std::filesystem::path& path, const Options& options, const std::stop_token& stop,
           const std::function<void(const ServerAddresses&)>& on_ready);

/// Runs `spile ui` until `stop`. It calls `on_address` once it listens, with an address that holds a one-time
/// token, and with a new one after each use.
void serve_ui(const Options& options, const std::stop_token& stop,
              const std::function<void(const std::string& url)>& on_address);

/// The value of a user's `password-hash`. Throws UsageError.
std::string hash_password(std::string_view password);

/// What libspile_server implements serve() and hash_password() with.
struct ServerModule {
  decltype(&spile::serve) serve;
  decltype(&spile::hash_password) hash_password;
};

}  // namespace spile

extern "C" const spile::ServerModule* spile_get_server_module();
/// The implementation in libspile_ui.
extern "C" decltype(&spile::serve_ui) spile_get_ui_module();
