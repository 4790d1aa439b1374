#include "targets/lake/file_reader.hpp"

#include <numeric>

namespace spile::lake {
namespace {

using ColumnOrigin = DataFileReader::ColumnOrigin;

ParquetReader open_parquet(TableFormat& format, const DataFile& file) {
  auto [content, is_remote] = format.open_file(file);
  if (!content) {
    throw TargetError({.problem = "the data file " + file.path + " of " + format.name() + " is missing",
                       .remedy = "rewrite the target with --mode replace"});
  }
  return {std::move(content), "read " + file.path + " of " + format.name(), is_remote};
}

/// A field ID decides where the table and the file have them, since a column may have been renamed.
int find_file_column(const RecordLayout& file, const Column& column) {
  const auto get_id = [](const Column& candidate) { return find_metadata(candidate.metadata, field_id_key); };
  const std::string id = get_id(column);
  if (id.empty() || get_id(file.columns.at(0)).empty()) return file.find(get_physical_name(column));
  const auto found = std::ranges::find(file.columns, id, get_id);
  return found == file.columns.end() ? -1 : static_cast<int>(found - file.columns.begin());
}

bool has_same_scalars(const Column& left, const Column& right) {
  return std::tie(left.type, left.scale, left.nanos, left.is_time_text) ==
         std::tie(right.type, right.scale, right.nanos, right.is_time_text);
}

/// Adds the constant columns to those that are read from the file.
class AssembledSource final : public RowSource {
 public:
  /// `stored` is null if all columns are constant.
  AssembledSource(std::unique_ptr<RowSource> stored, std::vector<ColumnOrigin> origins,
                  std::int64_t row_count)
      : stored_(std::move(stored)), origins_(std::move(origins)), remaining_count_(row_count) {
    for (const ColumnOrigin& origin : origins_) {
      layout_.columns.push_back(origin.column);
      const std::int64_t count = origin.file_index < 0 ? std::min(row_count, ParquetReader::batch_rows) : 0;
      constants_.push_back(make_constant_array(origin.column, origin.constant, count));
    }
  }

  const RecordLayout& layout() const override { return layout_; }

  std::optional<RecordBatch> next() override {
    auto stored =
        stored_ ? stored_->next() : RecordBatch{std::min(remaining_count_, ParquetReader::batch_rows)};
    if (!stored || (!stored_ && stored->count == 0)) return std::nullopt;
    remaining_count_ -= stored->count;
    RecordBatch rows{stored->count};
    auto next_stored = stored->columns.begin();
    for (std::size_t i = 0; i < origins_.size(); ++i)
      rows.columns.push_back(origins_[i].file_index >= 0 ? std::move(*next_stored++) : constants_[i]);
    return rows;
  }

 private:
  std::unique_ptr<RowSource> stored_;
  std::vector<ColumnOrigin> origins_;
  std::int64_t remaining_count_;
  std::vector<ColumnArray> constants_;
  RecordLayout layout_;
};

class FilesSource final : public RowSource {
 public:
  FilesSource(TableFormat& format, std::shared_ptr<const Snapshot> snapshot, std::span<const DataFile> files,
              RecordLayout layout, std::shared_ptr<KeyFilter> filter)
      : format_(format),
        snapshot_(std::move(snapshot)),
        files_(files),
        layout_(std::move(layout)),
        filter_(std::move(filter)) {}

  const RecordLayout& layout() const override { return layout_; }

  std::optional<RecordBatch> next() override {
    while (true) {
      if (auto rows = group_ ? group_->next() : std::nullopt) return rows;
      group_.reset();
      if (reader_ && next_group_ < reader_->count_row_groups()) {
        group_ = read_row_group(next_group_++);
        continue;
      }
      if (files_.empty()) return std::nullopt;
      reader_.reset();
      if (!filter_ || filter_->may_match(get_file_bounds(format_, files_.front(), layout_)))
        reader_.emplace(format_, files_.front(), snapshot_->schema, layout_);
      files_ = files_.subspan(1);
      next_group_ = 0;
    }
  }

 private:
  /// Null if the filter contains none of its rows.
  std::unique_ptr<RowSource> read_row_group(int group) const {
    if (!filter_) return reader_->read_all_columns(group);
    if (!filter_->may_match(reader_->get_bounds(group))) return nullptr;
    std::vector<std::int64_t> rows;
    std::int64_t index = 0;
    for (const auto source = reader_->read(group, filter_->columns()); auto keys = source->next();) {
      const RecordBatch batch = scatter_columns(std::move(*keys), filter_->columns(), layout_.columns.size());
      for (std::int64_t row = 0; row < batch.count; ++row, ++index) {
        if (filter_->contains(batch, row)) rows.push_back(index);
      }
    }
    return rows.empty() ? nullptr : reader_->read_all_columns(group, std::move(rows));
  }

