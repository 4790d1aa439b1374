#include "targets/file/parquet/encoder.hpp"

namespace spile {
namespace {

constexpr std::int64_t max_group_rows = 1 << 20;
/// A row group is held in memory, compressed, until it is complete. This limits those of all open files.
constexpr std::size_t max_group_bytes = 128 << 20;
/// A file gets this much even if the others have used the limit.
constexpr std::size_t min_group_bytes = 4 << 20;
/// Overhead per array, which matters for tiny batches.
constexpr std::int64_t array_bytes = 256;

}  // namespace

ParquetEncoder::ParquetEncoder(RecordLayout layout, Output& output, Compression codec,
                               std::shared_ptr<EncoderMemory> memory)
    : layout_(std::move(layout)), memory_(std::move(memory)), writer_(layout_, codec), compressor_(codec) {
  for (int i = 0; i < std::ssize(layout_.columns); ++i)
    chunks_.emplace_back(layout_.columns[i], make_chunk_options(i));
  writer_.open(output);
}

void ParquetEncoder::write(const RecordBatch& rows) {
  const std::int64_t bytes = rows.bytes(layout_) + array_bytes * std::ssize(chunks_);
  executor_.push(bytes * memory_->file_count, [this, rows] { encode(rows); });
}

void ParquetEncoder::finish() {
  executor_.finish();
  end_row_group();
  writer_.finish();
}

pages::ChunkOptions ParquetEncoder::make_chunk_options(int index) {
  const std::size_t column_budget = (std::size_t{12} << 20) / layout_.columns.size() / memory_->file_count;
  return {.number_bytes = static_cast<int>(writer_.get_types()[index].width),
          .page_bytes = std::clamp<std::size_t>(column_budget / 2, 8 << 10, 128 << 10),
          .dictionary_bytes = std::clamp<std::size_t>(column_budget, 8 << 10, 256 << 10),
          .compressor = &compressor_};
}

void ParquetEncoder::encode(const RecordBatch& rows) {
  for (std::size_t i = 0; i < chunks_.size(); ++i) chunks_[i].add(rows.columns[i], rows.count);
  group_rows_ += rows.count;
  const std::size_t old_bytes = std::exchange(group_bytes_, compressor_.get_byte_count());
  const std::size_t total_bytes = memory_->row_group_bytes += group_bytes_ - old_bytes;
  if (group_rows_ >= max_group_rows || (total_bytes >= max_group_bytes && group_bytes_ >= min_group_bytes))
    end_row_group();
}

void ParquetEncoder::end_row_group() {
  if (group_rows_ == 0) return;
  writer_.write_row_group(std::exchange(group_rows_, 0),
                          [&](int column) { return chunks_[column].finish(); });
  compressor_.reset_byte_count();
  memory_->row_group_bytes -= std::exchange(group_bytes_, 0);
}

std::unique_ptr<Encoder> make_parquet_encoder(const RecordLayout& layout, Output& output, Compression codec) {
  return std::make_unique<ParquetEncoder>(layout, output, codec);
}

}  // namespace spile
