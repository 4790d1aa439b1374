#include "publication/table_copy.hpp"

#include "pipeline/execute.hpp"
#include "pipeline/state/store.hpp"
#include "publication/table_views.hpp"
#include "scan/literals.hpp"
#include "sql/spill_directory.hpp"
#include "targets/file/ipc/reader.hpp"
#include "targets/store/local_store.hpp"

namespace spile::publication {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_cached_lists = 1000;
constexpr std::size_t max_cached_list_size = 100;

/// It removes the files of the table's earlier settings, which may lack a mask.
fs::path choose_incremental_path(const std::string& table_id, const config::ViewDefinition& definition,
                                 const config::ServerDefinition& server) {
  const fs::path directory =
      pipeline::create_state_directory(parse_state_settings(server.get_options()), "cache");
  const std::string name = table_id + "-" + definition.compute_hash() + ".arrow";
  for (const fs::path& path : fs::directory_iterator(directory)) {
    if (path.filename().string().starts_with(table_id) && path.filename() != name) fs::remove(path);
  }
  return directory / name;
}

}  // namespace

class TableCopy::Scan final : public scan::BatchSource {
 public:
  Scan(std::shared_ptr<const TableCopy> copy, const SelectionSettings& selection)
      : copy_(std::move(copy)), limit_(selection.limit.value_or(INT64_MAX)) {
    const auto& columns = copy_->view_.columns;
    for (const std::string& name : selection.fields) {
      indexes_.push_back(std::ranges::find(columns, name, [](const auto& each) { return each.field->name; }) -
                         columns.begin());
      file_indexes_.push_back(copy_->file_indexes_.at(indexes_.back()));
    }
    layout_ = copy_->reader_->get_layout().select(file_indexes_);
  }

  Schema schema() const override {
    std::vector<decode::Column> columns;
    columns.reserve(indexes_.size());
    for (const int index : indexes_) columns.push_back(copy_->view_.columns[index]);
    return decode::make_schema(*copy_->view_.table, columns);
  }
  std::string explain() const override { return "the cached copy of " + copy_->view_.table->name + "\n"; }
  Batch next() override {
    if (is_cancelled_) throw Cancelled();
    const ipc::FileReader& reader = *copy_->reader_;
    if (batch_index_ == reader.get_batch_count() || row_count_ == limit_) return {};
    const RecordBatch rows = reader.read_columns(batch_index_++, file_indexes_).slice(0, limit_ - row_count_);
    row_count_ += rows.count;
    return to_batch(layout_, rows);
  }
  void cancel() override { is_cancelled_ = true; }
  Figures figures() const override { return {.plan = "cached", .rows = row_count_}; }
  Rejects& rejects() const override { return rejects_; }

 private:
  std::shared_ptr<const TableCopy> copy_;
  std::int64_t limit_;
  std::vector<int> indexes_;
  std::vector<int> file_indexes_;
  RecordLayout layout_;
  std::size_t batch_index_ = 0;
  std::atomic<std::int64_t> row_count_ = 0;
  std::atomic<bool> is_cancelled_ = false;
  mutable Rejects rejects_{0, ""};
};

TableCopy::TableCopy(const std::string& system_name, const System& system,
                     const config::ViewDefinition& definition, const config::ServerDefinition& server,
                     const std::stop_token& stop)
    : view_(make_published_table(system.with_context({.stop = stop}).catalog(), definition, server)),
      cost_{system_name} {
  if (!definition.is_incremental()) {
    // The reader keeps the file open after its removal.
    const sql::SpillDirectory directory(server.get_query_settings().spill_parent_directory);
    load(definition, server, fs::path(directory.path) / "rows.arrow", stop);
    return;
  }
  const std::array identity{view_.catalog->pool().destination().name, system_name, definition.name};
  const fs::path path = choose_incremental_path(pipeline::compute_fingerprint(identity), definition, server);
  try {
    load(definition, server, path, stop);
  } catch (const Error& error) {
    // A copy with another layout, origin or key of hashes takes no changes.
    const bool is_unfit = dynamic_cast<const UsageError*>(&error) != nullptr ||
                          dynamic_cast<const DataError*>(&error) != nullptr;
    if (!is_unfit || !fs::remove(path)) throw;
    load(definition, server, path, stop);
  }
}

void TableCopy::load(const config::ViewDefinition& definition, const config::ServerDefinition& server,
                     const fs::path& path, const std::stop_token& stop) {
  CopyRequest request = definition.make_copy_request(path, server.get_options());
  request.scan = view_.settings;
  for (const decode::Column& column : view_.columns)
    request.scan.selection.fields.push_back(column.field->name);
  const RunReport report = pipeline::run_copy(view_.catalog, request, {.stop = stop});
  cost_.figures = report.figures;
  cost_.figures.table = definition.name;
  cost_.seconds = report.seconds;

  const std::string name = "the cached copy of " + definition.name;
  reader_ = std::make_shared<ipc::FileReader>(open_local_file(path, name), "read " + name);
  const RecordLayout& stored = reader_->get_layout();
  const Schema expected = decode::make_schema(*view_.table, view_.columns);
  file_indexes_.clear();
  for (const decode::Column& column : view_.columns) {
    const int index = stored.find(column.field->name);
    if (index < 0 || stored.columns[index].format() != expected->children[file_indexes_.size()]->format)
      throw DataError({.problem = name + " has another type of " + column.name});
    file_indexes_.push_back(index);
  }
  std::int64_t row_count = 0;
  for (std::size_t index = 0; index < reader_->get_batch_count(); ++index)
    row_count += reader_->read_columns(index, {}).count;
  view_.copy_row_count = row_count;
}

sql::TableView TableCopy::make_view(const std::stop_token& stop) {
  sql::TableView view = view_;
  view.catalog = view_.catalog->with_stop(stop);
  view.literals = scan::make_literal_context(view.catalog, view.settings.values);
  view.literals.has_rows = nullptr;
  view.literals.translate = [self = shared_from_this(), translate = view.literals.translate](
                                const Table& table, const Field& field,
                                std::span<const std::string> literals) {
    if (literals.size() > max_cached_list_size) return translate(table, field, literals);
    const std::pair key(&field, std::vector(std::from_range, literals));
    std::unique_lock lock(self->mutex_);
    if (const auto known = self->stored_forms_.find(key); known != self->stored_forms_.end())
      return known->second;
    lock.unlock();
    auto forms = translate(table, field, literals);
    lock.lock();
    if (self->stored_forms_.size() == max_cached_lists) self->stored_forms_.clear();
    return self->stored_forms_[key] = std::move(forms);
  };
  view.open_scan = [self = shared_from_this()](const scan::Request& request, bool /*only_counts*/) {
    return std::make_unique<Scan>(self, request.settings.selection);
  };
  return view;
}

}  // namespace spile::publication
