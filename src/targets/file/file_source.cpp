#include "targets/file/file_source.hpp"

#include <fmt/format.h>

#include <ranges>

#include "common/index_range.hpp"
#include "common/text.hpp"
#include "spile/error.hpp"
#include "targets/convert/batch_converter.hpp"
#include "targets/convert/parse.hpp"
#include "targets/file/csv_source.hpp"
#include "targets/file/ipc/reader.hpp"
#include "targets/file/json_lines_source.hpp"
#include "targets/file/parquet/reader.hpp"

namespace spile {
namespace {

using File = std::shared_ptr<InputFile>;

/// Reads no row group before it is needed, so that a layout costs only the footer.
class ParquetSource final : public RowSource {
 public:
  ParquetSource(File file, const std::string& operation, bool is_remote)
      : reader_(std::move(file), operation, is_remote) {}

  const RecordLayout& layout() const override { return reader_.layout(); }

  bool select_columns(const std::vector<int>& indices) override {
    columns_ = indices;
    return true;
  }

  std::optional<RecordBatch> next() override {
    while (true) {
      if (auto rows = group_ ? group_->next() : std::nullopt) return rows;
      group_.reset();
      if (next_group_ == reader_.count_row_groups()) return std::nullopt;
      group_ = reader_.read(next_group_++, columns_);
    }
  }

 private:
  ParquetReader reader_;
  std::vector<int> columns_ = make_index_range(layout().columns.size());
  int next_group_ = 0;
  std::unique_ptr<RowSource> group_;
};

std::ptrdiff_t count_matched_columns(const RecordLayout& expected, const RecordLayout& found,
                                     const FileFormat& format) {
  return std::ranges::count_if(match_file_columns(expected, found, format),
                               [](int index) { return index >= 0; });
}

/// The header that was read as `found` with `old_separator`, as `separator` divides it.
RecordLayout split_header_again(const RecordLayout& found, char old_separator, char separator) {
  if (separator == old_separator) return found;
  RecordLayout layout;
  const std::string header = join(get_column_names(found), std::string(1, old_separator));
  for (std::string& name : split(header, separator)) layout.columns.push_back({.name = std::move(name)});
  return layout;
}

std::string describe_separator_option(char separator, const FileFormat& format) {
  if (separator == '\t') return "give --separator tab";
  if (separator == ',' && format.decimal_comma) return "leave out --decimal-comma and --separator";
  return fmt::format(
      "give --separator '{}'{}", separator,
      separator == ';' && !format.decimal_comma ? ", or --decimal-comma if it was written with that" : "");
}

/// Reorders a file's columns to the `expected` layout, and decodes base64 and decimal commas.
class ProjectedSource final : public RowSource {
 public:
  ProjectedSource(std::unique_ptr<RowSource> source, const std::string& name, FileFormat format,
                  RecordLayout expected, ColumnMismatchPolicy policy)
      : source_(std::move(source)),
        name_(name),
        format_(format),
        expected_(std::move(expected)),
        policy_(policy) {
    const RecordLayout& found = source_->layout();
    require_same_text_format(name, expected_, found, format_);
    indices_ = match_file_columns(expected_, found, format_);
    require_identifiable_rows();
    std::vector<std::string> missing;
    std::vector<std::string> extra;
    for (std::size_t i = 0; i < indices_.size(); ++i) {
      const std::string& column = expected_.columns[i].name;
      layout_.columns.push_back(indices_[i] < 0 ? Column{} : found.columns[indices_[i]]);
      layout_.columns[i].name = column;
      if (is_base64(i)) layout_.columns[i].type = ColumnType::Binary;
      if (indices_[i] < 0) missing.push_back(column);
    }
    std::vector<int> used_indices;
    for (int i = 0; i < std::ssize(found.columns); ++i)
      std::ranges::contains(indices_, i) ? used_indices.push_back(i) : extra.push_back(found.columns[i].name);
    if (source_->select_columns(used_indices)) {
      for (int& index : indices_) {
        if (index >= 0)
          index = static_cast<int>(std::ranges::lower_bound(used_indices, index) - used_indices.begin());
      }
    }
    if (!extra.empty() && !policy_.allows_extra_columns) {
      throw UsageError(
          {.problem = fmt::format("{} has columns that are not read: {}", name, join(extra, ", ")),
           .remedy = "read those fields too, or give --unread-columns clear to drop the columns"});
    }
    if (!missing.empty() && !policy_.allows_missing_columns) {
      throw UsageError({.problem = fmt::format("{} has no column for {}", name, join(missing, ", ")),
                        .remedy = "give --add-fields, or leave them out with --exclude"});
    }
  }

  const RecordLayout& layout() const override { return layout_; }

  std::optional<RecordBatch> next() override {
    const auto read = source_->next();
    if (!read) return std::nullopt;
    RecordBatch rows{read->count};
    for (std::size_t i = 0; i < indices_.size(); ++i) {
      rows.columns.push_back(indices_[i] < 0 ? make_constant_array(layout_.columns[i], {}, rows.count)
                                             : decode_column(i, read->columns[indices_[i]], rows.count));
    }
    return rows;
  }

