#include "targets/file/file_target.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "targets/delete_limit.hpp"
#include "targets/file/file_source.hpp"
#include "targets/file/file_summary.hpp"
#include "targets/file/rewrite.hpp"

namespace spile {
namespace {

class FileSink final : public TargetTransaction {
 public:
  FileSink(const FileLocation& location, const FileFormat& format, const RecordLayout& layout,
           bool rewrites_existing, std::optional<DeleteLimit> replace_limit, BeforePublishHook before_publish)
      : location_(location),
        format_(format),
        replace_limit_(std::move(replace_limit)),
        before_publish_(std::move(before_publish)) {
    if (location.store->is_remote()) {
      const std::filesystem::path path = location.path;
      if (rewrites_existing)
        lease_.emplace(*location.store, path.parent_path().generic_string(), path.filename().string());
      location.store->abort_stale_uploads(location.path,
                                          [&](const std::string& other) { return other == location.path; });
    }
    output_ = location.store->create(location.path);
    encoder_ = open_encoder(format, layout, *output_);
  }

  void write(const RecordBatch& rows) override {
    report_.rows += rows.count;
    encoder_->write(rows);
  }

  TargetFigures commit() override {
    encoder_->finish();
    if (replace_limit_) check_replace(*replace_limit_);
    if (lease_) lease_->confirm();
    report_.bytes = report_.files.emplace_back(output_->commit(before_publish_)).bytes;
    return report_;
  }

 private:
  /// By default only an empty result is rejected, so the old rows are read only where their count decides.
  void check_replace(const DeleteLimit& limit) {
    const bool is_limited = limit.is_explicit() || report_.rows == 0;
    const std::string name = location_.store->display_name(location_.path);
    const auto old_count =
        count_file_rows(*location_.store, location_.path, format_, is_limited ? INT64_MAX : 0);
    report_.replaced_rows = old_count ? std::optional(*old_count) : std::nullopt;
    if (!is_limited) return;
    if (report_.replaced_rows) return limit.check_replace(name, *report_.replaced_rows, report_.rows);
    if (limit.is_unlimited()) return;
    throw DataError({.problem = fmt::format(
                         "{} would replace {}, whose rows cannot be counted: {}; the target is unchanged",
                         report_.rows == 0 ? "an empty result" : "this load", name, old_count.error()),
                     .remedy = "to overwrite it, give --max-deletes 100%"});
  }

  FileLocation location_;
  FileFormat format_;
  std::optional<DeleteLimit> replace_limit_;  ///< nothing unless old rows are replaced
  BeforePublishHook before_publish_;
  std::optional<Lease> lease_;
  std::unique_ptr<Output> output_;
  std::unique_ptr<Encoder> encoder_;
  TargetFigures report_;
};

class ConvertingSink final : public TargetTransaction {
 public:
  ConvertingSink(BatchConverter convert, std::unique_ptr<TargetTransaction> sink)
      : converter_(std::move(convert)), sink_(std::move(sink)) {}
  void write(const RecordBatch& rows) override { sink_->write(converter_(rows)); }
  TargetFigures commit() override { return sink_->commit(); }

 private:
  BatchConverter converter_;
  std::unique_ptr<TargetTransaction> sink_;
};

class FileTarget final : public Target {
 public:
  FileTarget(const TargetSettings& settings, const std::stop_token& stop)
      : settings_(settings),
        delete_limit_(settings.max_deletes),
        location_(resolve_location(settings.is_standard_output() ? "-" : settings.address, stop)),
        format_(resolve_file_format(settings, location_.path)) {
    const auto throw_invalid = [&](std::string_view problem, std::string_view remedy) {
      throw UsageError(
          {.problem = fmt::format("{}, and {} is not", problem, name()), .remedy = std::string(remedy)});
    };
    if (settings.delete_where)
      throw_invalid("--delete-where is for a table or dataset", "use --mode merge, or end the path with /");
    if (settings.table)
      throw_invalid("--table is for a database", "write --to duckdb:FILE or sqlite:FILE, or leave it out");
    if (!settings.file.partition_columns.empty())
      throw_invalid("--partition-by is for a dataset directory", "end the path with /");
    if (settings.mode != WriteMode::Replace && get_kind() == Kind::WriteOnly) {
      throw_invalid(settings.mode == WriteMode::Append
                        ? "--mode append is for a target that can be read back"
                        : "a merge, which --window, --changed-by and --deletes also make, is for a target "
                          "that can be read back",
                    "use Parquet, CSV, JSON Lines or a database");
    }
  }

  std::string name() const override { return location_.store->display_name(location_.path); }

  void check() override { location_.store->check(location_.path); }

