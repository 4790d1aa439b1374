#include "targets/delta/delta.hpp"

#include <fmt/format.h>

#include "common/log.hpp"
#include "common/text.hpp"
#include "spile/version.hpp"
#include "targets/address.hpp"
#include "targets/delta/schema.hpp"
#include "targets/delta/vacuum.hpp"
#include "targets/lake/file_reader.hpp"
#include "targets/lake/json_statistics.hpp"
#include "targets/lake/partition.hpp"

namespace spile::delta {
namespace {

using namespace lake;

constexpr std::string_view prefix = "delta:";

std::string encode_path(std::string_view path) {
  return replace_all(replace_all(percent_encode(path), "%2F", "/"), "%3D", "=");
}

std::string get_statistics(const Json& file) {
  return file.contains("stats") && file["stats"].is_string() ? file["stats"].get<std::string>() : "";
}

std::optional<std::int64_t> find_row_count(const std::string& statistics) {
  // Writers put it first, which saves parsing the statistics of every file.
  constexpr std::string_view start = R"({"numRecords":)";
  if (statistics.starts_with(start))
    return parse_integer(
        trim(statistics.substr(start.size(), statistics.find_first_of(",}") - start.size())));
  const Json parsed = Json::parse(statistics, nullptr, false);
  return parsed.contains("numRecords") ? std::optional(parsed["numRecords"].get<std::int64_t>())
                                       : std::nullopt;
}

Partition parse_partition(const Json& file, const TableSchema& schema) {
  Partition partition;
  for (const int index : schema.get_partition_indices()) {
    const Column& column = schema.layout.columns[index];
    const Json value = file.at("partitionValues").value(get_physical_name(column), Json());
    const std::string text = value.is_string() ? value.get<std::string>() : "";
    partition[column.name] =
        text.empty() ? Scalar() : parse_scalar(column, text == blank_partition ? "" : text);
  }
  return partition;
}

Json format_partition(const Partition& partition, const TableSchema& schema) {
  Json values = Json::object();
  for (const int index : schema.get_partition_indices()) {
    const Column& column = schema.layout.columns[index];
    const Scalar& value = partition.at(column.name);
    std::string text = format_scalar(column, value);
    if (text == blank_partition) {
      throw DataError({.problem = "the partition column " + column.name +
                                  " has a single space, which stands for empty text",
                       .remedy = "name another in --partition-by"});
    }
    if (column.type == ColumnType::Timestamp && column.zone.empty()) text = replace_all(text, "T", " ");
    values[get_physical_name(column)] =
        is_null(value) ? Json() : Json(text.empty() ? std::string(blank_partition) : text);
  }
  return values;
}

Json make_commit_info(const Commit& commit, const LogState& state) {
  constexpr const char* operations[] = {"WRITE", "WRITE", "MERGE", "OPTIMIZE", "VACUUM END"};
  Json parameters = Json::object();
  if (commit.operation == Commit::Operation::Append) parameters["mode"] = "Append";
  if (commit.operation == Commit::Operation::Replace) parameters["mode"] = "Overwrite";
  Json info{{"timestamp", get_current_milliseconds()},
            {"operation", operations[std::to_underlying(commit.operation)]},
            {"operationParameters", parameters},
            {"engineInfo", fmt::format("Spile/{}", version())},
            {"txnId", generate_random_id()}};  // by which a retried request recognizes its own commit
  if (state.version >= 0) info["readVersion"] = state.version;
  if (commit.sync_state) {
    info[sync_state_key] = *commit.sync_state;
  } else if (commit.operation == Commit::Operation::Vacuum && !state.sync_state.empty()) {
    // The commit that holds it may be deleted, and the state of an append stays valid when rows change.
    info.update({{sync_state_key, state.sync_state}, {stale_state_key, true}});
  }
  return info;
}

class DeltaFormat final : public TableFormat {
 public:
  DeltaFormat(const std::string& address, const std::stop_token& stop)
      : TableFormat({.has_time_type = false}),
        location_(resolve_location(address, stop)),
        directory_(location_.path.substr(0, location_.path.find_last_not_of('/') + 1)),
        log_(*location_.store, directory_) {}

  std::string name() const override {
    return std::string(prefix) + location_.store->display_name(directory_);
  }
  std::string get_identity() const override {
    if (location_.store->is_remote()) return name();
    return std::string(prefix) +
           std::filesystem::weakly_canonical(std::filesystem::absolute(directory_)).string();
  }

  Column to_stored_type(Column column) const override {
    // A timestamp without a zone would need a feature that older readers lack.
    if (column.type == ColumnType::Timestamp) column.zone = "UTC";
    return to_signed_microseconds(std::move(column));
  }

  RowBounds decode_bounds(const DataFile& file, const RecordLayout& layout) const override {
    return parse_json_statistics(get_statistics(Json::parse(file.entry)), file.rows, layout);
  }

  std::pair<std::shared_ptr<InputFile>, bool> open_file(const DataFile& file) override {
    return {location_.store->open(directory_ + "/" + file.path, file.bytes), location_.store->is_remote()};
  }

  void check_writable() override {
    begin();
    location_.store->check(directory_ + "/" + std::string(file_prefix));
  }

  void begin() override {
    get_snapshot();
    require_writable(log_.state(), name());
    run_ = generate_random_id();
  }

  void assign_column_ids(TableSchema& schema) override { delta::assign_column_ids(log_.state(), schema); }

