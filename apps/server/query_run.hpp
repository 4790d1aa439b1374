#pragma once

#include <arrow/c/abi.h>  // before our own copy of these structures
#include <arrow/type_fwd.h>

#include "server/query_metrics.hpp"
#include "server/query_slots.hpp"
#include "server/times.hpp"
#include "server/watchdog.hpp"
#include "spile/publication.hpp"

namespace spile::server {

class EventLog;

/// What all requests share.
struct QueryServices {
  Publication& publication;
  EventLog& log;
  QueryMetrics& metrics;
  std::chrono::milliseconds timeout = publication.get_options().duration("query-timeout");
  QuerySlots slots{publication.get_options().number("max-queries")};
  Watchdog watchdog;
};

/// Whether the client of a request has cancelled it or has gone. It is called from another thread.
using DepartureCheck = std::function<bool()>;

/// The time limit and cancellation of one request. Thread-safe.
class RequestControl {
 public:
  explicit RequestControl(QueryServices& services) : services_(services) {}

  std::stop_token get_token() const { return stop_.get_token(); }
  void cancel() { stop_.request_stop(); }
  /// Cancels at `deadline`, or when the client has gone. Returns whether the request is cancelled.
  bool check(Clock::time_point deadline, const DepartureCheck& has_departed);
  /// Throws RequestError if the time is up, and otherwise Cancelled.
  [[noreturn]] void throw_cancellation() const;

  /// Runs `action` in one of the user's slots, within the timeout.
  void run(const std::string& user, const DepartureCheck& has_departed, const std::function<void()>& action);

 private:
  QueryServices& services_;
  std::stop_source stop_;
  std::atomic<bool> has_timed_out_ = false;
};

struct QueryRequest {
  std::string user;
  std::string text;
  std::shared_ptr<arrow::RecordBatch> parameters;  ///< one row, or null
};

/// One query, from its plan to its line in the log.
class QueryRun {
 public:
  /// Plans it. Throws Error.
  QueryRun(QueryServices& services, const QueryRequest& request, const DepartureCheck& has_departed);
  ~QueryRun();

  /// With the age of its rows as of now, and with its notes, in the metadata.
  std::shared_ptr<arrow::Schema> get_schema() const;
  const std::shared_ptr<arrow::Schema>& get_parameter_schema() const { return parameter_schema_; }
  const std::vector<std::string>& get_notes() const { return notes_; }
  /// Empty until its Reader has been destroyed.
  const std::vector<ScanFigures>& get_scans() const { return scans_; }
  /// Thread-safe.
  void cancel() { control_.cancel(); }

  /// Runs the query for its lifetime.
  class Reader {
   public:
    Reader(std::shared_ptr<QueryRun> run, DepartureCheck has_departed);
    ~Reader();
    /// Null at the end. Throws Error.
    std::shared_ptr<arrow::RecordBatch> next();

   private:
    std::shared_ptr<QueryRun> run_;
    Watchdog::Watch watch_;
  };

 private:
  /// Frees the query and logs it, once. Call it with the lock.
  void end(const std::exception_ptr& failure);

  QueryServices& services_;
  std::string user_;
  RequestControl control_;
  Clock::time_point started_at_ = Clock::now();  ///< as if no time had passed between its plan and its start
  Clock::duration planning_time_{};
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::Schema> parameter_schema_;
  std::chrono::system_clock::time_point read_time_;
  std::vector<std::string> notes_;

  std::mutex mutex_;
  std::optional<QuerySlots::Slot> slot_;
  std::unique_ptr<PublishedQuery> query_;
  std::vector<ScanFigures> scans_;
  std::int64_t row_count_ = 0;
  bool has_ended_ = false;
};

}  // namespace spile::server