 private:
  /// Adding columns would otherwise leave the old rows without a key, or without any value.
  void require_identifiable_rows() const {
    std::vector<std::string> missing_keys;
    for (const auto& [column, index] : std::views::zip(expected_.columns, indices_)) {
      if (column.key && index < 0) missing_keys.push_back(column.name);
    }
    const bool matches_none = !indices_.empty() && std::ranges::max(indices_) < 0;
    if (missing_keys.empty() && !(matches_none && policy_.allows_missing_columns)) return;
    const char* options = format_.is_text() ? "--separator, --headings, logon language, " : "";
    throw UsageError(
        {.problem = missing_keys.empty()
                        ? name_ + " has none of the columns that are read"
                        : fmt::format("{} has no column for {} of the key", name_, join(missing_keys, ", ")),
         .remedy = fmt::format("give the {}fields and column names of the load that wrote it, or replace it",
                               options)});
  }

  bool is_base64(std::size_t i) const {
    return format_.is_text() && format_.base64 && expected_.columns[i].type == ColumnType::Binary;
  }

  ColumnArray decode_column(std::size_t i, const ColumnArray& cells, std::int64_t count) const {
    const ColumnType type = expected_.columns[i].type;
    const bool is_csv_number =
        format_.format == Format::Csv && (type == ColumnType::Decimal || type == ColumnType::Real);
    const bool comma = is_csv_number && format_.decimal_comma;
    if (is_csv_number && !comma && count > 0 && cells.bytes(0, count).contains(',')) {
      throw DataError({.problem = fmt::format("{} has a comma in a number of the column {}", name_,
                                              layout_.columns[i].name),
                       .remedy = "if it was written with --decimal-comma, give that option"});
    }
    if (!comma && !is_base64(i)) return cells;
    ColumnArrayBuilder out(layout_.columns[i]);
    for (std::int64_t row = 0; row < count; ++row) {
      std::optional<std::string> text(cells.bytes(row));
      if (comma) std::ranges::replace(*text, ',', '.');
      if (!comma) text = parse_base64(*text);
      if (!text) {
        throw DataError({.problem = "the target's " + layout_.columns[i].name + " is not base64",
                         .remedy = "give --binary as for the load that wrote it"});
      }
      cells.is_null(row) ? out.add_null() : out.add_bytes(*text);
    }
    return std::move(out).finish();
  }

  std::unique_ptr<RowSource> source_;
  std::string name_;
  FileFormat format_;
  RecordLayout expected_;
  ColumnMismatchPolicy policy_;
  std::vector<int> indices_;
  RecordLayout layout_;
};

}  // namespace

std::vector<int> match_file_columns(const RecordLayout& expected, const RecordLayout& found,
                                    const FileFormat& format) {
  return match_columns(format.is_text() ? get_column_headers(expected, format) : get_column_names(expected),
                       found);
}

void require_same_text_format(const std::string& name, const RecordLayout& expected,
                              const RecordLayout& found, const FileFormat& format) {
  if (!format.is_text()) return;
  std::ptrdiff_t best_count = count_matched_columns(expected, found, format);
  if (best_count == std::ssize(expected.columns) || best_count == std::ssize(found.columns)) return;
  FileFormat best = format;
  FileFormat candidate = format;
  for (const char separator : format.separator + std::string(format.format == Format::Csv ? ",;\t|" : "")) {
    const RecordLayout header = split_header_again(found, format.separator, separator);
    candidate.separator = separator;
    for (const bool descriptions : {format.descriptions, !format.descriptions}) {
      candidate.descriptions = descriptions;
      const std::ptrdiff_t count = count_matched_columns(expected, header, candidate);
      if (count > best_count) std::tie(best, best_count) = std::pair(candidate, count);
    }
  }
  std::vector<std::string> differences;
  std::vector<std::string> fixes;
  if (best.separator != format.separator) {
    differences.push_back(
        fmt::format("the separator {:?} instead of {:?}", best.separator, format.separator));
    fixes.push_back(describe_separator_option(best.separator, format));
  }
  if (best.descriptions != format.descriptions) {
    differences.emplace_back(best.descriptions ? "descriptions as headings" : "column names as headings");
    fixes.emplace_back(best.descriptions ? "give --headings descriptions"
                                         : "leave out --headings descriptions");
  }
  if (differences.empty()) return;
  throw UsageError({.problem = fmt::format("{} was written with {}", name, join(differences, " and ")),
                    .remedy = join(fixes, "; and ")});
}

std::unique_ptr<RowSource> open_file_rows(const File& file, const FileFormat& format,
                                          const RecordLayout& layout, const std::string& operation,
                                          bool is_remote) {
  if (format.format == Format::Csv) return read_csv({file, format.compression}, format, layout, operation);
  if (format.format == Format::JsonLines)
    return read_json_lines({file, format.compression}, get_column_headers(layout, format), operation);
  if (format.format == Format::Parquet) return std::make_unique<ParquetSource>(file, operation, is_remote);
  if (format.format == Format::Arrow) return ipc::read_file_rows(file, operation);
  return ipc::read_stream_rows(file, file->get_size(), operation);
}

std::unique_ptr<RowSource> read_file(Store& store, const std::string& path, const FileFormat& format,
                                     const RecordLayout& layout, const ColumnMismatchPolicy& policy) {
  if (format.format == Format::Xlsx || format.format == Format::Table) {
    throw UsageError({.problem = store.display_name(path) + " cannot be read back",
                      .remedy = "use Parquet, CSV or a database"});
  }
  const File file = store.open(path);
  const std::string operation = "read " + store.display_name(path);
  if (!file || file->get_size() == 0) return nullptr;
  auto source = open_file_rows(file, format, layout, operation, store.is_remote());
  return read_as(
      std::make_unique<ProjectedSource>(std::move(source), store.display_name(path), format, layout, policy),
      layout);
}

}  // namespace spile
