#include "targets/iceberg/iceberg.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "targets/address.hpp"
#include "targets/iceberg/metadata.hpp"
#include "targets/iceberg/vacuum.hpp"

namespace spile::iceberg {
namespace {

using namespace lake;

class IcebergFormat final : public TableFormat {
 public:
  IcebergFormat(std::string_view url, std::string_view table, const std::stop_token& stop)
      : TableFormat({.files_hold_partition_columns = true}),
        catalog_(url, table, stop),
        manifests_(catalog_) {}

  std::string name() const override { return catalog_.name(); }

  Column to_stored_type(Column column) const override {
    column = to_signed_microseconds(std::move(column));
    if (column.type == ColumnType::Integer) column.bytes = std::max(column.bytes, 4);
    return column;
  }

  RowBounds decode_bounds(const DataFile& file, const RecordLayout& layout) const override {
    return decode_data_file_bounds(file, layout);
  }

  std::pair<std::shared_ptr<InputFile>, bool> open_file(const DataFile& file) override {
    if (!is_parquet_file(file)) throw_unsupported(name(), "data files in Avro or ORC");
    const FileLocation location = catalog_.resolve(file.path);
    return {location.store->open(location.path, file.bytes), location.store->is_remote()};
  }

  void check_writable() override {
    if (!get_snapshot()->exists) return;
    const FileLocation location = catalog_.resolve(get_location(metadata_) + "/data/spile.parquet");
    location.store->check(location.path);
  }

  void begin() override { run_ = generate_random_id(); }

  void assign_column_ids(TableSchema& schema) override {
    translate_errors([&] {
      assign_field_ids(metadata_, schema);
      if (metadata_.is_null()) create_table(schema);
    });
  }

  std::pair<std::string, std::unique_ptr<Output>> create_file(const TableSchema&, const Partition&) override {
    const std::string path = fmt::format("{}/data/spile-{}-{}-{:05}.parquet", get_location(metadata_),
                                         get_file_tag(metadata_), run_, file_count_++);
    const FileLocation& location = new_files_[path] = catalog_.resolve(path);
    return {path, location.store->create(location.path)};
  }

  std::string encode_entry(const DataFile& file, const WrittenFile&, const RowBounds& bounds,
                           const TableSchema& schema) const override {
    return encode_data_file(file, bounds, schema.layout);
  }

  void remove_file(const std::string& path) override {
    new_files_[path].store->remove(new_files_[path].path);
  }

  bool commit(const Commit& commit) override {
    bool is_committed = false;
    translate_errors([&] { is_committed = try_commit(commit); });
    return is_committed;
  }

  void end() override {
    if (std::exchange(is_provisional_, false)) catalog_.drop_table();
    if (std::exchange(is_staged_, false)) reload();
    new_files_.clear();
  }

  VacuumReport vacuum(const VacuumSettings& settings, const std::function<void()>& add_version) override {
    VacuumReport report;
    translate_errors([&] { report = vacuum_table(catalog_, metadata_, settings, add_version); });
    return report;
  }

 private:
  void translate_errors(const std::function<void()>& call) const try {
    call();
  } catch (const Json::exception& error) {
    throw TargetError({.problem = fmt::format("the metadata of {} is malformed: {}", name(), error.what())});
  }

  void create_table(TableSchema& schema) {
    Json properties{{"format-version", "2"}};
    if (!schema.layout.description.empty()) properties["comment"] = schema.layout.description;
    // If the run is killed, a table that could not be staged must still be known as Spile's.
    for (const auto& [key, value] : schema.layout.metadata) {
      if (key.starts_with(property_prefix)) properties[key] = value;
    }
    std::tie(metadata_, is_staged_) =
        catalog_.create_table({{"schema", make_schema(metadata_, schema)},
                               {"partition-spec", make_partition_spec(metadata_, schema)},
                               {"properties", properties}});
    is_provisional_ = !is_staged_;
    // The catalog assigns the IDs.
    const RecordLayout created = parse_schema(metadata_, name()).layout;
    for (Column& column : schema.layout.columns) {
      const int index = created.find(column.name);
      if (index < 0)
        throw TargetError(
            {.problem = "the catalog has created " + name() + " without the column " + column.name});
      column.name = created.columns[index].name;
      set_metadata(column.metadata, field_id_key, std::to_string(get_field_id(created.columns[index])));
    }
  }

  bool try_commit(const Commit& commit) {
    const Json schema = make_schema(metadata_, commit.schema);
    const Json spec = make_partition_spec(metadata_, commit.schema);
    TableUpdate update(metadata_, is_staged_);
    update.set_schema(schema, spec);
    const bool adds_snapshot =
        !commit.added.empty() || !commit.removed.empty() || commit.operation == Commit::Operation::Vacuum;
    if (adds_snapshot) update.add_snapshot(manifests_.write_snapshot(metadata_, commit, schema, spec));
    update.set_properties(commit);
    const bool was_provisional = std::exchange(is_provisional_, false);
    if (update.updates.empty()) return true;
    commit.set_in_doubt(true);
    const HttpResponse response = catalog_.update_table(update.requirements, update.updates);
    if (response.ok()) return true;
    // An earlier attempt may have been applied, and only its response lost.
    if (response.send_count > 1 || response.is_retryable()) {
      const Json latest = catalog_.load_table();
      if (!latest.is_null() &&
          (adds_snapshot
               ? !find_by_id(latest.value("snapshots", Json()), "snapshot-id", update.snapshot_id).is_null()
               : is_staged_ && latest.at("table-uuid") == metadata_.at("table-uuid")))
        return true;
      if (response.is_retryable()) catalog_.throw_failure("tell whether the rows are committed to", response);
    }
    commit.set_in_doubt(false);
    is_provisional_ = was_provisional;
    if (adds_snapshot) manifests_.remove_written_files();
    if (response.status != 409) catalog_.throw_failure("commit to", response);
    return false;
  }

  Snapshot load_snapshot() override {
    Snapshot snapshot;
    translate_errors([&] {
      Json metadata = catalog_.load_table();
      if (metadata.is_null() && is_staged_) return;
      metadata_ = std::move(metadata);
      is_staged_ = false;
      if (metadata_.is_null()) return;
      snapshot = {
          .exists = true, .table_id = metadata_.at("table-uuid"), .schema = parse_schema(metadata_, name())};
      snapshot.files = manifests_.load_files(metadata_, snapshot.schema.layout);
      read_sync_state(metadata_, snapshot);
    });
    return snapshot;
  }

  Catalog catalog_;
  ManifestStore manifests_;
  Json metadata_;                ///< of the snapshot, or of the table that this write creates
  bool is_staged_ = false;       ///< the table exists only after the commit
  bool is_provisional_ = false;  ///< the table had to be created before it, and is dropped without one
  std::string run_;
  std::size_t file_count_ = 0;
  std::map<std::string, FileLocation> new_files_;
};

}  // namespace
}  // namespace spile::iceberg

namespace spile {

bool is_iceberg_table(std::string_view address) { return get_url_scheme(address) == "iceberg"; }

std::unique_ptr<Target> open_iceberg_target(const TargetSettings& settings, std::string_view table,
                                            const std::stop_token& stop) {
  const std::string url = settings.address.substr(settings.address.find(':') + 1);
  return lake::open_table(
      std::make_unique<iceberg::IcebergFormat>(url, settings.table.value_or(lower(table)), stop), settings,
      stop);
}

}  // namespace spile
