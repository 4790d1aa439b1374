#pragma once

#include <deque>
#include <mutex>

#include "sandbox/bandwidth_limit.hpp"
#include "sandbox/data/store.hpp"
#include "sandbox/functions/function.hpp"
#include "spile/error.hpp"

namespace spile::sandbox {

inline constexpr std::string_view system_id = "SBX";
inline constexpr std::string_view host_name = "sandbox";
std::string make_instance_name(int server);

/// State shared by all listeners: tables, functions, the user, the clock and the counters. Thread-safe.
class System {
 public:
  explicit System(Settings initial_settings);

  const Settings settings;
  Store store;
  std::map<std::string, Function, std::less<>> functions;  ///< fixed after construction

  void add(Function function);
  std::string_view release() const { return settings.profile == Profile::Classic ? "731" : "758"; }

  /// Returns the reason for rejecting the logon, or an empty string on success. `password` is nullopt if a
  /// client certificate has authenticated the user.
  std::string log_on(std::string_view client, std::string_view user, std::optional<std::string_view> password,
                     int server);

  /// These throw the failure that SAP would send.
  const Function& function(std::string_view name) const;
  void check_authority(const Function& function) const;
  void run(Invocation& call);
  /// Returns whether `error` is a dump that ends the session, and counts it if so.
  bool record_failure(const ServerError& error);

  /// Counts as one connection while it lives.
  using ConnectionSlot = std::shared_ptr<void>;
  /// Returns null if max_connections is reached.
  ConnectionSlot acquire_connection_slot();

  /// Assigns call.number and runs the hook.
  Fault begin_read(ReaderCall& call);
  void end_read(ReaderCall call, std::int64_t rows_read, QueryStats stats);

  void count(std::int64_t Counters::* counter, std::int64_t amount = 1);
  /// These two count the bytes, and wait as long as the simulated link takes for them.
  void pace_sending(std::int64_t byte_count);
  void pace_receiving(std::int64_t byte_count);
  Counters counters() const;
  std::vector<ReaderCall> log() const;
  void reset();
  void set_hook(Hook hook);

  std::chrono::sys_seconds now() const;
  void set_clock(std::chrono::sys_seconds utc);

 private:
  BandwidthLimit send_limit_{settings.megabits_per_second};
  BandwidthLimit receive_limit_{settings.megabits_per_second};
  mutable std::mutex mutex_;
  Counters counters_;
  std::deque<ReaderCall> log_;
  std::shared_ptr<const Hook> hook_;
  std::optional<std::chrono::sys_seconds> clock_;
  int consecutive_failures_ = 0;
};

/// Whether `names` has `name`, in any letter case.
bool contains_ignore_case(const std::vector<std::string>& names, std::string_view name);

}  // namespace spile::sandbox
