#include "pipeline/load.hpp"

#include <fmt/format.h>

#include "common/log.hpp"
#include "pipeline/versions.hpp"
#include "spile/text.hpp"
#include "targets/rows/scalar.hpp"

namespace spile::pipeline {
namespace {

std::int64_t choose_time(const CopyContext& context) {
  using namespace std::chrono;
  if (!context.keeps_history())
    return microseconds(floor<seconds>(system_clock::now()).time_since_epoch()).count();
  // Versions stay in order if the clock goes back.
  const microseconds latest(context.get_guard().get_provenance().history_time);
  return std::max<microseconds>(context.request().scan.transform.load_time.time_since_epoch(),
                                latest + milliseconds(1))
      .count();
}

class Loader {
 public:
  Loader(CopyContext& context, const Load& load)
      : context_(context),
        load_(load),
        reconciliation_(load.reconciliation != nullptr && !load.reconciliation->empty() ? load.reconciliation
                                                                                        : nullptr),
        layout_(context.get_target_layout()),
        key_(context.layout().get_key_indices()),
        time_(choose_time(context)),
        merges_(context.request().target.mode == WriteMode::Merge &&
                (context.has_keys() || context.keeps_history())),
        has_own_key_(context.may_repeat_keys()),
        updates_in_place_(context.target().updates_in_place()) {
    if (load.parts.size() > 1 || reconciliation_ != nullptr) seen_.emplace();
    if (reconciliation_ != nullptr) lookup_ = std::make_unique<KeyLookup>(context, context.where());
    if (lookup_ && context.is_snapshot()) snapshot_keys_.emplace();
    if (context.keeps_history()) {
      versions_.emplace(context, !load.parts.empty(), [this](RecordBatch rows) { store(std::move(rows)); });
    } else {
      open_if_required();
    }
  }

  std::int64_t run() {
    read_parts();
    if (reconciliation_ != nullptr && seen_) fetch_differences(*seen_);
    if (versions_) {
      versions_->finish();
      open_if_required();
      if (versions_->get_deleted_count() > 0) open();
    }
    if (reconciliation_ != nullptr) prepare_deletes();
    if (load_.checkpoint != nullptr) load_.checkpoint->restore_bad_rows(context_.rejects());
    throw_if_stopped(context_.get_stop_token());
    if (!transaction_) {
      if (load_.state_store != nullptr && load_.entry && load_.last)
        load_.state_store->save_entry(load_.entry());
      return replayed_row_count_;
    }
    TargetFigures report = transaction_->commit();
    transaction_.reset();
    log_event("commit", {{"target", report.target}, {"rows", report.rows}, {"deleted", report.deleted_rows}});
    context_.mark_loaded();
    context_.get_guard().mark_committed();
    if (load_.state_store != nullptr) load_.state_store->mark_committed(load_.last);
    if (reconciliation_ != nullptr && context_.uses_soft_delete())
      report.deleted_rows += reconciliation_->deleted_keys.size();
    if (versions_) report.deleted_rows += versions_->get_deleted_count();
    context_.accumulate_stats(report);
    return replayed_row_count_;
  }

 private:
  bool adds_soft_delete_column() const {
    return context_.uses_soft_delete() && !context_.has_soft_delete_column();
  }

  /// A merge without rows does not open the target, which saves rewriting a file.
  void open_if_required() {
    if (!merges_ || (load_.last && (!context_.target_exists() || context_.get_guard().is_record_outdated() ||
                                    (updates_in_place_ && adds_soft_delete_column()))))
      open();
  }

  KeyedChange make_soft_delete(std::shared_ptr<RowSource> keys) const {
    return {std::move(keys), layout_.columns.back(), time_};
  }

  void open() {
    if (transaction_) return;
    LoadHooks hooks{.events = make_sink_events(context_.rejects()),
                    .adds_fields = adds_soft_delete_column(),
                    .has_unique_keys = merges_ && !has_own_key_};
    hooks.events.warning = context_.run().on_warning;
    if (versions_) {
      context_.get_guard().set_history_time(time_);
      if (const auto keys = versions_->get_closed_keys()) hooks.changes.push_back(make_soft_delete(keys));
    } else if (reconciliation_ != nullptr && !reconciliation_->duplicate_keys.empty()) {
      hooks.changes.push_back({context_.keys().make_row_source(reconciliation_->duplicate_keys)});
    }
    if (reconciliation_ != nullptr && reconciliation_->may_delete()) {
      const auto keys = context_.keys().make_row_source(reconciliation_->deleted_keys);
      hooks.changes.push_back(context_.uses_soft_delete() ? make_soft_delete(keys) : KeyedChange{keys});
      hooks.before_changes = [this](Database&) { reconciliation_->recheck_deletes(); };
    }
    // Attach the guard first, so that it does not invalidate the state store's new entry.
    RecordLayout annotated = layout_;
    context_.get_guard().attach(annotated, hooks);
    if (load_.state_store != nullptr) {
      load_.state_store->attach(hooks, [this, rejected = context_.rejects().rejected()] {
        return SyncStateStore::Change{
            .entry = load_.entry ? std::optional(load_.entry()) : std::nullopt,
            .rows = row_count_ - (context_.rejects().rejected() - rejected),
            .max_deleted_rows = reconciliation_ == nullptr ? 0
                                : reconciliation_->duplicate_keys.empty()
                                    ? reconciliation_->deleted_keys.size()
                                    : INT64_MAX,
            .invalidates_other_scopes = context_.get_guard().invalidates_watermarks()};
      });
    }
    transaction_ = begin_transaction(context_.shared_target(), annotated, std::move(hooks));
    // A table's record is read again before the commit.
    if (versions_ && !updates_in_place_) context_.get_guard().require_same_history();
  }

