// Drives a target without SAP, so that tests and benchmarks choose the types, the values and the pace.
//
//   feed NAME=VALUE..        loads the Arrow stream on standard input, and prints the report as JSON
//   feed read NAME=VALUE..   takes only the stream's schema, and writes the target's content as such a stream
//
// While it loads, it prints "taken" on standard error after each batch. `remove=FILE` names an Arrow stream
// of keys whose rows are deleted with the load.

#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/io/stdio.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <csignal>
#include <iostream>
#include <nlohmann/json.hpp>

#include "spile/error.hpp"
#include "targets/target.hpp"

using namespace spile;

namespace {

void check_status(const arrow::Status& status) {
  if (!status.ok()) throw TargetError({.problem = "cannot read: " + status.message()});
}

/// Spile's own reader needs a file of known size, and the input is a pipe.
class StreamSource final : public RowSource {
 public:
  explicit StreamSource(const std::shared_ptr<arrow::io::InputStream>& input) {
    check_status(arrow::ipc::RecordBatchStreamReader::Open(input).Value(&reader_));
    Schema schema;
    check_status(arrow::ExportSchema(*reader_->schema(), schema.get()));
    importer_ = std::make_unique<BatchImporter>(std::move(schema));
  }

  const RecordLayout& layout() const override { return importer_->layout(); }
  std::optional<RecordBatch> next() override {
    std::shared_ptr<arrow::RecordBatch> rows;
    check_status(reader_->ReadNext(&rows));
    if (!rows) return std::nullopt;
    Batch batch;
    check_status(arrow::ExportRecordBatch(*rows, batch.get()));
    return (*importer_)(std::move(batch));
  }

 private:
  std::shared_ptr<arrow::RecordBatchReader> reader_;
  std::unique_ptr<BatchImporter> importer_;
};

void read_back(Target& target, const RecordLayout& layout) {
  const auto content = target.read(layout);
  if (!content) throw TargetError({.problem = "the target has no content"});
  const auto output = open_target({.address = "-", .file = {.format = "arrows"}}, "", {});
  RecordLayout nullable_layout = content->layout();
  for (auto& column : nullable_layout.columns) column.nullable = true;
  const auto sink = output->open(nullable_layout, {});
  while (const auto rows = content->next()) sink->write(*rows);
  sink->commit();
}

void load(std::shared_ptr<Target> target, RowSource& input, LoadHooks hooks, std::int64_t max_errors) {
  std::vector<std::string> rejected;
  if (max_errors != 0)
    hooks.events.rejected = [&](const ValueDiagnostic& value) { rejected.push_back(value.text()); };
  const auto sink = begin_transaction(std::move(target), input.layout(), std::move(hooks));
  fmt::println(stderr, "opened");
  while (const auto rows = input.next()) {
    sink->write(*rows);
    fmt::println(stderr, "taken");
  }
  const TargetFigures report = sink->commit();
  const nlohmann::json summary = {{"target", report.target},
                                  {"rows", report.rows},
                                  {"updated", report.updated_rows},
                                  {"deleted", report.deleted_rows},
                                  {"replaced", report.replaced_rows.value_or(-1)},
                                  {"notes", report.notes},
                                  {"rejected", rejected}};
  if (report.target != "standard output") fmt::println("{}", summary.dump());
}

}  // namespace

int main(int count, char** arguments) try {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::ios::sync_with_stdio(false);
  Options options;
  LoadHooks hooks;
  bool reading = false;
  for (const std::string_view argument : std::span(arguments + 1, count - 1)) {
    const auto name = argument.substr(0, argument.find('='));
    const std::string value(argument.substr(std::min(name.size() + 1, argument.size())));
    if (name == "read") {
      reading = true;
    } else if (name == "remove") {
      hooks.changes.push_back(
          {.keys = std::make_shared<StreamSource>(arrow::io::ReadableFile::Open(value).ValueOrDie())});
    } else {
      options.set(name, value);
    }
  }
  const auto input = std::make_shared<StreamSource>(std::make_shared<arrow::io::StdinStream>());
  std::shared_ptr<Target> target = open_target(parse_target_settings(options), input->layout().table, {});
  reading ? read_back(*target, input->layout())
          : load(std::move(target), *input, std::move(hooks), options.number("max-errors"));
} catch (const Error& error) {
  fmt::println(stderr, "{}", error.what());
  return error.exit_status();
}
