#include "targets/lake/part_writer.hpp"

#include <unordered_map>

#include "common/stop.hpp"
#include "targets/file/parquet/encoder.hpp"

namespace spile::lake {
namespace {

constexpr int max_open_parts = 8;
/// Limits the rows buffered for all partitions. Buffering keeps files large when the input is not sorted by
/// partition.
constexpr std::int64_t max_pending_bytes = 32 << 20;
constexpr std::int64_t empty_column_bytes = 1024;
constexpr std::size_t max_partitions = 10'000;

}  // namespace

PartWriter::PartWriter(TableWrite& write, std::int64_t part_bytes)
    : write_(write),
      part_bytes_(part_bytes),
      partition_encoder_(write.schema().layout, write.schema().get_partition_indices()),
      memory_(std::make_shared<EncoderMemory>(partition_encoder_.columns().empty() ? 1 : max_open_parts)),
      spill_file_(write.get_file_layout()) {}

PartWriter::~PartWriter() = default;

void PartWriter::write(const RecordBatch& rows) {
  if (rows.count == 0) return;
  const RecordBatch values = rows.select(write_.get_file_columns());
  if (partition_encoder_.columns().empty()) return write_rows(partitions_[""], values);
  std::unordered_map<std::string, std::vector<std::int64_t>> groups;
  for (std::int64_t row = 0; row < rows.count; ++row)
    groups[std::string(partition_encoder_(rows, row))].push_back(row);
  for (const auto& [key, indices] : groups) buffer_rows(find_partition(rows, indices[0]), values, indices);
}

PartWriter::PartitionState& PartWriter::find_partition(const RecordBatch& rows, std::int64_t row) {
  const auto [found, is_new] = partitions_.try_emplace(std::string(partition_encoder_(rows, row)));
  if (partitions_.size() > max_partitions) {
    throw UsageError({.problem = "--partition-by makes over 10,000 partitions",
                      .remedy = "name columns with fewer values"});
  }
  for (const int index : partition_encoder_.columns()) {
    const Column& column = write_.schema().layout.columns[index];
    if (is_new) found->second.values[column.name] = get_scalar(column, rows.columns[index], row);
  }
  return found->second;
}

void PartWriter::buffer_rows(PartitionState& partition, const RecordBatch& values,
                             std::span<const std::int64_t> rows) {
  const RecordLayout& layout = write_.get_file_layout();
  std::int64_t bytes = (values.bytes(layout) / values.count + 1) * std::ssize(rows);
  if (partition.pending_count == 0) {
    partition.pending_columns = {layout.columns.begin(), layout.columns.end()};
    bytes += empty_column_bytes * std::ssize(layout.columns);
  }
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    for (const auto row : rows) partition.pending_columns[i].add(values.columns[i], row);
  }
  partition.pending_count += std::ssize(rows);
  partition.pending_bytes += bytes;
  for (pending_bytes_ += bytes; pending_bytes_ > max_pending_bytes;) {
    flush(std::ranges::max_element(partitions_, {}, [](const auto& entry) {
            return entry.second.pending_bytes;
          })->second);
  }
}

void PartWriter::flush(PartitionState& partition) {
  pending_bytes_ -= std::exchange(partition.pending_bytes, 0);
  RecordBatch values{std::exchange(partition.pending_count, 0)};
  for (auto& column : std::exchange(partition.pending_columns, {}))
    values.columns.push_back(std::move(column).finish());
  if (values.count == 0) return;
  partition.was_evicted ? partition.spilled.push_back(spill_file_.write(values))
                        : write_rows(partition, values);
}

void PartWriter::write_rows(PartitionState& partition, const RecordBatch& values) {
  throw_if_stopped(write_.stop());
  auto part = std::ranges::find(open_parts_, &partition, &OpenPart::partition);
  if (part == open_parts_.end()) {
    if (open_parts_.size() == max_open_parts) {
      open_parts_.front().partition->was_evicted = true;
      close_part(open_parts_.begin());
    }
    part = open_parts_.emplace(open_parts_.end(), &partition, write_.create_file(partition.values));
    part->encoder = std::make_unique<ParquetEncoder>(write_.get_file_layout(), *part->file.output,
                                                     write_.codec(), memory_);
  }
  open_parts_.splice(open_parts_.end(), open_parts_, part);
  part->encoder->write(values);
  part->row_bytes += values.bytes(write_.get_file_layout());
  if (part->row_bytes >= part_bytes_) close_part(part);
}

void PartWriter::close_part(std::list<OpenPart>::iterator part) {
  part->encoder->finish();
  files_.push_back(write_.close_file(part->file, part->encoder->get_writer()));
  open_parts_.erase(part);
}

std::vector<DataFile> PartWriter::finish() {
  const auto close_parts = [&] {
    while (!open_parts_.empty()) close_part(open_parts_.begin());
  };
  // The open files come first, or they would be closed to make room and then need a second file.
  for (auto& [key, partition] : partitions_) {
    if (std::ranges::contains(open_parts_, &partition, &OpenPart::partition)) flush(partition);
  }
  close_parts();
  for (auto& [key, partition] : partitions_) {
    partition.was_evicted = false;
    for (const SpillFile::Extent extent : partition.spilled) write_rows(partition, spill_file_.read(extent));
    flush(partition);
    close_parts();
  }
  return std::move(files_);
}

}  // namespace spile::lake
