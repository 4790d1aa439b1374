#include "sandbox/sandbox.hpp"

#include <fmt/format.h>

#include <latch>

#include "common/url.hpp"
#include "sandbox/content/content.hpp"
#include "sandbox/data/values.hpp"
#include "sandbox/net/servers.hpp"
#include "sandbox/net/snc.hpp"
#include "sandbox/reader/condition.hpp"

namespace spile::sandbox {
namespace {

constexpr int snc_port_offset = 4800 - 3300;
constexpr int max_port_attempts = 100;

RowGenerator make_row_source(const std::vector<Row>& rows) {
  return [&rows](const Table& table, const RecordSink& add) {
    for (const Row& row : rows) add(to_record(table, row));
  };
}

}  // namespace

struct Sandbox::Impl {
  explicit Impl(Settings settings) : system(std::move(settings)) {}

  /// Clients wait until all addresses are known.
  int listen(int port, Listener::Handler handler) {
    const auto waiting = [this, handler = std::move(handler)](Socket& socket) {
      started.wait();
      handler(socket);
    };
    return listeners.emplace_front(system.settings.host, port, waiting).port();
  }

  /// Clients derive the SNC port from the gateway's, so a free gateway port is chosen again until both are
  /// free.
  void listen_as_gateway(int server) {
    const int requested_port =
        system.settings.port > 0 ? system.settings.port + server : system.settings.port;
    for (int attempt = 1;; ++attempt) {
      const int port = listen(
          requested_port, [this, server](Socket& socket) { serve_gateway(system, server, nullptr, socket); });
      try {
        if (snc)
          addresses.snc_ports.push_back(listen(port + snc_port_offset, [this, server](Socket& socket) {
            serve_gateway(system, server, &*snc, socket);
          }));
        return addresses.gateway_ports.push_back(port);
      } catch (const UsageError&) {
        if (requested_port > 0 || attempt == max_port_attempts) throw;
        unused_listeners.splice(unused_listeners.begin(), listeners, listeners.begin());
      }
    }
  }

  void listen_all() {
    const Settings& settings = system.settings;
    if (!settings.snc_name.empty()) snc.emplace(settings);
    for (int server = 0; server < settings.application_servers; ++server) listen_as_gateway(server);
    if (const auto port = settings.message_server_port) {
      addresses.message_server_port =
          listen(*port, [this](Socket& socket) { serve_message_server(addresses, next_server, socket); });
    }
    for (int router = 0; router < settings.routers; ++router) {
      addresses.router_ports.push_back(
          listen(0, [this](Socket& socket) { serve_router(system, addresses, socket); }));
    }
    if (settings.http_port)
      addresses.http_port = listen(*settings.http_port, make_web_handler(system, nullptr));
    if (settings.https_port)
      addresses.https_port = listen(*settings.https_port, make_web_handler(system, &addresses));
  }

  System system;
  Addresses addresses;
  std::atomic<unsigned> next_server = 0;
  std::latch started{1};
  std::optional<SncService> snc;
  std::list<Listener> listeners;
  std::list<Listener> unused_listeners;  ///< they hold their ports during the search
};

Sandbox::Sandbox(Settings settings) : impl_(std::make_unique<Impl>(std::move(settings))) {
  const std::shared_ptr<void> start_guard(nullptr, [this](void*) {
    impl_->started.count_down();
    impl_->unused_listeners.clear();
  });
  impl_->listen_all();
}

Sandbox::~Sandbox() { impl_->listeners.clear(); }  // a hook may still be using this object

const Settings& Sandbox::settings() const { return impl_->system.settings; }
const Addresses& Sandbox::addresses() const { return impl_->addresses; }

std::string Sandbox::host() const {
  const std::string& host = settings().host;
  return host == "0.0.0.0" ? "127.0.0.1" : host == "::" ? "::1" : host;
}

std::string Sandbox::url(std::string_view scheme) const {
  const bool is_snc = scheme == "snc";
  const int number = scheme == "https" || scheme == "wss" ? addresses().https_port
                     : scheme == "http" || scheme == "ws" ? addresses().http_port
                     : is_snc                             ? addresses().snc_ports.at(0)
                                                          : port();
  const std::string snc_keys =
      is_snc ? fmt::format("&snc_partnername={}&snc_lib={}", percent_encode(settings().snc_name),
                           percent_encode(settings().snc_library))
             : "";
  return fmt::format("{}://{}@{}:{}?client={}{}", is_snc ? "rfc" : scheme, settings().user,
                     host().contains(':') ? '[' + host() + ']' : host(), number, settings().client, snc_keys);
}

void Sandbox::create(Table table, Storage storage) {
  impl_->system.store.define(std::move(table), std::move(storage));
}

Table Sandbox::describe(std::string_view table) const {
  return static_cast<const Table&>(*impl_->system.store.get(table));
}

std::vector<std::string> Sandbox::tables() const {
  std::vector<std::string> names;
  for (const auto& table : impl_->system.store.tables()) {
    if (table->kind != "INTTAB") names.push_back(table->name);
  }
  return names;
}

void Sandbox::restrict_access(std::string_view entity, std::string_view condition) {
  Store& store = impl_->system.store;
  const auto stored = store.get(entity);
  translate_text(condition, *stored, store);
  store.set_access_condition(*stored, std::string(condition));
}

void Sandbox::prepare(std::string_view table) {
  Store& store = impl_->system.store;
  store.prepare(*store.get(table));
}

void Sandbox::generate(std::string_view table, std::int64_t count, bool extreme_values) {
  Store& store = impl_->system.store;
  const auto stored = store.get(table);
  store.insert(*stored, make_row_generator(*stored, settings(), count, extreme_values, rows(table)), false);
}

void Sandbox::insert(std::string_view table, const std::vector<Row>& rows) {
  Store& store = impl_->system.store;
  store.insert(*store.get(table), make_row_source(rows), false);
}

void Sandbox::upsert(std::string_view table, const std::vector<Row>& rows) {
  Store& store = impl_->system.store;
  store.insert(*store.get(table), make_row_source(rows), true);
}

std::int64_t Sandbox::update(std::string_view table, const Cells& match, const Cells& changes) {
  Store& store = impl_->system.store;
  return store.change(*store.get(table), match, &changes);
}

std::int64_t Sandbox::remove(std::string_view table, const Cells& match) {
  Store& store = impl_->system.store;
  return store.change(*store.get(table), match, nullptr);
}

std::vector<Row> Sandbox::rows(std::string_view table, std::string_view condition) const {
  Store& store = impl_->system.store;
  const auto stored = store.get(table);
  const Query query{.table = stored.get(), .where = translate_text(condition, *stored, store)};
  std::vector<Row> found;
  QueryStats stats;
  store.select(query, stats, [&](std::string_view record) { found.push_back(to_row(*stored, record)); });
  return found;
}

void Sandbox::set_hook(Hook hook) { impl_->system.set_hook(std::move(hook)); }
void Sandbox::set_clock(std::chrono::sys_seconds utc) { impl_->system.set_clock(utc); }
std::chrono::sys_seconds Sandbox::clock() const { return impl_->system.now(); }
Counters Sandbox::counters() const { return impl_->system.counters(); }
std::vector<ReaderCall> Sandbox::log() const { return impl_->system.log(); }
void Sandbox::reset() { impl_->system.reset(); }

}  // namespace spile::sandbox
