#include "server/system_registry.hpp"

#include "server/option_groups.hpp"
#include "spile/redaction.hpp"
#include "spile/text.hpp"

namespace spile::server {
namespace {

/// Reading the list takes SAP seconds, and it rarely changes.
constexpr std::chrono::hours table_list_lifetime{1};

Options select_connection_options(const Options& options) {
  Options selected =
      select_options(options, {get_connection_options()}, {"connections", "retries", "retry-wait"});
  const std::string directory = selected.text("connection-directory");
  return selected.unset("trace").set(
      "connection-directory",
      std::filesystem::weakly_canonical(directory.empty() ? "." : directory).string());
}

template <class Map>
void erase_expired(Map& cache) {
  std::erase_if(cache, [now = Clock::now()](const auto& entry) { return entry.second.expires_at <= now; });
}

}  // namespace

void SystemRegistry::set_budget(const Options& server_options) {
  const std::scoped_lock lock(mutex_);
  if (server_options.has("connections")) budget_ = server_options.text("connections");
}

System SystemRegistry::connect(const Options& options) const {
  const ConnectionKeys keys = get_password_keys(options.text("sap"));
  std::unique_lock lock(mutex_);
  const auto budget = budget_;
  lock.unlock();
  // The first call for a user sets the budget.
  if (budget) connections_.connect(Options(options).set("connections", *budget), keys);
  return connections_.connect(options, keys);
}

System SystemRegistry::get_system(const Options& options) {
  const Options selected = select_connection_options(options);
  std::unique_lock lock(mutex_);
  erase_expired(systems_);
  if (const auto found = systems_.find(selected.values()); found != systems_.end())
    return found->second.value;
  lock.unlock();
  const System system = connect(selected);
  lock.lock();
  return systems_.try_emplace(selected.values(), system, Clock::now() + selected.duration("metadata-ttl"))
      .first->second.value;
}

SystemRegistry::TableList SystemRegistry::list_tables(const Options& options, bool refresh,
                                                      const std::stop_token& stop) {
  const Key key = select_connection_options(options).values();
  std::unique_lock lock(mutex_);
  erase_expired(table_lists_);
  if (refresh) systems_.erase(key);
  if (const auto found = table_lists_.find(key); found != table_lists_.end() && !refresh)
    return found->second.value;
  lock.unlock();
  auto tables = std::make_shared<const std::vector<TableEntry>>(
      get_system(options).with_context({.stop = stop}).tables());
  lock.lock();
  table_lists_[key] = {tables, Clock::now() + table_list_lifetime};
  return tables;
}

void SystemRegistry::set_password(const std::string& name, const std::string& password) {
  register_secret(password);
  const std::scoped_lock lock(mutex_);
  password.empty() ? void(passwords_.erase(lower(name))) : void(passwords_[lower(name)] = password);
}

ConnectionKeys SystemRegistry::get_password_keys(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = passwords_.find(lower(name));
  return found == passwords_.end() ? ConnectionKeys() : ConnectionKeys{{"passwd", found->second}};
}

void SystemRegistry::clear_caches() {
  const std::scoped_lock lock(mutex_);
  systems_.clear();
  table_lists_.clear();
}

}  // namespace spile::server
