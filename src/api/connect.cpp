#include "catalog/catalog.hpp"
#include "catalog/shared_destinations.hpp"
#include "common/text_file.hpp"
#include "platform/module.hpp"
#include "rfc/embedded_system.hpp"
#include "rfc/settings/password.hpp"
#include "rfc/settings/saved.hpp"
#include "spile/connection_keys.hpp"
#include "spile/shared_connections.hpp"
#include "spile/text.hpp"

namespace spile {
namespace {

std::unique_ptr<rfc::Connection> reject_dummy_logon(const std::stop_token&) {
  throw UsageError(
      {"the system dummy only makes a copy a dry run", "name another with --sap, such as sandbox"});
}

EmbeddedSystem start_sandbox(const std::optional<std::string>& profile) {
  EmbeddedSystem server;
  SPILE_LOAD_ENTRY_POINT("sandbox", spile_start_sandbox)(profile ? profile->c_str() : nullptr, &server);
  return server;
}

rfc::ConnectStepObserver adapt_observer(ConnectObserver observer) {
  if (!observer) return {};
  return [observer = std::move(observer)](const auto& step) { observer(step.name, step.detail); };
}

/// The steps of connect() that SharedConnections does differently.
struct ConnectSteps {
  std::function<rfc::Destination(const rfc::settings::Entry&, const Options&, std::string_view password)>
      make_destination;
  std::function<EmbeddedSystem(const std::optional<std::string>& profile)> get_sandbox;
};

System make_system(const ConnectionKeys& keys, const Options& options, std::string_view password,
                   const ConnectSteps& steps) {
  check_file_conflicts(options);
  rfc::settings::Entry key_entry{.origin = "the connection parameters"};
  for (const auto& [key, value] : keys) key_entry.set(key, value);
  if (key_entry.has("url")) key_entry.throw_usage_error("sets url", "give that with --sap");
  const auto resolve = [&](const Options& named, std::string_view logon_password) {
    return steps.make_destination(rfc::settings::choose_connection(named, key_entry), named, logon_password);
  };
  const std::string name = has_host(key_entry) ? "" : lower(parse_connection_settings(options).system);
  if (name == dummy_system)
    return System(
        std::make_shared<Catalog>(rfc::Destination{.name = name, .connect = reject_dummy_logon}, options));
  const auto parts = split(name, ':');
  if (parts.front() != "sandbox" || parts.size() > 2)
    return System(std::make_shared<Catalog>(resolve(options, password), options));

  // It is accessed through its socket, like a real system.
  EmbeddedSystem server = steps.get_sandbox(parts.size() == 2 ? std::optional(parts[1]) : std::nullopt);
  // Override the site's authentication defaults, which apply only to real systems.
  const std::string url = server.url + "&snc_mode=0&mysapsso2=&x509cert=";
  auto destination = resolve(with_system(options, url), server.password);
  destination.name = name;
  return System(std::make_shared<Catalog>(destination, options, std::move(server.owner)));
}

}  // namespace

bool is_connection_key(std::string_view name) { return rfc::settings::find_key(name) != nullptr; }

System connect(const Options& options, std::string_view password, ConnectObserver observer) {
  return connect_with_keys({}, options, password, std::move(observer));
}

System connect_with_keys(const ConnectionKeys& keys, const Options& options, std::string_view password,
                         ConnectObserver observer) {
  const auto make_destination = [&](const auto&... arguments) {
    return rfc::make_destination(arguments..., adapt_observer(std::move(observer)));
  };
  return make_system(keys, options, password, {make_destination, start_sandbox});
}

struct SharedConnections::State {
  std::mutex mutex;
  std::map<std::optional<std::string>, EmbeddedSystem> sandboxes;  ///< by profile
  SharedDestinations destinations;
};

SharedConnections::SharedConnections() : state_(std::make_shared<State>()) {}

System SharedConnections::connect(const Options& options, const ConnectionKeys& keys) const {
  const std::scoped_lock lock(state_->mutex);
  const auto get_sandbox = [&](const std::optional<std::string>& profile) {
    if (!state_->sandboxes.contains(profile)) state_->sandboxes[profile] = start_sandbox(profile);
    return state_->sandboxes.at(profile);
  };
  return make_system(
      keys, options, {},
      {std::bind_front(&SharedDestinations::make_destination, &state_->destinations), get_sandbox});
}

void SharedConnections::disable_prompts() const {
  const std::scoped_lock lock(state_->mutex);
  state_->destinations.disable_prompts();
}

System SharedConnections::connect_directly(const Options& options, const ConnectionKeys& keys,
                                           ConnectObserver observer) const {
  const auto make_destination = [&](const auto&... arguments) {
    const std::scoped_lock lock(state_->mutex);
    return state_->destinations.make_direct_destination(arguments..., adapt_observer(std::move(observer)));
  };
  return make_system(keys, options, {}, {make_destination, start_sandbox});
}

std::string find_password(const Options& options) {
  return rfc::settings::fetch_password(rfc::settings::choose_connection(options));
}

std::string read_text_file(const std::string& path) { return read_text(path); }

}  // namespace spile
