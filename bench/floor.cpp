// floor TABLE URL: the CPU time for a row of libdeflate and of Arrow's Parquet writer, each run alone.
#include <arrow/c/bridge.h>
#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <parquet/arrow/writer.h>

#include <ctime>

#include "catalog/catalog.hpp"
#include "rfc/native/lzh.hpp"
#include "sandbox/net/lzh.hpp"
#include "spile/spile.hpp"

namespace {

constexpr std::size_t page_rows = 16'000;
constexpr int inflated_pages = 30;

double get_cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double inflate_seconds_per_row(const spile::System& system, const std::string& table) {
  const auto view = system.catalog();
  spile::Catalog& catalog = *view;
  const spile::Reader& reader = *catalog.find_reader("RFC_READ_TABLE");
  spile::rfc::Reply reply;
  run_query(catalog.pool(), reader, {.table = table, .row_count = page_rows}, reply);
  spile::rfc::Rows& rows = get_result_rows(reader, reply);
  const std::size_t width = rows.width() / 2;
  spile::sandbox::LzhWriter writer(width);
  for (std::size_t row = 0; row < rows.size(); ++row)
    writer.add({reinterpret_cast<const char16_t*>(rows.row(row)), width});
  const spile::Buffer& packed = writer.finish();

  double seconds = 0;
  for (int i = 0; i < inflated_pages; ++i) {
    spile::Buffer stream = packed;
    const double start = get_cpu_seconds();
    spile::rfc::native::inflate({stream.data(), stream.size()}, {rows.bytes().data(), rows.bytes().size()});
    seconds += get_cpu_seconds() - start;
  }
  return seconds / inflated_pages / static_cast<double>(rows.size());
}

double parquet_seconds_per_row(const spile::System& system, const std::string& table) {
  ArrowArrayStream stream;
  system.read(table, {{"limit", "500000"}}).export_to(&stream);
  const auto reader = arrow::ImportRecordBatchReader(&stream).ValueOrDie();
  const auto batches = reader->ToRecordBatches().ValueOrDie();
  // The fastest settings that we found for files like Spile's.
  const auto settings = parquet::WriterProperties::Builder()
                            .compression(parquet::Compression::ZSTD)
                            ->compression_level(1)
                            ->enable_store_decimal_as_integer()
                            ->disable_dictionary()
                            ->disable_statistics()
                            ->disable_write_page_index()
                            ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
                            ->data_pagesize(64 << 10)
                            ->build();
  const double start = get_cpu_seconds();
  const auto writer =
      parquet::arrow::FileWriter::Open(*reader->schema(), arrow::system_memory_pool(),
                                       std::make_shared<arrow::io::MockOutputStream>(), settings)
          .ValueOrDie();
  std::int64_t rows = 0;
  for (const auto& batch : batches) {
    PARQUET_THROW_NOT_OK(writer->WriteRecordBatch(*batch));
    rows += batch->num_rows();
  }
  PARQUET_THROW_NOT_OK(writer->Close());
  return (get_cpu_seconds() - start) / static_cast<double>(rows);
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const spile::System system = spile::connect({{"sap", arguments[2]}});
  const double inflate = inflate_seconds_per_row(system, arguments[1]);
  fmt::print("{{\"inflate\": {}, \"parquet\": {}}}\n", inflate,
             parquet_seconds_per_row(system, arguments[1]));
}
