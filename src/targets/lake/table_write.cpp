#include "targets/lake/table_write.hpp"

#include "common/stop.hpp"
#include "targets/file/parquet/file_writer.hpp"
#include "targets/file/parquet/statistics.hpp"

namespace spile::lake {

TableWrite::TableWrite(TableFormat& format, std::stop_token stop) : format_(format), stop_(std::move(stop)) {
  format_.begin();
}

TableWrite::~TableWrite() {
  for (const auto& [path, file] : uncommitted_) {
    if (!is_in_doubt_) format_.remove_file(path);
  }
  format_.end();
}

void TableWrite::set_schema(TableSchema schema, Compression codec) {
  schema_ = std::move(schema);
  codec_ = codec;
  format_.assign_column_ids(schema_);
  for (int i = 0; i < std::ssize(schema_.layout.columns); ++i) {
    if (format_.traits.files_hold_partition_columns ||
        !std::ranges::contains(schema_.partition_columns, schema_.layout.columns[i].name))
      file_columns_.push_back(i);
  }
  file_layout_ = schema_.layout.select(file_columns_);
  for (Column& column : file_layout_.columns) column.name = get_physical_name(column);
}

TableWrite::OpenFile TableWrite::create_file(Partition partition) {
  throw_if_stopped(stop_);
  auto [path, output] = format_.create_file(schema_, partition);
  return {std::move(path), std::move(output), std::move(partition)};
}

DataFile TableWrite::close_file(OpenFile& file, const ParquetFileWriter& writer) {
  // It is listed first, since a store may keep a file whose upload seems to have failed.
  WrittenFile& written = uncommitted_[file.path];
  written = file.output->commit();
  RowBounds stored{.columns = std::vector<ColumnBounds>(file_columns_.size(), {.null_count = 0})};
  for (const pages::RowGroup& group : writer.get_footer().row_groups)
    stored.add(pages::read_row_group_bounds(writer.get_footer(), group, writer.get_types()));
  RowBounds bounds{stored.row_count, std::vector<ColumnBounds>(schema_.layout.columns.size())};
  for (std::size_t i = 0; i < file_columns_.size(); ++i)
    bounds.columns[file_columns_[i]] = std::move(stored.columns[i]);
  DataFile closed{file.path, written.bytes, bounds.row_count, std::move(file.partition)};
  closed.entry = format_.encode_entry(closed, written, bounds, schema_);
  return closed;
}

bool TableWrite::commit(Commit commit, TargetFigures& report) {
  throw_if_stopped(stop_);
  commit.set_in_doubt = [this](bool is_in_doubt) { is_in_doubt_ = is_in_doubt; };
  const bool is_committed = format_.commit(commit);
  is_in_doubt_ = false;
  format_.reload();
  if (!is_committed) return false;
  for (const DataFile& file : commit.added) {
    report.bytes += file.bytes;
    report.files.push_back(std::move(uncommitted_.extract(file.path).mapped()));
  }
  return true;
}

}  // namespace spile::lake
