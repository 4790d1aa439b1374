#include "targets/dataset/dataset.hpp"

#include "common/text.hpp"
#include "platform/paths.hpp"
#include "targets/address.hpp"
#include "targets/dataset/dataset_transaction.hpp"
#include "targets/file/encoder.hpp"
#include "targets/lake/json_statistics.hpp"
#include "targets/lake/partition.hpp"

namespace spile {
namespace {

using namespace lake;

/// DataFile::entry is the checksum, a space and the statistics.
std::pair<std::string, std::string> split_entry(const std::string& entry) {
  const std::size_t space = entry.find(' ');
  return {entry.substr(0, space), entry.substr(space + 1)};
}

Partition parse_partition(const Manifest::Part& part, const RecordLayout& layout) {
  Partition partition;
  for (const auto& segment : split(part.file.path, '/')) {
    const auto equals = segment.find('=');
    if (equals == std::string::npos) continue;
    const std::string name = percent_decode(segment.substr(0, equals));
    const std::string value = segment.substr(equals + 1);
    const bool is_blank = std::ranges::contains(part.blank_columns, name);
    if (layout.find(name) < 0) continue;
    partition[name] = value == null_partition ? Scalar()
                                              : parse_scalar(layout.columns[layout.find(name)],
                                                             is_blank ? "" : percent_decode(value));
  }
  return partition;
}

Manifest::Part to_part(const DataFile& file) {
  auto [checksum, statistics] = split_entry(file.entry);
  Manifest::Part part{{file.path, file.bytes, std::move(checksum)}, file.rows, std::move(statistics)};
  for (const auto& [name, value] : file.partition) {
    if (value == Scalar("")) part.blank_columns.push_back(name);
  }
  return part;
}

class DatasetFormat final : public TableFormat {
 public:
  DatasetFormat(const TargetSettings& settings, const std::stop_token& stop)
      : TableFormat({.is_versioned = false}),
        location_(resolve_location(settings.address, stop)),
        replaces_all_(settings.mode == WriteMode::Replace && !settings.delete_where) {
    if (!location_.store->is_remote()) recover_local_directory(location_.path);
  }

  std::string name() const override { return location_.store->display_name(location_.path); }

  RowBounds decode_bounds(const DataFile& file, const RecordLayout& layout) const override {
    return parse_json_statistics(split_entry(file.entry).second, file.rows, layout);
  }

  std::pair<std::shared_ptr<InputFile>, bool> open_file(const DataFile& file) override {
    return {location_.store->open(location_.path + file.path), location_.store->is_remote()};
  }

  void check_writable() override {
    location_.store->is_remote() ? location_.store->check(location_.path)
                                 : check_local_directory(location_.path);
  }

  void begin() override {
    transaction_ = location_.store->is_remote() ? begin_remote_transaction(*location_.store, location_.path)
                                                : begin_local_transaction(location_.path, location_.stop);
    run_ = generate_random_id();
    part_count_ = 0;
  }

  std::pair<std::string, std::unique_ptr<Output>> create_file(const TableSchema& schema,
                                                              const Partition& partition) override {
    const std::string path = format_partition_path(schema, partition) + make_part_name(run_, part_count_++);
    auto output = transaction_->create(path);
    output->set_name(location_.store->display_name(location_.path + path));
    return {path, std::move(output)};
  }

  std::string encode_entry(const DataFile&, const WrittenFile& written, const RowBounds& bounds,
                           const TableSchema& schema) const override {
    return written.sha256 + " " +
           format_json_statistics(bounds, schema.layout, schema.layout.get_key_indices());
  }

  void remove_file(const std::string& path) override {
    if (location_.store->is_remote()) location_.store->remove(location_.path + path);
  }

  bool commit(const Commit& commit) override {
    // The run identifies the rows, which a compaction leaves as they are.
    Manifest manifest{.run = commit.operation == Commit::Operation::Compact ? read_content_version() : run_,
                      .partition_by = commit.schema.partition_columns,
                      .metadata = commit.schema.layout.metadata};
    for (const Column& column : commit.schema.layout.columns)
      manifest.columns.push_back(column.name + " " + column.format());
    const auto removed = commit.list_removed_paths();
    for (const auto snapshot = get_snapshot(); const DataFile& file : snapshot->files) {
      if (file.rows > 0 && !removed.contains(file.path)) manifest.parts.push_back(to_part(file));
    }
    for (const DataFile& file : commit.added) manifest.parts.push_back(to_part(file));
    if (manifest.parts.empty()) manifest.parts.push_back(write_empty_part(commit.schema.layout));
    if (commit.before_publish) commit.before_publish(manifest.run);
    transaction_->publish(manifest, [&] { commit.set_in_doubt(true); });
    return true;
  }

  void end() override { transaction_.reset(); }

  std::string read_content_version() override {
    return read_manifest(*location_.store, location_.path).value_or(Manifest{}).run;
  }

 private:
  /// Without any part, a reader could not tell the columns.
  Manifest::Part write_empty_part(const RecordLayout& layout) {
    const auto [path, output] = create_file({}, {});
    make_parquet_encoder(layout, *output)->finish();
    WrittenFile file = output->commit();
    file.path = path;
    return {file};
  }

  Snapshot load_snapshot() override {
    const auto manifest = read_manifest(*location_.store, location_.path, replaces_all_);
    if (!manifest) return {};
    Snapshot snapshot{.exists = true, .schema = {{.metadata = manifest->metadata}, manifest->partition_by}};
    for (const std::string& column : manifest->columns) {
      const std::size_t space = column.rfind(' ');
      snapshot.schema.layout.columns.push_back(
          parse_column_format(column.substr(0, space), column.substr(space + 1)));
    }
    for (const Manifest::Part& part : manifest->parts) {
      snapshot.files.push_back({part.file.path, part.file.bytes, part.rows,
                                parse_partition(part, snapshot.schema.layout),
                                part.file.sha256 + " " + part.statistics});
      // Spark rejects a directory with an empty value, and misreads escaped letters.
      const Partition& partition = snapshot.files.back().partition;
      if (partition.size() == manifest->partition_by.size() &&
          !part.file.path.starts_with(format_partition_path(snapshot.schema, partition)))
        snapshot.needs_rewrite = true;
    }
    return snapshot;
  }

  FileLocation location_;
  bool replaces_all_;
  std::unique_ptr<DatasetTransaction> transaction_;
  std::string run_;
  std::size_t part_count_ = 0;
};

}  // namespace

bool is_dataset(std::string_view address) {
  const auto url = platform::has_drive_letter(address) ? std::nullopt : parse_url(address);
  if (url && url->scheme != get_url_scheme(address)) return false;
  return url ? url->path.empty() || url->path.ends_with('/')
             : platform::normalize_separators(std::string(address)).ends_with('/');
}

std::unique_ptr<Target> open_dataset_target(const TargetSettings& settings, std::string_view /*table*/,
                                            const std::stop_token& stop) {
  if (settings.table) {
    throw UsageError({"--table is for a database, and --to names a dataset",
                      "write --to duckdb:FILE or sqlite:FILE, or leave it out"});
  }
  return open_table(std::make_unique<DatasetFormat>(settings, stop), settings, stop);
}

}  // namespace spile