  void write(RecordBatch rows) {
    if (seen_) {
      std::vector<std::int64_t> unseen_rows;
      const EncodedKeys keys = context_.keys().encode(layout_, key_, rows);
      for (std::int64_t row = 0; row < rows.count; ++row) {
        const std::string key(keys[row]);
        if (part_keys_ && !part_keys_->add(key)) throw_key_collision(context_, key);
        if (seen_->add(key)) unseen_rows.push_back(row);
      }
      if (std::ssize(unseen_rows) < rows.count) rows = rows.take(layout_, unseen_rows);
    }
    if (rows.count == 0) return;
    if (snapshot_keys_)
      lookup_->for_each_converted_key(rows.select(key_), [&](const auto& key) { snapshot_keys_->add(key); });
    versions_ ? versions_->add(rows) : store(std::move(rows));
  }

  void store(RecordBatch rows) {
    if (versions_)
      rows.columns.push_back(make_constant_array(layout_.columns.back(), Int128{time_}, rows.count));
    if (rows.columns.size() < layout_.columns.size())
      rows.columns.push_back(make_constant_array(layout_.columns.back(), {}, rows.count));
    open();
    transaction_->write(rows);
    row_count_ += rows.count;
    context_.add_progress(rows.count);
  }

  /// Rows go to the spool and the target concurrently, so that checkpoints add no separate pass.
  void read(scan::BatchSource& batch_source, std::optional<std::size_t> checkpointed_part) {
    // Only different reads may return the same row. Within one, a repeated `key` belongs to another row.
    if (seen_ && has_own_key_) part_keys_.emplace();
    const BatchImporter import(batch_source.schema());
    const ConditionList* each = context_.get_condition_list();
    while (auto batches = batch_source.next_chunk()) {
      std::vector<RecordBatch> part;
      for (Batch& batch : *batches) {
        RecordBatch rows = import(std::move(batch));
        part.push_back(each != nullptr ? each->append_passed_values(std::move(rows), batch_source.selection())
                                       : std::move(rows));
      }
      if (checkpointed_part && load_.checkpoint != nullptr) {
        load_.checkpoint->add(part, {*checkpointed_part, batch_source.save_checkpoint()}, context_.rejects());
      }
      for (RecordBatch& rows : part) write(std::move(rows));
    }
    context_.accumulate_stats(batch_source);
  }

  std::optional<Checkpoint::Position> begin_checkpoint(Checkpoint& checkpoint) const {
    std::string label = load_.label;
    if (const ConditionList* each = context_.get_condition_list()) {
      label += fmt::format(" {} {}", context_.request().scan.selection.keeps_duplicates,
                           compute_fingerprint(each->list_passed_values()));
    }
    return checkpoint.begin(load_.window, std::move(label), context_.layout());
  }

  void read_parts() {
    std::size_t next = 0;
    Checkpoint* checkpoint = load_.checkpoint;
    const auto position = checkpoint != nullptr ? begin_checkpoint(*checkpoint) : std::nullopt;
    if (position) {
      const auto batch_source = position->part < load_.parts.size() ? load_.parts[position->part]() : nullptr;
      if (batch_source && batch_source->restore_checkpoint(position->remaining)) {
        if (!seen_ && context_.may_repeat_rows_on_resume()) seen_.emplace();
        checkpoint->replay([&](const RecordBatch& rows) {
          replayed_row_count_ += rows.count;
          write(rows);
        });
        read(*batch_source, position->part);
        next = position->part + 1;
      } else {
        checkpoint->discard_rows();
      }
    }
    for (; next < load_.parts.size(); ++next) read(*load_.parts[next](), next);
  }

  void fetch_differences(KeySet& seen) {
    reconciliation_->confirm_deletes(*lookup_, snapshot_keys_ ? *snapshot_keys_ : seen);
    const std::int64_t before = row_count_;
    for_each_chunk(reconciliation_->fetch_keys, [&](std::vector<std::string>& keys) {
      std::erase_if(keys, [&](const std::string& key) { return seen.contains(key); });
      if (!keys.empty()) read(*context_.open_scan(lookup_->make_exact_condition(keys)), std::nullopt);
    });
    if (row_count_ > before && !versions_)
      context_.add_note(format_count(row_count_ - before, "row") + " fetched after comparing the keys");
  }

  void prepare_deletes() {
    if (reconciliation_->deleted_keys.empty() && reconciliation_->duplicate_keys.empty()) return;
    open();
    // A file's transaction holds its lock from the start, and a lakehouse table's fails on a conflict.
    if (!updates_in_place_) reconciliation_->recheck_deletes();
  }

  CopyContext& context_;
  const Load& load_;
  Reconciliation* reconciliation_;
  RecordLayout layout_;
  std::vector<int> key_;
  std::int64_t time_;  ///< of soft deletes and versions, in microseconds
  bool merges_;
  bool has_own_key_;  ///< the user's, which may repeat
  bool updates_in_place_;
  std::optional<KeySet> seen_;
  std::optional<KeySet> part_keys_;
  std::optional<KeySet> snapshot_keys_;  ///< as the copy spells them, since no lookup confirms a delete
  std::unique_ptr<KeyLookup> lookup_;
  std::optional<VersionFilter> versions_;
  std::int64_t row_count_ = 0;
  std::int64_t replayed_row_count_ = 0;
  std::unique_ptr<TargetTransaction> transaction_;
};

}  // namespace

std::int64_t run_load(CopyContext& context, const Load& load) { return Loader(context, load).run(); }

}  // namespace spile::pipeline