  std::vector<std::string> find_missing_fields(const RecordLayout& fields) override {
    const auto stored = settings_.mode == WriteMode::Replace
                            ? std::nullopt
                            : read_file_layout(*location_.store, location_.path, format_, fields);
    if (!stored) return {};
    require_same_text_format(name(), fields, *stored, format_);
    return list_unmatched_fields(fields, match_file_columns(fields, *stored, format_));
  }

  std::unique_ptr<TargetTransaction> open(const RecordLayout& source, LoadHooks hooks) override {
    const bool adds_fields = settings_.adds_fields || hooks.adds_fields;
    const auto missing = adds_fields ? std::vector<std::string>() : find_missing_fields(source);
    RecordLayout written = source;
    std::erase_if(written.columns,
                  [&](const Column& column) { return std::ranges::contains(missing, column.name); });
    if (!missing.empty() && hooks.events.notice)
      hooks.events.notice(format_missing_columns_notice(name(), missing));
    FileFormat format = format_;
    if (format.format == Format::Parquet) apply_parquet_settings(written, format);

    const bool replaces = settings_.mode == WriteMode::Replace;
    // The sink comes first, since it holds the lock.
    std::unique_ptr<TargetTransaction> sink =
        std::make_unique<FileSink>(location_, format, written, !replaces,
                                   replaces && !is_stream() ? std::optional(delete_limit_) : std::nullopt,
                                   std::move(hooks.before_publish));
    if (!replaces) {
      auto old = read_file(*location_.store, location_.path, format_, written,
                           {.allows_missing_columns = adds_fields,
                            .allows_extra_columns = settings_.unread_columns == UnreadColumnPolicy::Clear});
      const bool checks_keys = settings_.mode == WriteMode::Merge && (old || !hooks.has_unique_keys);
      sink =
          make_rewrite_sink(std::move(sink), written, std::move(old), checks_keys, std::move(hooks.changes));
    }
    if (missing.empty() && !settings_.blank_is_null &&
        !std::ranges::contains(written.columns, true, &Column::is_time_text))
      return sink;
    return std::make_unique<ConvertingSink>(
        make_converter(source, std::move(written), std::move(hooks.events)), std::move(sink));
  }

  BatchConverter make_converter(const RecordLayout& source, SinkEvents events) override {
    return make_converter(source, source, std::move(events));
  }

  bool exists() override try {
    return !is_stream() && location_.store->open(location_.path) != nullptr;
  } catch (const TargetError&) {
    // A replace needs no permission to read.
    if (settings_.mode == WriteMode::Replace) return false;
    throw;
  }

  bool has_rows() override { return count_file_rows(*location_.store, location_.path, format_, 1) != 0; }

  bool has_retained_rows() override { return settings_.mode != WriteMode::Replace && has_rows(); }

  Kind get_kind() const override {
    if (is_stream() || format_.format == Format::Xlsx || format_.format == Format::Table)
      return Kind::WriteOnly;
    return format_.is_text() ? Kind::TextFile : Kind::TypedFile;
  }

  std::optional<RecordLayout> read_stored_layout() override {
    if (get_kind() != Kind::TypedFile) return std::nullopt;
    return read_file_layout(*location_.store, location_.path, format_);
  }

  std::string content_version() override { return location_.store->compute_checksum(location_.path); }

  std::unique_ptr<RowSource> read(const RecordLayout& source) override {
    return read_file(*location_.store, location_.path, format_, source, {.allows_extra_columns = true});
  }

 private:
  bool is_stream() const { return !location_.store->is_remote() && AtomicFile::is_stream(location_.path); }

  /// An append or merge keeps the file's type of times, and its codec unless another is named.
  void apply_parquet_settings(RecordLayout& layout, FileFormat& format) {
    const RecordLayout stored =
        (settings_.mode == WriteMode::Replace ? std::nullopt : read_stored_layout()).value_or(RecordLayout{});
    const auto matches = match_columns(get_column_names(layout), stored);
    for (std::size_t i = 0; i < matches.size(); ++i) {
      if (stores_time_as_text(settings_.file, matches[i] < 0 ? nullptr : &stored.columns[matches[i]]))
        layout.columns[i] = to_time_text(layout.columns[i]);
    }
    format.compression = resolve_parquet_codec(settings_.file, stored.metadata, layout.metadata);
  }

  BatchConverter make_converter(const RecordLayout& source, RecordLayout target, SinkEvents events) const {
    for (auto& column : target.columns) column.length = 0;
    return {source,
            target,
            {.blank_is_null = settings_.blank_is_null, .keeps_blank_keys = true},
            std::move(events)};
  }

  TargetSettings settings_;
  DeleteLimit delete_limit_;
  FileLocation location_;
  FileFormat format_;
};

}  // namespace

std::unique_ptr<Target> open_file_target(const TargetSettings& settings, const std::stop_token& stop) {
  return std::make_unique<FileTarget>(settings, stop);
}

}  // namespace spile
