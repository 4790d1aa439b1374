#pragma once

#include <functional>
#include <optional>

#include "config/copy_request.hpp"
#include "transform/origin.hpp"

/// The interface between the pipeline and the module that links DuckDB.
namespace spile::sql {

class PublishedViews;

/// The result set of a query in a database.
struct DatabaseRows {
  std::function<Schema()> schema;
  std::function<Batch()> next;  ///< returns an empty Batch after the last one
};

/// What an engine needs from its caller. The functions are called from any thread.
struct Host {
  QuerySettings settings;
  std::optional<AmountMode> amounts;  ///< if the target or the user has chosen it
  bool is_snapshot = false;
  std::string spill_directory;
  std::string target_file;           ///< if the result goes to a database in a file
  std::vector<std::string> systems;  ///< the catalog names
  bool has_main_system = false;      ///< a connection is configured for the catalog `sap`
  std::function<std::shared_ptr<Catalog>(const std::string& name)> connect;
  std::function<DatabaseRows(const std::string& address, const std::string& sql)> query_database;
  std::shared_ptr<Rejects> rejects;
  /// If set, a script is one query that can read nothing else, and the first of `systems` is its default.
  std::shared_ptr<PublishedViews> views;
};

/// Runs one script. After start(), explain(), scans(), warnings() and cancel() are thread-safe. All throw
/// Error.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Runs all statements before the query. Nothing if there is no query. The schema borrows from the engine.
  /// With `defers_query`, a query without parameters starts with the first next().
  virtual std::optional<Schema> start(const std::string& script, bool defers_query) = 0;
  /// Instead of start(), with Host::views. `parameters` has one row, or is empty if their values are not yet
  /// known; such a query cannot be read. It starts with the first next().
  virtual Schema start_published(const std::string& query, Schema parameter_schema, Batch parameters) = 0;
  /// The types of the parameters of that query whose values are not yet known.
  virtual Schema get_parameter_schema() = 0;
  /// Returns an empty Batch after the last rows.
  virtual Batch next() = 0;
  /// For the columns of start(). It may be empty.
  virtual std::vector<transform::ColumnOrigin> list_origins() = 0;
  /// The fields that the statements of start() read.
  virtual std::vector<transform::FieldMask> list_read_fields() = 0;
  /// Ends the scans, which completes their figures.
  virtual void finish() = 0;

  /// Instead of start(): plans the script, but reads only probes and changes no file.
  virtual void plan(const std::string& script) = 0;

  /// The plan as text, with statistics if it has run.
  virtual std::string explain() = 0;
  virtual std::vector<ScanFigures> scans() = 0;
  virtual std::vector<std::string> warnings() = 0;
  virtual void cancel() = 0;
};

/// Loads DuckDB, which no other command should wait for.
std::unique_ptr<Engine> open_engine(Host host);

}  // namespace spile::sql

/// The module's only entry point.
extern "C" [[gnu::visibility("default")]] spile::sql::Engine* spile_open_sql_engine(spile::sql::Host* host);
