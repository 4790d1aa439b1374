// Any Parquet file is read within its bounds or rejected, and skipping rows gives the same values as reading
// them. The input gets the footer's trailer, with the length from its last two bytes.
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <numeric>

#include "targets/file/parquet/byte_cursor.hpp"
#include "targets/file/parquet/footer.hpp"
#include "targets/file/parquet/json_reader.hpp"
#include "targets/file/parquet/reader.hpp"
#include "targets/file/parquet/row_removal.hpp"
#include "targets/store/memory_file.hpp"

namespace {

using namespace spile;

/// A few bytes can hold runs of any length.
constexpr std::int64_t max_row_count = 20'000;

void read_row_group(const ParquetReader& reader, int group) {
  std::vector<int> columns(reader.layout().columns.size());
  std::ranges::iota(columns, 0);
  reader.get_bounds(group);
  const auto all = reader.read(group, columns)->next();
  if (!all) return;
  const std::vector<std::int64_t> rows{all->count / 2};
  const RecordBatch selected = reader.read(group, columns, rows)->next().value();
  for (const int index : columns) {
    const Column& column = reader.layout().columns[index];
    const Scalar expected = get_scalar(column, all->columns[index], rows[0]);
    if (column.type != ColumnType::Real && get_scalar(column, selected.columns[index], 0) != expected)
      std::abort();
  }
}

void remove_first_rows(const ParquetReader& reader) {
  ParquetFileWriter writer(reader.layout(), Compression::None);
  if (!writer.can_copy_from(reader.get_footer())) return;
  DigestOutput output;
  writer.open(output);
  for (const pages::RowGroup& group : reader.get_footer().row_groups) {
    writer.copy_row_group(reader.get_file(), group);
    if (group.row_count > 1)
      write_remaining_rows(writer, Compression::None, reader.get_file(), group,
                           std::array<std::int64_t, 1>{});
  }
  writer.finish();
}

void ignore_errors(const auto& function) try { function(); } catch (const Error&) {
  return;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes =
      std::string(pages::to_string_view({data, size})).append(2, '\0').append(pages::file_magic);
  const auto file = std::make_shared<MemoryFile>("the input", bytes);
  ignore_errors([&] {
    const pages::Footer footer = pages::read_footer(*file, "read");
    for (const pages::RowGroup& group : footer.row_groups) {
      for (const pages::ChunkEntry& chunk : group.columns) {
        if (chunk.metadata.value_count > max_row_count) return;
      }
    }
    ignore_errors([&] {
      pages::read_json_rows(
          *file, "read", [](std::string_view) { return false; }, [](const nlohmann::json&) {});
    });
    const ParquetReader reader(file, "read", false);
    for (int group = 0; group < reader.count_row_groups(); ++group)
      ignore_errors([&] { read_row_group(reader, group); });
    remove_first_rows(reader);
  });
  return 0;
}
