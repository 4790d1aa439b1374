#include "targets/file/parquet/reader.hpp"

#include "targets/file/parquet/column_reader.hpp"
#include "targets/file/parquet/file_layout.hpp"
#include "targets/file/parquet/footer.hpp"
#include "targets/file/parquet/statistics.hpp"
#include "targets/rows/row_buffer.hpp"

namespace spile {
namespace {

using namespace pages;

/// The size of one read from the file, for each of `column_count` columns that are open at a time.
std::int64_t get_block_bytes(std::int64_t column_count, bool coalesces_reads) {
  const std::int64_t total_bytes = coalesces_reads ? 128 << 20 : 32 << 20;
  return std::clamp(total_bytes / std::max<std::int64_t>(column_count, 1), total_bytes / 128,
                    total_bytes / 8);
}

}  // namespace

class ParquetReader::RowGroupSource final : public RowSource {
 public:
  RowGroupSource(const ParquetReader& reader, const RowGroup& group, const std::vector<int>& columns)
      : file_(reader.file_),
        operation_(reader.operation_),
        layout_(reader.layout_.select(columns)),
        remaining_rows_(group.row_count) {
    if (remaining_rows_ == 0) return;
    const std::int64_t block_bytes = get_block_bytes(std::ssize(columns), reader.coalesces_reads_);
    std::vector<PageReader> chunks;
    chunks.reserve(columns.size());
    for (const int index : columns) chunks.emplace_back(*file_, group.columns[index].metadata, block_bytes);
    if (reader.coalesces_reads_) prefetch_first_blocks(*file_, chunks);
    columns_.reserve(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const StoredType& type = reader.types_[columns[i]];
      columns_.emplace_back(std::move(chunks[i]), decompressor_, type, type.column.nullable ? 1 : 0);
    }
  }

  const RecordLayout& layout() const override { return layout_; }

  std::optional<RecordBatch> next() override {
    if (remaining_rows_ == 0) return std::nullopt;
    RecordBatch batch{std::min(remaining_rows_, batch_rows)};
    remaining_rows_ -= batch.count;
    translate_format_errors(operation_, [&] {
      for (ColumnReader& column : columns_) batch.columns.push_back(column.read(batch.count));
    });
    return batch;
  }

  /// Frees the pages of each column before it reads the next.
  RecordBatch read_selected(std::span<const std::int64_t> rows) && {
    RecordBatch batch{std::ssize(rows)};
    translate_format_errors(operation_, [&] {
      for (ColumnReader& column : columns_)
        batch.columns.push_back(ColumnReader(std::move(column)).read_selected(rows));
    });
    return batch;
  }

 private:
  std::shared_ptr<InputFile> file_;
  std::string operation_;
  RecordLayout layout_;
  std::int64_t remaining_rows_;
  PageDecompressor decompressor_;
  std::vector<ColumnReader> columns_;
};

ParquetReader::ParquetReader(std::shared_ptr<InputFile> file, std::string operation, bool coalesces_reads)
    : file_(std::move(file)),
      operation_(std::move(operation)),
      coalesces_reads_(coalesces_reads),
      footer_(read_footer(*file_, operation_)) {
  translate_format_errors(operation_, [&] {
    types_ = parse_stored_types(footer_);
    layout_ = parse_layout(footer_);
  });
  if (find_key_value(footer_, "org.apache.spark.legacyDateTime") != nullptr) {
    throw TargetError({.problem = "cannot " + operation_ + ", whose dates are in Spark's legacy calendar",
                       .remedy = "rewrite it with spark.sql.parquet.datetimeRebaseModeInWrite=CORRECTED"});
  }
}

RowBounds ParquetReader::get_bounds(int row_group) const {
  return read_row_group_bounds(footer_, footer_.row_groups[row_group], types_);
}

std::unique_ptr<RowSource> ParquetReader::read(int row_group, const std::vector<int>& columns) const {
  return std::make_unique<RowGroupSource>(*this, footer_.row_groups[row_group], columns);
}

std::unique_ptr<RowSource> ParquetReader::read(int row_group, const std::vector<int>& columns,
                                               std::vector<std::int64_t> rows) const {
  constexpr std::size_t max_rows_in_memory = 50'000;
  RowGroupSource source(*this, footer_.row_groups[row_group], columns);
  auto selected = std::make_unique<RowBuffer>(source.layout());
  if (rows.size() <= max_rows_in_memory) {
    const RecordBatch batch = std::move(source).read_selected(rows);
    for (std::int64_t first = 0; first < batch.count; first += batch_rows)
      selected->add(batch.slice(first, batch_rows));
    return selected;
  }
  auto begin = rows.begin();
  for (std::int64_t first = 0; const auto batch = source.next(); first += batch->count) {
    const auto end = std::lower_bound(begin, rows.end(), first + batch->count);
    std::for_each(begin, end, [&](std::int64_t& row) { row -= first; });
    selected->add(batch->take(selected->layout(), {std::exchange(begin, end), end}));
  }
  return selected;
}

}  // namespace spile
