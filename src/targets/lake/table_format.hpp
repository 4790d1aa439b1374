#pragma once

// A table of Parquet files: a dataset, Delta Lake or Iceberg. A format stores only the list of files and the
// schema. All other logic is in this directory.

#include <map>
#include <set>

#include "targets/file/output.hpp"
#include "targets/file/parquet/field_id.hpp"
#include "targets/rows/scalar.hpp"
#include "targets/store/input_file.hpp"
#include "targets/target.hpp"

namespace spile::lake {

/// The column metadata that holds its name in the data files, if that is another.
inline constexpr std::string_view physical_name_key = "spile.physical_name";
/// The column metadata that holds its Parquet field ID.
using pages::field_id_key;
/// The prefix of the table properties that Spile maintains.
inline constexpr std::string_view property_prefix = "spile.";

std::string get_physical_name(const Column& column);

/// The values of partition columns, by name.
using Partition = std::map<std::string, Scalar>;

struct DataFile {
  std::string path;  ///< as the format spells it
  std::int64_t bytes = 0;
  std::int64_t rows = 0;
  Partition partition;
  std::string entry;  ///< all else that the format stores about it, in its own encoding
};

struct TableSchema {
  RecordLayout layout;  ///< its metadata are Spile's table properties
  std::vector<std::string> partition_columns;

  /// Whether files that were written for one suit the other.
  bool has_same_columns(const TableSchema& other) const;
  std::vector<int> get_partition_indices() const;
};

/// One version of a table.
struct Snapshot {
  bool exists = false;
  std::string table_id;
  TableSchema schema;
  std::vector<DataFile> files;
  std::string sync_state;
  bool is_sync_state_current = false;  ///< no rows have changed since the commit that stored it
  bool needs_rewrite = false;          ///< an earlier release wrote files that some readers reject

  std::int64_t count_rows() const;
};

struct Commit {
  /// Vacuum adds a version with the same files, whose metadata names no removed file.
  enum class Operation { Append, Replace, Merge, Compact, Vacuum };

  Operation operation = Operation::Append;
  TableSchema schema;
  std::vector<DataFile> added;
  std::vector<DataFile> removed;
  bool copies_rows = false;  ///< from a removed file to an added one
  std::optional<std::string> sync_state;
  /// For a format without versions, as LoadHooks::before_publish. It may be empty.
  BeforePublishHook before_publish;
  /// Called with true before a request that may publish the added files, and with false if it did not.
  std::function<void(bool)> set_in_doubt = [](bool) {};

  bool changes_rows() const { return operation != Operation::Compact && operation != Operation::Vacuum; }
  std::set<std::string> list_removed_paths() const;
};

/// Members throw TargetError, also for a feature of the table that Spile does not support.
class TableFormat {
 public:
  struct Traits {
    /// It keeps old versions and detects concurrent commits. Otherwise begin() takes a lock, readers may list
    /// the files, and all files must have the same columns.
    bool is_versioned = true;
    bool files_hold_partition_columns = false;
    bool has_time_type = true;
  };

  explicit TableFormat(Traits format_traits) : traits(format_traits) {}
  virtual ~TableFormat() = default;

  /// Holds no secret.
  virtual std::string name() const = 0;
  virtual std::string get_identity() const { return name(); }

  /// With versions, it is the same snapshot until reload(), so that a run decides on one state of the table.
  std::shared_ptr<const Snapshot> get_snapshot() {
    if (!snapshot_ || !traits.is_versioned) snapshot_ = std::make_shared<Snapshot>(load_snapshot());
    return snapshot_;
  }
  void reload() { snapshot_.reset(); }

  /// The nearest type that the format has for `column`.
  virtual Column to_stored_type(Column column) const { return column; }
  /// The statistics of a file for the columns of `layout`.
  virtual RowBounds decode_bounds(const DataFile& file, const RecordLayout& layout) const = 0;
  /// Null if the file is missing. The second member tells whether it is remote.
  virtual std::pair<std::shared_ptr<InputFile>, bool> open_file(const DataFile& file) = 0;

  /// Throws if a load would fail, as far as that shows without a change.
  virtual void check_writable() = 0;
  /// A write consists of begin(), assign_column_ids(), new files, attempts to commit, and end().
  virtual void begin() = 0;
  /// Completes the metadata of new columns, and may throw UsageError.
  virtual void assign_column_ids(TableSchema& /*schema*/) {}
  /// Returns the path of a new data file, and its output.
  virtual std::pair<std::string, std::unique_ptr<Output>> create_file(const TableSchema& schema,
                                                                      const Partition& partition) = 0;
  /// Returns DataFile::entry for a new file. `bounds` are those of the columns of `schema`.
  virtual std::string encode_entry(const DataFile& file, const WrittenFile& written, const RowBounds& bounds,
                                   const TableSchema& schema) const = 0;
  /// Deletes a file that was never committed, if it can. Does not throw.
  virtual void remove_file(const std::string& path) = 0;
  /// Makes `commit` the successor of get_snapshot(). Returns false if another writer has committed first.
  virtual bool commit(const Commit& commit) = 0;
  /// Does not throw.
  virtual void end() {}

  /// For a format without versions, as Target::content_version().
  virtual std::string read_content_version() { return ""; }
  /// For a format with versions. `add_version` makes a commit with Operation::Vacuum.
  virtual VacuumReport vacuum(const VacuumSettings& /*settings*/,
                              const std::function<void()>& /*add_version*/) {
    return {};
  }

  const Traits traits;

 private:
  virtual Snapshot load_snapshot() = 0;

  std::shared_ptr<const Snapshot> snapshot_;
};

/// Makes a target of a format. Throws UsageError for settings that do not apply.
std::unique_ptr<Target> open_table(std::unique_ptr<TableFormat> format, const TargetSettings& settings,
                                   const std::stop_token& stop);

/// A type of a format, and its Column::format().
struct TypeName {
  std::string_view name;
  std::string_view format;
};

/// Both also know `decimal(P,S)`. The first throws TargetError, naming `table`, for another type.
Column parse_type_name(std::span<const TypeName> names, const std::string& type, const std::string& column,
                       const std::string& table);
std::string format_type_name(std::span<const TypeName> names, const Column& column);

/// The signed type with microseconds that holds the values of `column`, as Delta Lake and Iceberg need.
Column to_signed_microseconds(Column column);

/// Since 1970.
std::int64_t get_current_milliseconds();

/// Throws TargetError for a `feature` of a table, such as "deletion vectors".
[[noreturn]] void throw_unsupported(const std::string& table, const std::string& feature,
                                    std::string remedy = "");

}  // namespace spile::lake
