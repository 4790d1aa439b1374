#pragma once

#include <map>
#include <mutex>

#include "server/times.hpp"
#include "spile/shared_connections.hpp"

namespace spile::server {

/// All connections of a server, with the passwords that are kept in memory only. Thread-safe.
class SystemRegistry {
 public:
  using TableList = std::shared_ptr<const std::vector<TableEntry>>;

  /// Its `connections`, if set, is the budget of each system that is connected from now on.
  void set_budget(const Options& server_options);
  const SharedConnections& get_connections() const { return connections_; }

  /// A system with a metadata cache of its own, as SharedConnections::connect().
  System connect(const Options& options) const;
  /// The system for the connection options among `options`, whose metadata cache all requests share.
  System get_system(const Options& options);
  /// All of its tables. SAP is asked once an hour, or if `refresh` is set.
  TableList list_tables(const Options& options, bool refresh, const std::stop_token& stop);

  /// For the connection `name`; an empty one removes it.
  void set_password(const std::string& name, const std::string& password);
  /// The password of set_password(), if there is one, as a key of the connection.
  ConnectionKeys get_password_keys(const std::string& name) const;
  /// Call it after a connection has changed.
  void clear_caches();

 private:
  using Key = std::decay_t<decltype(Options().values())>;
  template <class Value>
  struct Cached {
    Value value;
    Clock::time_point expires_at;
  };

  SharedConnections connections_;
  mutable std::mutex mutex_;
  std::optional<std::string> budget_;
  std::map<std::string, std::string> passwords_;
  std::map<Key, Cached<System>> systems_;
  std::map<Key, Cached<TableList>> table_lists_;
};

}  // namespace spile::server