  TableFormat& format_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::span<const DataFile> files_;
  RecordLayout layout_;
  std::shared_ptr<KeyFilter> filter_;
  std::optional<DataFileReader> reader_;
  int next_group_ = 0;
  std::unique_ptr<RowSource> group_;
};

}  // namespace

DataFileReader::DataFileReader(TableFormat& format, const DataFile& file, const TableSchema& schema,
                               RecordLayout layout)
    : parquet_(open_parquet(format, file)), layout_(std::move(layout)) {
  const auto matches = match_columns(get_column_names(layout_), schema.layout);
  for (std::size_t i = 0; i < matches.size(); ++i) {
    ColumnOrigin& origin = origins_.emplace_back(-1, layout_.columns[i]);
    if (matches[i] < 0) continue;
    const Column& stored = schema.layout.columns[matches[i]];
    if (const auto value = file.partition.find(stored.name); value != file.partition.end()) {
      origin = {.column = stored, .constant = value->second};
      origin.column.sap_type = layout_.columns[i].sap_type;
    } else if (const int index = find_file_column(parquet_.layout(), stored); index >= 0) {
      origin = {.file_index = index, .column = parquet_.layout().columns[index]};
    }
    origin.column.name = stored.name;
  }
}

RowBounds DataFileReader::get_bounds(int row_group) const {
  const RowBounds stored = parquet_.get_bounds(row_group);
  RowBounds bounds{stored.row_count, std::vector<ColumnBounds>(origins_.size())};
  for (std::size_t i = 0; i < origins_.size(); ++i) {
    const ColumnOrigin& origin = origins_[i];
    if (!has_same_scalars(origin.column, layout_.columns[i])) continue;
    if (origin.file_index < 0) {
      bounds.set_constant(i, origin.constant);
    } else {
      bounds.columns[i] = stored.columns[origin.file_index];
    }
  }
  return bounds;
}

std::unique_ptr<RowSource> DataFileReader::read(int row_group, const std::vector<int>& columns,
                                                const RowIndices& rows) const {
  const RowBounds bounds = parquet_.get_bounds(row_group);
  std::vector<ColumnOrigin> origins;
  std::vector<int> file_indices;
  for (const int index : columns) {
    ColumnOrigin& origin = origins.emplace_back(origins_[index]);
    if (origin.file_index < 0) continue;
    // Leading key columns often have one value. The bounds of floats ignore NaN and the sign of zero.
    const auto& [min, max, null_count] = bounds.columns[origin.file_index];
    if (null_count == 0 && !is_null(min) && min == max && origin.column.type != ColumnType::Real) {
      std::tie(origin.file_index, origin.constant) = std::pair(-1, min);
    } else {
      file_indices.push_back(origin.file_index);
    }
  }
  auto stored = file_indices.empty() ? nullptr
                : rows               ? parquet_.read(row_group, file_indices, *rows)
                                     : parquet_.read(row_group, file_indices);
  const std::int64_t row_count = rows ? std::ssize(*rows) : bounds.row_count;
  return read_as(std::make_unique<AssembledSource>(std::move(stored), std::move(origins), row_count),
                 layout_.select(columns));
}

std::unique_ptr<RowSource> DataFileReader::read_all_columns(int row_group, const RowIndices& rows) const {
  std::vector<int> columns(origins_.size());
  std::ranges::iota(columns, 0);
  return read(row_group, columns, rows);
}

RowBounds get_file_bounds(const TableFormat& format, const DataFile& file, const RecordLayout& layout) {
  RowBounds bounds = format.decode_bounds(file, layout);
  for (const auto& [name, value] : file.partition) {
    if (const int index = layout.find(name); index >= 0) bounds.set_constant(index, value);
  }
  return bounds;
}

std::unique_ptr<RowSource> read_files(TableFormat& format, std::shared_ptr<const Snapshot> snapshot,
                                      std::span<const DataFile> files, RecordLayout layout,
                                      std::shared_ptr<KeyFilter> filter) {
  return std::make_unique<FilesSource>(format, std::move(snapshot), files, std::move(layout),
                                       std::move(filter));
}

}  // namespace spile::lake
