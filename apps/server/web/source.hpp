#pragma once

#include "server/web/services.hpp"
#include "spile/display.hpp"

namespace spile::server {

/// The prefix of a published system's id. No value of `sap` starts with it.
inline constexpr char published_prefix = '@';

/// A planned read of a table or a query. Use it from one thread at a time.
class ResultRows {
 public:
  struct Outcome {
    std::vector<std::string> notes;
    QueryProfile profile;  ///< empty for a table
  };

  virtual ~ResultRows() = default;
  virtual Schema get_schema() = 0;
  virtual Batch next() = 0;
  /// Ends the read, also before its last row.
  virtual Outcome finish() = 0;
  /// The options of a file with these rows.
  virtual Options get_file_options() const { return {}; }
};

/// The system of one request, within the rights of its user. It refers to the request; its rows do not.
class Source {
 public:
  virtual ~Source() = default;

  /// If `field` is not empty, only the tables that have such a field.
  virtual SystemRegistry::TableList list_tables(const std::string& field) = 0;
  virtual Table describe_table(const std::string& name) = 0;

  /// The request's `query`, or its table with its settings. `limit` applies to a table. `formats_amounts` is
  /// that of start_read().
  virtual std::unique_ptr<ResultRows> open_rows(std::optional<std::int64_t> limit, bool formats_amounts) = 0;
  /// Counts the rows of the table that meet its condition, up to `limit`.
  virtual std::int64_t count_rows(std::optional<std::int64_t> limit) = 0;
  /// What reading those rows would do, and how else to read them.
  virtual Json describe_plan() = 0;
};

/// `stop` cancels its calls and its rows. Throws HttpError if the user may not use the system.
std::unique_ptr<Source> open_source(const ApiRequest& request, const std::stop_token& stop);

/// For a system that is not a published one.
std::unique_ptr<Source> open_connected_source(const ApiRequest& request, const std::stop_token& stop);

}  // namespace spile::server
