#include "sandbox/reader/logged.hpp"

#include "sandbox/failure.hpp"

namespace spile::sandbox {

void run_logged(Invocation& call, ReaderCall& logged,
                const std::function<void(std::int64_t& rows_read, QueryStats&)>& read,
                const std::function<void(const ServerError&)>& on_database_error) {
  using enum Fault::Kind;
  std::int64_t rows_read = 0;
  QueryStats stats;
  const auto finish = [&](const std::string& failure) {
    logged.failure = failure;
    if (!failure.empty()) logged.rows_returned = 0;
    call.system.end_read(logged, rows_read, stats);
  };
  try {
    const Fault fault = call.system.begin_read(logged);
    if (fault.kind == Drop) throw Disconnect();
    if (fault.kind == Dump) throw make_dump(fault.name, "The runtime error " + fault.name + " has occurred.");
    if (fault.kind == DatabaseError) {
      const ServerError error =
          make_dump("DBIF_RSQL_SQL_ERROR", "An SQL error occurred when accessing a table.");
      if (on_database_error) on_database_error(error);
      throw ServerError(error);
    }
    if (fault.kind == Hang) call.wait(std::chrono::days(365));
    call.truncate_reply = fault.kind == DropMidReply;
    read(rows_read, stats);
    call.wait(call.system.settings.time_per_row * rows_read);
  } catch (const ServerError& error) {
    finish(error.details().name);
    throw;
  } catch (const Cancelled&) {
    finish("CANCELLED");
    throw;
  } catch (const Disconnect&) {
    finish("DROPPED");
    throw;
  }
  finish(call.truncate_reply ? "DROPPED" : "");
}

}  // namespace spile::sandbox
