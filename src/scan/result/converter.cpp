#include "scan/result/converter.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "decode/column_builder.hpp"
#include "decode/initial_arrays.hpp"

namespace spile::scan {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{96} << 10;
constexpr std::size_t max_number_length = 128;

}  // namespace

Converter::Converter(const ScanContext& context, std::span<const decode::Column> columns,
                     const Currencies* currencies)
    : context_(context),
      columns_(columns),
      currencies_(currencies),
      chunk_rows_(std::clamp<std::size_t>(chunk_bytes / (context.plan.row_width + 1), 64, 512)),
      cells_(chunk_rows_) {}

void Converter::patch(const Rowset& rowset, const Source& source, std::span<const std::uint32_t> rows) {
  const auto recovered = rowset.recovered.find(&source);
  if (recovered == rowset.recovered.end()) return;
  patches_.resize(rows.size() * max_number_length);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto found = recovered->second.find(rows[i]);
    if (found == recovered->second.end()) continue;
    char* position_in_buffer = patches_.data<char>() + i * max_number_length;
    cells_[i] = {position_in_buffer, found->second.copy(position_in_buffer, max_number_length)};
  }
}

Converted Converter::convert(const Rowset& rowset, std::span<const std::uint32_t> rows,
                             std::int64_t first_number) {
  Converted result;
  const RowLayout& layout = *rowset.layout;
  std::vector<const Source*> sources;  // null for a column that Spile adds
  sources.reserve(columns_.size());
  for (const auto& column : columns_)
    sources.push_back(column.field ? &layout.source(*column.field) : nullptr);
  const auto is_initial = [&](std::size_t column) { return sources[column] && sources[column]->is_initial; };
  const auto report = [&](std::size_t column, std::size_t position, std::string_view text, bool fault) {
    const Source& source = *sources[column];
    if (fault) {
      result.faults[position].push_back({source.field->name,
                                         std::string(unpad<char>(rowset.cell(source, rows[position]))),
                                         std::string(text)});
    } else {
      result.notices.push_back({position, {.field = source.field->name, .text = std::string(text)}});
    }
  };
  std::vector<decode::ColumnBuilder> builders;
  std::map<std::size_t, std::vector<std::int8_t>> decimals_by_source;
  std::vector<std::span<const std::int8_t>> currency_decimals(columns_.size());
  builders.reserve(columns_.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Field* field = columns_[i].field;
    builders.emplace_back(columns_[i],
                          field ? context_.notation(*field, layout.uses_lines()) : decode::ValueFormat{},
                          is_initial(i) ? 0 : rows.size());
    if (const Field* amount = columns_[i].decimals_of) {
      builders.back().fill_decimals(decimals_by_source.at(currencies_->get_source_index(*amount)));
    } else if (field == nullptr) {
      builders.back().fill_sequence(first_number);
    }
    // Zero is the same in every currency.
    const bool needs_decimals = !is_initial(i) || !columns_[i].decimals_column.empty();
    if (field == nullptr || !columns_[i].real_amounts || !needs_decimals) continue;
    auto& decimals = decimals_by_source[currencies_->get_source_index(*field)];
    if (decimals.empty()) decimals = currencies_->get_decimals(context_, *field, rowset, rows);
    currency_decimals[i] = decimals;
  }

  chunks_.resize(std::max(chunks_.size(), layout.groups.size()));
  std::vector<std::vector<std::uint32_t>> own_rows(layout.groups.size());
  std::vector<std::size_t> repaired;
  for (std::size_t start = 0; start < rows.size() && !columns_.empty(); start += chunk_rows_) {
    const auto some = rows.subspan(start, std::min(chunk_rows_, rows.size() - start));
    for (std::size_t group = 0; group < layout.groups.size(); ++group) {
      own_rows[group].resize(some.size());
      for (std::size_t i = 0; i < some.size(); ++i) own_rows[group][i] = rowset.row_in(group, some[i]);
      chunks_[group].load(rowset.pages[group]->page, own_rows[group]);
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (sources[i] == nullptr || is_initial(i)) continue;
      chunks_[sources[i]->group].get_cells(sources[i]->column, cells_.data(), repaired);
      if (sources[i]->may_truncate) patch(rowset, *sources[i], some);
      builders[i].append(std::span(cells_).first(some.size()),
                         currency_decimals[i].subspan(columns_[i].real_amounts ? start : 0));
      for (const std::size_t position : repaired)
        report(i, start + position, "U+FFFD stands for a broken character, such as half a surrogate pair",
               false);
      repaired.clear();
    }
  }

  decode::InitialArrays initial_arrays(rows.size());
  std::vector<Batch> arrays;
  arrays.reserve(builders.size());
  for (std::size_t i = 0; i < builders.size(); ++i) {
    for (const auto& remark : builders[i].diagnostics())
      report(i, remark.position, remark.text, remark.fault);
    arrays.push_back(is_initial(i) ? initial_arrays.get_array(columns_[i]) : builders[i].finish());
  }
  result.batch = decode::make_batch(std::move(arrays), rows.size());
  return result;
}

}  // namespace spile::scan