  std::pair<std::string, std::unique_ptr<Output>> create_file(const TableSchema& schema,
                                                              const Partition& partition) override {
    const std::string path =
        fmt::format("{}{}{:05}-spile-{}.parquet", format_partition_path(schema, partition, true), file_prefix,
                    file_count_++, run_);
    return {path, location_.store->create(directory_ + "/" + path)};
  }

  std::string encode_entry(const DataFile& file, const WrittenFile&, const RowBounds& bounds,
                           const TableSchema& schema) const override {
    return Json{{"path", encode_path(file.path)},
                {"partitionValues", format_partition(file.partition, schema)},
                {"size", file.bytes},
                {"modificationTime", get_current_milliseconds()},
                {"stats", format_json_statistics(bounds, schema.layout, list_indexed_columns(schema.layout))}}
        .dump();
  }

  void remove_file(const std::string& path) override { location_.store->remove(directory_ + "/" + path); }

  bool commit(const Commit& commit) override {
    const LogState& state = log_.state();
    const bool changes_data = commit.changes_rows();
    require_writable(state, name());
    if (changes_data && !commit.removed.empty()) require_removal_allowed(commit);
    const std::int64_t version = state.version + 1;
    const std::int64_t now = get_current_milliseconds();
    std::vector<Json> actions;
    const auto add_action = [&](const char* kind, Json content) {
      actions.push_back(Json::object({{kind, std::move(content)}}));
    };
    const Json info = make_commit_info(commit, state);
    add_action("commitInfo", info);
    if (version == 0) add_action("protocol", {{"minReaderVersion", 1}, {"minWriterVersion", 2}});
    if (Json metadata = make_metadata(state, commit.schema); metadata != state.metadata)
      add_action("metaData", std::move(metadata));
    if (info.contains(sync_state_key))
      add_action("txn", {{"appId", application_id}, {"version", version}, {"lastUpdated", now}});
    for (const DataFile& file : commit.removed) {
      const Json added = Json::parse(file.entry);
      add_action("remove", {{"path", added["path"]},
                            {"deletionTimestamp", now},
                            {"dataChange", changes_data},
                            {"extendedFileMetadata", true},
                            {"partitionValues", added["partitionValues"]},
                            {"size", file.bytes}});
    }
    for (const DataFile& file : commit.added) {
      add_action("add", Json::parse(file.entry));
      actions.back()["add"]["dataChange"] = changes_data;
    }
    if (!log_.append(actions, [&] { commit.set_in_doubt(true); })) return false;
    try {
      // A vacuum writes its own, with fewer tombstones.
      if (commit.operation != Commit::Operation::Vacuum) log_.write_checkpoint_if_due(version);
    } catch (const std::exception& error) {
      log_event("checkpoint_failed",
                {{"target", name()}, {"error", error.what()}});  // the next commit tries again
    }
    return true;
  }

  VacuumReport vacuum(const VacuumSettings& settings, const std::function<void()>& add_version) override {
    require_writable(log_.state(), name());
    return vacuum_table(*location_.store, directory_, log_, settings, add_version);
  }

 private:
  void require_removal_allowed(const Commit& commit) const {
    if (lower(log_.state().get_property("delta.appendOnly")) == "true")
      throw TargetError({name() + " has delta.appendOnly set", "use --mode append, or unset that property"});
    // Without change files, the feed would show each copied row as deleted and inserted.
    if (lower(log_.state().get_property("delta.enableChangeDataFeed")) == "true" && commit.copies_rows)
      throw_unsupported(name(), "the feature changeDataFeed",
                        "use --mode append or replace, or unset delta.enableChangeDataFeed");
  }

  Snapshot load_snapshot() override try {
    log_.update();
    const LogState& state = log_.state();
    if (state.version < 0) return {};
    require_readable(state, name());
    Snapshot snapshot{.exists = true,
                      .table_id = state.metadata.at("id"),
                      .schema = parse_schema(state, name()),
                      .sync_state = state.sync_state,
                      .is_sync_state_current = state.is_sync_state_current};
    for (const auto& [path, entry] : state.files) {
      if (path.starts_with('/') || path.contains(":/"))
        throw_unsupported(name(), "files by absolute paths, as a shallow clone does");
      DataFile& file = snapshot.files.emplace_back(path, entry.at("size"), 0,
                                                   parse_partition(entry, snapshot.schema), entry.dump());
      const auto row_count = find_row_count(get_statistics(entry));
      file.rows =
          row_count ? *row_count : DataFileReader(*this, file, {}, {}).get_parquet().get_footer().row_count;
    }
    return snapshot;
  } catch (const Json::exception& error) {
    throw TargetError({.problem = fmt::format("the log of {} is malformed: {}", name(), error.what())});
  }

  FileLocation location_;
  std::string directory_;
  Log log_;
  std::string run_;
  std::size_t file_count_ = 0;
};

}  // namespace
}  // namespace spile::delta

namespace spile {

bool is_delta_table(std::string_view address) { return get_url_scheme(address) == "delta"; }

std::unique_ptr<Target> open_delta_target(const TargetSettings& settings, std::string_view /*table*/,
                                          const std::stop_token& stop) {
  const std::string location = settings.address.substr(delta::prefix.size());
  if (location.find_first_not_of('/') == std::string::npos || location.starts_with("//") || location == "-")
    throw UsageError(
        {"--to names no directory after delta:", "write delta:DIRECTORY or delta:s3://BUCKET/PATH"});
  if (settings.table)
    throw UsageError(
        {"--table does not apply to Delta Lake", "name the table's own directory, as delta:lake/vbap"});
  return lake::open_table(std::make_unique<delta::DeltaFormat>(location, stop), settings, stop);
}

}  // namespace spile
