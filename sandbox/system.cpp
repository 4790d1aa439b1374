#include "sandbox/system.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "common/text.hpp"
#include "sandbox/content/content.hpp"
#include "sandbox/failure.hpp"

namespace spile::sandbox {

bool contains_ignore_case(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::any_of(names, [&](const std::string& each) { return upper(each) == name; });
}

std::string make_instance_name(int server) {
  return fmt::format("{}_{}_{:02}", host_name, system_id, server);
}

System::System(Settings initial_settings)
    : settings(validate_settings(std::move(initial_settings))), store(settings), clock_(settings.clock) {
  reset();
  add_dictionary(store);
  const bool is_s4hana = settings.profile != Profile::Classic;
  if (is_s4hana) add_cds_dictionary(store);
  add_basis_tables(store);
  add_metadata_functions(*this);
  add_basis_functions(*this);
  add_readers(*this);
  add_long_texts(*this);
  if (settings.demo_tables) {
    add_demo_tables(store);
    add_check_tables(store);
    if (is_s4hana) add_s4hana_content(store);
    add_order_list(*this);
  }
  for (const auto& table : settings.bench_tables) add_bench_table(store, table);
  if (!settings.table_directory.empty()) load_table_directory(store);
}

void System::add(Function function) {
  std::string name = function.name;
  functions.insert_or_assign(std::move(name), std::move(function));
}

std::string System::log_on(std::string_view client, std::string_view user,
                           std::optional<std::string_view> password, int server) {
  const std::scoped_lock lock(mutex_);
  const bool known = client == settings.client && upper(unpad(user)) == settings.user;
  const bool locked =
      known && settings.max_failed_logons > 0 && consecutive_failures_ >= settings.max_failed_logons;
  if (known && !locked && password.value_or(settings.password) == settings.password) {
    consecutive_failures_ = 0;
    ++counters_.logons;
    ++counters_.logons_by_server.at(server);
    return "";
  }
  ++counters_.failed_logons;
  if (known) ++consecutive_failures_;
  return locked ? "Password logon no longer possible - too many failed attempts"
                : "Name or password is incorrect (repeat logon)";
}

const Function& System::function(std::string_view name) const {
  if (const auto found = functions.find(name); found != functions.end()) return found->second;
  if (!settings.guesses.missing_function_dumps)
    throw make_exception("FU_NOT_FOUND", "FL", "046", std::string(name));
  throw make_dump("CALL_FUNCTION_NOT_FOUND", fmt::format("Function module \"{}\" not found.", name));
}

void System::check_authority(const Function& function) const {
  if (contains_ignore_case(settings.denied_functions, function.name) ||
      contains_ignore_case(settings.denied_functions, function.group)) {
    throw make_dump("RFC_NO_AUTHORITY",
                    fmt::format("No RFC authorization for function module {}.", function.name));
  }
}

void System::run(Invocation& call) {
  count(&Counters::running_calls);
  const std::shared_ptr<void> running(nullptr, [this](void*) { count(&Counters::running_calls, -1); });
  try {
    if (settings.latency.count() > 0) call.wait(settings.latency);
    check_authority(call.function);
    call.check_required_inputs();
    call.function.run(call);
  } catch (const ServerError&) {
    throw;
  } catch (const Cancelled&) {
    count(&Counters::cancelled_calls);
    throw;
  } catch (const std::exception& error) {
    throw make_dump("UNCAUGHT_EXCEPTION", error.what());
  }
}

bool System::record_failure(const ServerError& error) {
  const bool dumped =
      error.details().kind == ServerError::Kind::Dump && error.details().name != "RFC_NO_AUTHORITY";
  if (dumped) count(&Counters::dumps);
  return dumped;
}

System::ConnectionSlot System::acquire_connection_slot() {
  // The thread of a connection that has just been closed may not have noticed yet.
  for (int attempt = 0; attempt < 10; ++attempt) {
    if (attempt > 0) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    const std::scoped_lock lock(mutex_);
    if (settings.max_connections > 0 && counters_.connections >= settings.max_connections) continue;
    counters_.peak_connections = std::max(counters_.peak_connections, ++counters_.connections);
    return {this, [this](void*) { count(&Counters::connections, -1); }};
  }
  count(&Counters::refused_connections);
  return nullptr;
}

Fault System::begin_read(ReaderCall& call) {
  std::unique_lock lock(mutex_);
  call.number = ++counters_.reader_calls;
  const auto hook = hook_;
  lock.unlock();
  return hook && *hook ? (*hook)(call) : Fault{};
}

void System::end_read(ReaderCall call, std::int64_t rows_read, QueryStats stats) {
  const std::scoped_lock lock(mutex_);
  counters_.rows_read += rows_read;
  counters_.rows_returned += call.rows_returned;
  counters_.rows_examined += stats.rows_examined;
  counters_.steps += stats.steps;
  if (log_.size() == 100'000) log_.pop_front();
  log_.push_back(std::move(call));
}

void System::count(std::int64_t Counters::* counter, std::int64_t amount) {
  const std::scoped_lock lock(mutex_);
  counters_.*counter += amount;
}

void System::pace_sending(std::int64_t byte_count) {
  count(&Counters::bytes_sent, byte_count);
  send_limit_.wait_for_transfer(byte_count);
}

void System::pace_receiving(std::int64_t byte_count) {
  count(&Counters::bytes_received, byte_count);
  receive_limit_.wait_for_transfer(byte_count);
}

Counters System::counters() const {
  const std::scoped_lock lock(mutex_);
  return counters_;
}

std::vector<ReaderCall> System::log() const {
  const std::scoped_lock lock(mutex_);
  return {log_.begin(), log_.end()};
}

void System::reset() {
  const std::scoped_lock lock(mutex_);
  log_.clear();
  consecutive_failures_ = 0;
  counters_ = {.running_calls = counters_.running_calls,
               .connections = counters_.connections,
               .peak_connections = counters_.connections,
               .logons_by_server = std::vector<std::int64_t>(settings.application_servers)};
}

void System::set_hook(Hook hook) {
  auto next = std::make_shared<const Hook>(std::move(hook));
  const std::scoped_lock lock(mutex_);
  hook_.swap(next);
}

std::chrono::sys_seconds System::now() const {
  const std::scoped_lock lock(mutex_);
  return clock_.value_or(std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
}

void System::set_clock(std::chrono::sys_seconds utc) {
  const std::scoped_lock lock(mutex_);
  clock_ = utc;
}

}  // namespace spile::sandbox
