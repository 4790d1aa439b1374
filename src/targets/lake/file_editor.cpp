#include "targets/lake/file_editor.hpp"

#include <fmt/format.h>

#include <numeric>
#include <ranges>

#include "common/stop.hpp"
#include "targets/file/format_error.hpp"
#include "targets/file/parquet/row_removal.hpp"
#include "targets/lake/file_reader.hpp"
#include "targets/rows/format.hpp"

namespace spile::lake {
namespace {

using enum RowAction;

void add_counts(ActionCounts& counts, std::span<const RowAction> actions) {
  for (const RowAction action : {Replace, Delete, Update, SoftDelete})
    counts[action] += std::ranges::count(actions, action);
}

bool is_change(RowAction action) { return action != Keep; }

}  // namespace

bool FileEditor::may_match(const RowBounds& bounds) const {
  return rules_.changes.may_match(bounds) ||
         (rules_.condition != nullptr && rules_.condition->may_match(bounds));
}

void FileEditor::classify(const RecordBatch& rows, std::span<RowAction> actions) const {
  throw_if_stopped(write_.stop());
  if (rules_.replaces_all) std::ranges::fill(actions, Replace);
  if (rules_.condition != nullptr) rules_.condition->classify(rows, actions);
  rules_.changes.classify(rows, actions);
  const auto updated = rules_.rejects_updates ? std::ranges::find(actions, Update) : actions.end();
  if (updated == actions.end()) return;
  throw DataError(
      {.problem = fmt::format("a row of {} that --delete-where does not select already has the key {}",
                              write_.format().name(),
                              format_key(write_.schema().layout, rows, updated - actions.begin())),
       .remedy = "make --delete-where cover the rows that are read, or use --mode merge"});
}

FileEditor::Actions FileEditor::find_actions(const DataFileReader& reader) const {
  std::set<int> needed(std::from_range, rules_.changes.list_columns());
  if (rules_.condition != nullptr) needed.insert_range(rules_.condition->list_columns());
  const std::vector columns(needed.begin(), needed.end());
  Actions found;
  for (int group = 0; group < reader.count_row_groups(); ++group) {
    if (!may_match(reader.get_bounds(group))) continue;
    std::vector<RowAction> actions;
    for (const auto source = reader.read(group, columns); auto rows = source->next();) {
      const std::size_t first = actions.size();
      actions.resize(first + rows->count);
      classify(scatter_columns(std::move(*rows), columns, write_.schema().layout.columns.size()),
               std::span(actions).subspan(first));
    }
    if (std::ranges::any_of(actions, is_change)) found[group] = std::move(actions);
  }
  return found;
}

void FileEditor::visit_rows(const DataFileReader& reader, int row_group, const Visitor& visit) const {
  for (const auto source = reader.read_all_columns(row_group); const auto rows = source->next();) {
    std::vector<RowAction> actions(rows->count);
    classify(*rows, actions);
    visit(*rows, actions);
  }
}

/// Without decoding a value. Nothing if the file has other columns, pages or partitions than a new one.
std::optional<DataFile> FileEditor::copy_kept_rows(const DataFile& file, const DataFileReader& reader,
                                                   const Actions& actions) try {
  const ParquetReader& parquet = reader.get_parquet();
  ParquetFileWriter writer(write_.get_file_layout(), write_.codec());
  if (!writer.can_copy_from(parquet.get_footer()) ||
      !std::ranges::is_permutation(std::views::keys(file.partition), write_.schema().partition_columns))
    return std::nullopt;
  auto copy = write_.create_file(file.partition);
  writer.open(*copy.output);
  for (int group = 0; group < reader.count_row_groups(); ++group) {
    throw_if_stopped(write_.stop());
    const auto found = actions.find(group);
    if (found == actions.end()) {
      writer.copy_row_group(parquet.get_file(), parquet.get_footer().row_groups[group]);
      continue;
    }
    std::vector<std::int64_t> removed_rows;
    for (std::int64_t row = 0; row < std::ssize(found->second); ++row) {
      if (is_change(found->second[row])) removed_rows.push_back(row);
    }
    if (removed_rows.size() < found->second.size())
      write_remaining_rows(writer, write_.codec(), parquet.get_file(), parquet.get_footer().row_groups[group],
                           removed_rows);
  }
  writer.finish();
  return write_.close_file(copy, writer);
} catch (const FormatError& error) {
  error.throw_for(reader.get_parquet().get_operation());
}

std::optional<FileEdit> FileEditor::edit(const DataFile& file) {
  FileEdit edit{file};
  const auto replace_file = [&] {
    edit.counts[Replace] = file.rows;
    return edit;
  };
  if (rules_.replaces_all) return replace_file();
  if (rules_.changes.empty() && rules_.condition == nullptr) return std::nullopt;
  const RecordLayout& layout = write_.schema().layout;
  const RowBounds bounds = get_file_bounds(write_.format(), file, layout);
  if (!may_match(bounds)) return std::nullopt;
  if (rules_.condition != nullptr && rules_.condition->must_match(bounds, file.partition))
    return replace_file();

  const DataFileReader reader(write_.format(), file, stored_, layout);
  const Actions actions = find_actions(reader);
  if (actions.empty()) return std::nullopt;
  for (const auto& [group, group_actions] : actions) add_counts(edit.counts, group_actions);
  PartWriter writer(write_, rules_.part_bytes);
  if (std::reduce(edit.counts.begin(), edit.counts.end()) < reader.get_parquet().get_footer().row_count) {
    auto copy = copy_kept_rows(file, reader, actions);
    if (!copy) {
      edit = rewrite(file, writer);
      edit.added = writer.finish();
      return edit;
    }
    edit.added.push_back(std::move(*copy));
  }
  for (const auto& [group, group_actions] : actions) {
    auto marked = find_rows(group_actions, SoftDelete);
    if (marked.empty()) continue;
    for (const auto source = reader.read_all_columns(group, std::move(marked)); auto rows = source->next();)
      writer.write(rules_.changes.mark_deleted(std::move(*rows)));
  }
  edit.added.append_range(writer.finish());
  return edit;
}

FileEdit FileEditor::rewrite(const DataFile& file, PartWriter& writer) {
  FileEdit edit{file};
  const RecordLayout& layout = write_.schema().layout;
  const DataFileReader reader(write_.format(), file, stored_, layout);
  for (int group = 0; group < reader.count_row_groups(); ++group) {
    visit_rows(reader, group, [&](const RecordBatch& rows, std::span<const RowAction> actions) {
      add_counts(edit.counts, actions);
      const auto kept = find_rows(actions, Keep);
      writer.write(std::ssize(kept) == rows.count ? rows : rows.take(layout, kept));
      if (const auto marked = find_rows(actions, SoftDelete); !marked.empty())
        writer.write(rules_.changes.mark_deleted(rows.take(layout, marked)));
    });
  }
  return edit;
}

void FileEditor::add_to_digest(const DataFile& file, RowDigest& digest) {
  const RecordLayout& layout = write_.schema().layout;
  if (!rules_.replaces_all && !may_match(get_file_bounds(write_.format(), file, layout))) return;
  const DataFileReader reader(write_.format(), file, stored_, layout);
  std::vector<int> columns(layout.columns.size());
  std::ranges::iota(columns, 0);
  RowKeyEncoder encode(layout, columns);
  for (int group = 0; group < reader.count_row_groups(); ++group) {
    if (!rules_.replaces_all && !may_match(reader.get_bounds(group))) continue;
    visit_rows(reader, group, [&](const RecordBatch& rows, std::span<const RowAction> actions) {
      for (std::int64_t row = 0; row < rows.count; ++row) {
        if (!is_change(actions[row])) continue;
        ++digest.count;
        digest.hash_sum += std::hash<std::string_view>()(encode(rows, row));
      }
    });
  }
}

}  // namespace spile::lake
