#include "sandbox_fixture.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/decimal.hpp"
#include "common/text.hpp"

namespace spile::testing {
namespace {

template <class Value>
Value value_at(const ArrowArray& array, std::int64_t row) {
  return static_cast<const Value*>(array.buffers[1])[row];
}

std::string get_text_cell(const ArrowArray& array, std::string_view format, std::int64_t row) {
  const auto* validity = static_cast<const std::uint8_t*>(array.buffers[0]);
  if (validity != nullptr && (validity[row / 8] >> row % 8 & 1) == 0) return "null";
  if (format == "u" || format == "z") {
    const auto* text = static_cast<const char*>(array.buffers[2]);
    return {text + value_at<std::int32_t>(array, row), text + value_at<std::int32_t>(array, row + 1)};
  }
  if (format.starts_with("d:"))
    return format_scaled(value_at<Int128>(array, row), std::stoi(split(format, ',')[1]));
  if (format == "g") return fmt::format("{}", value_at<double>(array, row));
  if (format == "s") return std::to_string(value_at<std::int16_t>(array, row));
  if (format == "i" || format == "tdD") return std::to_string(value_at<std::int32_t>(array, row));
  return std::to_string(value_at<std::int64_t>(array, row));
}

}  // namespace

std::vector<Texts> Result::sorted() const {
  auto copy = rows;
  std::ranges::sort(copy);
  return copy;
}

Table parse_table(const std::string& name, std::string_view fields, const std::string& kind) {
  Table table{.name = name, .kind = kind};
  for (const auto& text : split("*MANDT CLNT, " + std::string(fields), ',')) {
    auto words = split(trim(text), ' ');
    words.resize(4, "0");
    const bool key = words[0].starts_with('*');
    table.fields.push_back(
        make_field(words[0].substr(key), words[1], std::stoi(words[2]), std::stoi(words[3])));
    table.fields.back().key = key;
  }
  return table;
}

sandbox::Settings make_settings(sandbox::Profile profile, const Texts& readers) {
  sandbox::Settings settings{.profile = profile, .readers = {}, .demo_rows = 600};
  for (const auto& name : readers) settings.readers.push_back(sandbox::known_reader(name));
  return settings;
}

void SandboxFixture::fill(const Table& table, const std::vector<Texts>& rows,
                          const sandbox::Storage& storage) {
  box.create(table, storage);
  std::vector<sandbox::Row> whole;
  for (const auto& row : rows) whole.emplace_back(1, "100").append_range(row);
  box.insert(table.name, whole);
}

System SandboxFixture::connect(const Options& options) const {
  return spile::connect(options.over({{"sap", box.url()}, {"retry-wait", "1ms"}}), box.settings().password);
}

Result SandboxFixture::read(std::string_view table, const Options& options) const {
  return drain(connect(options.over({{"as-text", "*"}})).read(table));
}

Result drain(Read read) {
  Result result;
  const Schema schema = read.schema();
  for (std::int64_t i = 0; i < schema->n_children; ++i)
    result.columns.emplace_back(schema->children[i]->name);
  while (const Batch batch = read.next()) {
    for (std::int64_t row = 0; row < batch->length; ++row) {
      auto& texts = result.rows.emplace_back();
      for (std::int64_t i = 0; i < batch->n_children; ++i) {
        texts.push_back(get_text_cell(*batch->children[i], schema->children[i]->format, row));
      }
    }
  }
  result.figures = read.figures();
  result.bad_rows = read.rejects().rows();
  result.notices = read.rejects().notices();
  return result;
}

std::vector<Texts> SandboxFixture::stored(std::string_view table, const Texts& columns,
                                          std::string_view condition) const {
  const Table layout = box.describe(table);
  std::vector<std::size_t> places;
  for (const auto& name : columns) places.push_back(&layout.field(name) - layout.fields.data());
  std::vector<Texts> rows;
  for (const auto& row : box.rows(table, condition)) {
    auto& texts = rows.emplace_back();
    for (const std::size_t place : places) texts.push_back(row[place].value_or(""));
  }
  std::ranges::sort(rows);
  return rows;
}

std::vector<sandbox::ReaderCall> SandboxFixture::calls(std::string_view table) const {
  auto log = box.log();
  std::erase_if(log, [&](const auto& call) { return call.table != table || call.no_data; });
  return log;
}

}  // namespace spile::testing
