#include "pipeline/versions.hpp"

#include "common/index_range.hpp"
#include "pipeline/context.hpp"
#include "targets/delete_limit.hpp"
#include "targets/rows/digest.hpp"
#include "targets/rows/format.hpp"
#include "targets/rows/row_key.hpp"
#include "transform/columns.hpp"

namespace spile::pipeline {
namespace {

/// The versions of as many rows are looked up by key. For more, all current versions are read.
constexpr std::int64_t max_pending_bytes = 48 << 20;

}  // namespace

Column make_valid_from_column() {
  return {.name = "SPILE_VALID_FROM",
          .type = ColumnType::Timestamp,
          .zone = "UTC",
          .key = true,
          .description = "When this version of the row was first read"};
}

Column make_valid_to_column() {
  return {.name = "SPILE_VALID_TO",
          .type = ColumnType::Timestamp,
          .zone = "UTC",
          .description = "When the row was found changed or gone; null while this version is current"};
}

VersionFilter::VersionFilter(CopyContext& context, bool compares, Consumer consume)
    : context_(context),
      consume_(std::move(consume)),
      compared_indices_(context.layout().get_key_indices()),
      key_size_(compared_indices_.size()) {
  if (key_size_ == 0)
    throw UsageError({"--mode history needs a key, and the rows have none", "name its columns with --key"});
  const CopyRequest& request = context.request();
  const bool has_versions = request.target.mode == WriteMode::Merge && context.target_exists();
  has_read_versions_ = !compares || !has_versions;
  closes_unseen_keys_ = has_versions && context.catalog() == nullptr;
  const RecordLayout& layout = context.layout();
  const auto missing = list_missing_columns(context.target(), layout);
  for (int i = 0; i < std::ssize(layout.columns); ++i) {
    const Column& column = layout.columns[i];
    if (column.key || transform::get_form(column) == transform::added_form) continue;
    if (!std::ranges::contains(missing, column.name))
      compared_indices_.push_back(i);
    else
      is_every_row_changed_ = request.target.adds_fields;
  }
  compared_ = layout.select(compared_indices_);
  convert_ = context.target().make_converter(compared_, {.rejected = [](const auto&) {}});
  RecordLayout key = convert_->layout().select(make_index_range(key_size_));
  if (has_versions) closed_keys_ = std::make_shared<RowBuffer>(key);
  if (closes_unseen_keys_) current_keys_.emplace(std::move(key));
}

std::string VersionFilter::encode_key(const RecordLayout& layout, const RecordBatch& rows,
                                      std::int64_t row) const {
  std::string key;
  for (std::size_t i = 0; i < key_size_; ++i) append_key_value(key, layout.columns[i], rows.columns[i], row);
  return key;
}

void VersionFilter::add(const RecordBatch& rows) {
  if (!closed_keys_ && !context_.may_repeat_keys()) return consume_(rows);
  ConvertedRows& added = pending_.emplace_back(rows);
  added.converted = convert_->convert(rows.select(compared_indices_), &added.source_rows);
  has_rejected_rows_ = has_rejected_rows_ || added.converted.count < rows.count;
  pending_bytes_ += rows.bytes(context_.layout());
  if (has_read_versions_ || pending_bytes_ > max_pending_bytes) flush(true);
}

void VersionFilter::finish() {
  flush(closes_unseen_keys_);
  if (closes_unseen_keys_) close_unseen_keys();
}

void VersionFilter::flush(bool reads_all) {
  if (!std::exchange(has_read_versions_, true) && (reads_all || !pending_.empty()))
    read_current_versions(reads_all);
  for (const ConvertedRows& rows : std::exchange(pending_, {})) filter(rows);
}

void VersionFilter::read_current_versions(bool reads_all) {
  std::vector<RecordBatch> keys;
  KeySet pending_keys;
  for (const ConvertedRows& rows : std::span(pending_).first(reads_all ? 0 : pending_.size())) {
    keys.push_back(rows.converted.select(make_index_range(key_size_)));
    for (std::int64_t row = 0; row < rows.converted.count; ++row)
      pending_keys.add(encode_key(convert_->layout(), rows.converted, row));
  }
  const RecordLayout requested = context_.append_end_column(compared_);
  Target& target = context_.target();
  const auto copy = reads_all ? target.read(requested) : target.read_by_keys(requested, keys);
  while (const auto rows = copy ? copy->next() : std::nullopt) {
    throw_if_stopped(context_.get_stop_token());
    std::vector<std::int64_t> current_rows;
    for (std::int64_t row = 0; row < rows->count; ++row) {
      if (rows->columns.back().is_null(row) &&
          (reads_all || pending_keys.contains(encode_key(copy->layout(), *rows, row))))
        current_rows.push_back(row);
    }
    const RecordBatch current = rows->take(copy->layout(), current_rows);
    const auto digests =
        compute_row_digests(copy->layout(), current, key_size_, compared_.columns.size() - key_size_);
    for (std::int64_t row = 0; row < current.count; ++row)
      digests_.claim(encode_key(copy->layout(), current, row), static_cast<std::int64_t>(digests[row]));
    if (current_keys_) current_keys_->add(current.select(make_index_range(key_size_)));
  }
}

void VersionFilter::filter(const ConvertedRows& rows) {
  const RecordLayout& layout = convert_->layout();
  const auto digests =
      compute_row_digests(layout, rows.converted, key_size_, layout.columns.size() - key_size_);
  // A row that the target rejects is passed on to be reported, and closes no version.
  std::vector<bool> is_unchanged(rows.source.count);
  std::vector<std::int64_t> changed_rows;
  for (std::int64_t row = 0; row < rows.converted.count; ++row) {
    const std::string key = encode_key(layout, rows.converted, row);
    if (context_.may_repeat_keys() && !seen_keys_.add(key)) {
      throw DataError({"two rows have the key " + format_key(layout, rows.converted, row),
                       "keep the history by a key that is unique"});
    }
    const auto digest = static_cast<std::int64_t>(digests[row]);
    if (!is_every_row_changed_ && digests_.find(key) == digest) {
      is_unchanged[rows.source_rows[row]] = true;
    } else {
      changed_rows.push_back(row);
    }
  }
  if (closed_keys_)
    closed_keys_->add(
        rows.converted.select(make_index_range(key_size_)).take(closed_keys_->layout(), changed_rows));
  std::vector<std::int64_t> passed_rows;
  for (std::int64_t row = 0; row < rows.source.count; ++row) {
    if (!is_unchanged[row]) passed_rows.push_back(row);
  }
  if (!passed_rows.empty()) consume_(rows.source.take(context_.layout(), passed_rows));
}

void VersionFilter::close_unseen_keys() {
  // A rejected row could have any of the keys.
  if (context_.rejects().rejected() > 0 || has_rejected_rows_) {
    return context_.add_note("no version is closed for a deleted row, since rows were rejected");
  }
  const RecordLayout& layout = current_keys_->layout();
  const auto client =
      std::ranges::find(compared_.columns, "CLNT", &Column::sap_type) - compared_.columns.begin();
  const std::string own_client = std::cmp_less(client, key_size_) ? context_.get_only_client() : "";
  while (const auto keys = current_keys_->next()) {
    std::vector<std::int64_t> unseen_rows;
    for (std::int64_t row = 0; row < keys->count; ++row) {
      if (!seen_keys_.contains(encode_key(layout, *keys, row)) &&
          (own_client.empty() ||
           is_same_client(format_cell(layout.columns[client], keys->columns[client], row), own_client)))
        unseen_rows.push_back(row);
    }
    deleted_count_ += std::ssize(unseen_rows);
    closed_keys_->add(keys->take(layout, unseen_rows));
  }
  const std::int64_t current_count = current_keys_->get_row_count();
  DeleteLimit(context_.request().target.max_deletes)
      .check_replace("the current versions of " + context_.target().name(), current_count,
                     current_count - deleted_count_);
}

}  // namespace spile::pipeline
