// columns TABLE URL: the CPU time of Arrow C++'s column model over that of targets/rows, for each operation
// that a load applies to its batches.
#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/c/bridge.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <ctime>

#include "spile/spile.hpp"
#include "targets/rows/record_batch.hpp"

namespace {

using namespace spile;

struct Batches {
  RecordLayout layout;
  std::vector<RecordBatch> own;
  std::shared_ptr<arrow::Schema> schema;
  arrow::RecordBatchVector arrow;
};

/// The minimum of several runs over all batches.
double measure_cpu_time(const Batches& batches, const std::function<void(std::size_t index)>& operation) {
  std::clock_t minimum = std::numeric_limits<std::clock_t>::max();
  for (int run = 0; run < 5; ++run) {
    const std::clock_t start = std::clock();
    for (std::size_t index = 0; index < batches.own.size(); ++index) operation(index);
    minimum = std::min(minimum, std::clock() - start);
  }
  return static_cast<double>(minimum);
}

std::shared_ptr<arrow::RecordBatch> import_into_arrow(const Batches& batches, std::size_t index) {
  return arrow::ImportRecordBatch(to_batch(batches.layout, batches.own[index]).get(), batches.schema)
      .ValueOrDie();
}

/// Both sides pay for the export, as they would for the scan's.
double compare_import(const Batches& batches) {
  const BatchImporter import(to_schema(batches.layout));
  return measure_cpu_time(batches, [&](std::size_t index) { import_into_arrow(batches, index); }) /
         measure_cpu_time(batches,
                          [&](std::size_t index) { import(to_batch(batches.layout, batches.own[index])); });
}

/// Every second row, as a merge or a partitioned dataset selects them.
double compare_take(const Batches& batches) {
  std::vector<std::vector<std::int64_t>> rows(batches.own.size());
  for (std::size_t index = 0; index < rows.size(); ++index) {
    for (std::int64_t row = 0; row < batches.own[index].count; row += 2) rows[index].push_back(row);
  }
  const auto take_in_arrow = [&](std::size_t index) {
    const auto indices =
        std::make_shared<arrow::Int64Array>(std::ssize(rows[index]), arrow::Buffer::Wrap(rows[index]));
    arrow::compute::Take(batches.arrow[index], indices).ValueOrDie();
  };
  return measure_cpu_time(batches, take_in_arrow) / measure_cpu_time(batches, [&](std::size_t index) {
           batches.own[index].take(batches.layout, rows[index]);
         });
}

/// Text cell by cell, as conversions and the results of databases are built.
double compare_build(const Batches& batches) {
  const auto for_each_text_column = [&](std::size_t index, const auto& build) {
    for (std::size_t column = 0; column < batches.layout.columns.size(); ++column) {
      if (batches.layout.columns[column].type == ColumnType::Text)
        build(batches.layout.columns[column], batches.own[index].columns[column], batches.own[index].count);
    }
  };
  const auto build_in_arrow = [](const Column&, const ColumnArray& cells, std::int64_t count) {
    arrow::StringBuilder builder;
    for (std::int64_t row = 0; row < count; ++row) std::ignore = builder.Append(cells.bytes(row));
    builder.Finish().ValueOrDie();
  };
  const auto build_own = [](const Column& column, const ColumnArray& cells, std::int64_t count) {
    ColumnArrayBuilder builder(column);
    for (std::int64_t row = 0; row < count; ++row) builder.add_bytes(cells.bytes(row));
    std::move(builder).finish();
  };
  return measure_cpu_time(batches, [&](std::size_t index) { for_each_text_column(index, build_in_arrow); }) /
         measure_cpu_time(batches, [&](std::size_t index) { for_each_text_column(index, build_own); });
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  Read read = connect({{"sap", arguments[2]}}).read(arguments[1]);
  const BatchImporter import(read.schema());
  Batches batches{.layout = import.layout(),
                  .schema = arrow::ImportSchema(to_schema(import.layout()).get()).ValueOrDie()};
  while (Batch batch = read.next()) {
    batches.own.push_back(import(std::move(batch)));
    batches.arrow.push_back(import_into_arrow(batches, batches.own.size() - 1));
  }
  fmt::println("[{}, {}, {}]", compare_import(batches), compare_take(batches), compare_build(batches));
}
