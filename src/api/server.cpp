#include "spile/server.hpp"

#include "platform/module.hpp"
#include "publication/module.hpp"

namespace spile {
namespace {

const ServerModule& load_server() { return *SPILE_LOAD_ENTRY_POINT("server", spile_get_server_module)(); }

}  // namespace

std::unique_ptr<Publication> open_publication(const std::filesystem::path& path, const Options& overrides,
                                              Publication::Callbacks callbacks) {
  return std::unique_ptr<Publication>(
      SPILE_LOAD_ENTRY_POINT("pipeline", spile_open_publication)(&path, &overrides, &callbacks));
}

void serve(const std::filesystem::path& path, const Options& options, const std::stop_token& stop,
           const std::function<void(const ServerAddresses&)>& on_ready) {
  load_server().serve(path, options, stop, on_ready);
}

void serve_ui(const Options& options, const std::stop_token& stop,
              const std::function<void(const std::string&)>& on_address) {
  SPILE_LOAD_ENTRY_POINT("ui", spile_get_ui_module)()(options, stop, on_address);
}

std::string hash_password(std::string_view password) { return load_server().hash_password(password); }

}  // namespace spile
