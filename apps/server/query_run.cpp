#include "server/query_run.hpp"

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "server/arrow_errors.hpp"
#include "server/authenticator.hpp"
#include "server/event_log.hpp"
#include "server/request_error.hpp"
#include "spile/text.hpp"

namespace spile::server {
namespace {

constexpr std::size_t max_query_bytes = 1'000'000;

/// The outcome, and the error unless it may quote the query, whose literals can be masked values.
std::pair<std::string, std::string> describe_outcome(const std::exception_ptr& failure) try {
  if (failure) std::rethrow_exception(failure);
  return {"done", ""};
} catch (const Cancelled&) {
  return {"cancelled", ""};
} catch (const RequestError&) {
  return {"timeout", ""};
} catch (const UsageError&) {
  return {"rejected", ""};
} catch (const ConnectionError& error) {
  return {"failed", error.problem()};
} catch (const LogonError& error) {
  return {"failed", error.problem()};
} catch (const AuthorizationError& error) {
  return {"failed", error.problem()};
} catch (const std::exception&) {
  return {"failed", ""};
}

}  // namespace

bool RequestControl::check(Clock::time_point deadline, const DepartureCheck& has_departed) {
  if (stop_.stop_requested()) return true;
  has_timed_out_ = Clock::now() >= deadline;
  if (has_timed_out_ || has_departed()) cancel();
  return stop_.stop_requested();
}

void RequestControl::throw_cancellation() const {
  if (!has_timed_out_) throw Cancelled();
  throw RequestError(
      RequestError::Cause::Timeout,
      {fmt::format("the query has taken more than {:g} s, with its wait for other queries of this user",
                   std::chrono::duration<double>(services_.timeout).count()),
       "narrow it, read its rows sooner, or have the server's --query-timeout raised"});
}

void RequestControl::run(const std::string& user, const DepartureCheck& has_departed,
                         const std::function<void()>& action) try {
  const Watchdog::Watch watch(services_.watchdog, [&, deadline = Clock::now() + services_.timeout] {
    check(deadline, has_departed);
  });
  const QuerySlots::Slot slot(services_.slots, user, get_token());
  action();
} catch (const Cancelled&) {
  throw_cancellation();
}

QueryRun::QueryRun(QueryServices& services, const QueryRequest& request, const DepartureCheck& has_departed)
    : services_(services), user_(request.user), control_(services) {
  try {
    if (request.text.size() > max_query_bytes)
      throw UsageError({"the query is longer than " + format_size(max_query_bytes),
                        "join a table in place of a long list"});
    Schema parameter_schema;
    Batch parameters;
    if (request.parameters)
      require_ok(arrow::ExportRecordBatch(*request.parameters, parameters.get(), parameter_schema.get()));
    control_.run(user_, has_departed, [&] {
      query_ = services.publication.prepare(user_, request.text, std::move(parameter_schema),
                                            std::move(parameters), control_.get_token());
    });
    schema_ = require_value(arrow::ImportSchema(query_->get_schema().get()));
    parameter_schema_ = require_value(arrow::ImportSchema(query_->get_parameter_schema().get()));
  } catch (...) {
    end(std::current_exception());
    throw;
  }
  read_time_ = query_->get_read_time();
  notes_ = query_->list_notes();
  planning_time_ = Clock::now() - started_at_;
}

QueryRun::~QueryRun() = default;

std::shared_ptr<arrow::Schema> QueryRun::get_schema() const {
  const std::chrono::duration<double> age = std::chrono::system_clock::now() - read_time_;
  auto metadata = arrow::key_value_metadata({"spile.read_at", "spile.age_seconds"},
                                            {format_time(read_time_), fmt::format("{:.3f}", age.count())});
  if (!notes_.empty()) metadata->Append("spile.notes", join(notes_, "\n"));
  return schema_->WithMetadata(metadata);
}

void QueryRun::end(const std::exception_ptr& failure) {
  if (std::exchange(has_ended_, true)) return;
  if (query_) scans_ = query_->finish();
  const double seconds = std::chrono::duration<double>(Clock::now() - started_at_).count();
  query_.reset();
  if (slot_) services_.metrics.add_running_queries(-1);
  slot_.reset();

  const auto [outcome, error] = describe_outcome(failure);
  std::vector<std::string> tables;
  Figures cost;
  for (const auto& [system, figures, scan_seconds] : scans_) {
    if (std::string name = system + "." + figures.table; !std::ranges::contains(tables, name))
      tables.push_back(std::move(name));
    cost.calls += figures.calls;
    cost.rows_received += figures.rows_received;
    cost.bytes += figures.bytes;
    cost.sap_seconds += figures.sap_seconds;
  }
  nlohmann::ordered_json fields{{"user", user_.empty() ? token_user_name : user_},
                                {"outcome", outcome},
                                {"tables", tables},
                                {"rows", row_count_},
                                {"seconds", seconds},
                                {"sap_calls", cost.calls},
                                {"sap_rows", cost.rows_received},
                                {"sap_bytes", cost.bytes},
                                {"sap_seconds", cost.sap_seconds}};
  if (!error.empty()) fields["error"] = error;
  services_.metrics.count_query(outcome, row_count_, seconds, scans_);
  services_.log.write("query", std::move(fields));
}

QueryRun::Reader::Reader(std::shared_ptr<QueryRun> run, DepartureCheck has_departed)
    : run_(std::move(run)),
      watch_(run_->services_.watchdog, [&query = *run_, has_departed = std::move(has_departed),
                                        deadline = (run_->started_at_ = Clock::now() - run_->planning_time_) +
                                                   run_->services_.timeout] {
        // A client that does not read blocks its thread outside next(), which would free the query.
        std::unique_lock lock(query.mutex_, std::defer_lock);
        if (!query.control_.check(deadline, has_departed) || !lock.try_lock()) return;
        try {
          query.control_.throw_cancellation();
        } catch (const Error&) {
          query.end(std::current_exception());
        }
      }) {}

QueryRun::Reader::~Reader() {
  const std::scoped_lock lock(run_->mutex_);
  run_->end(std::make_exception_ptr(Cancelled()));
}

std::shared_ptr<arrow::RecordBatch> QueryRun::Reader::next() {
  QueryRun& run = *run_;
  const std::scoped_lock lock(run.mutex_);
  try {
    try {
      if (run.control_.get_token().stop_requested() || run.has_ended_) throw Cancelled();
      if (!run.slot_) {
        run.slot_.emplace(run.services_.slots, run.user_, run.control_.get_token());
        run.services_.metrics.add_running_queries(1);
      }
      Batch batch = run.query_->next();
      if (!batch) {
        run.end(nullptr);
        return nullptr;
      }
      run.row_count_ += batch->length;
      return require_value(arrow::ImportRecordBatch(batch.get(), run.schema_));
    } catch (const Cancelled&) {
      run.control_.throw_cancellation();
    }
  } catch (...) {
    run.end(std::current_exception());
    throw;
  }
}

}  // namespace spile::server
