// Not every database lets a transaction read its own writes. So the load transaction stores a lower bound of
// the row count, and a second transaction stores the content fingerprint: COUNT(*) and MAX(date).

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "common/text.hpp"
#include "pipeline/state/state_table.hpp"
#include "pipeline/state/sync_state.hpp"
#include "targets/db/database.hpp"

namespace spile::pipeline {
namespace {

using Json = nlohmann::json;

class DatabaseSyncStateStore final : public SyncStateStore {
 public:
  DatabaseSyncStateStore(Target& target, const std::vector<std::string>& scopes,
                         std::vector<std::string> dates)
      : target_(target),
        dialect_(target.database()->dialect()),
        table_(target, target.table().table),
        scope_(scopes[0]),
        dates_(std::move(dates)),
        appends_(scope_.starts_with(append_scope)) {
    auto entries = table_.read_entries();
    scope_index_ = find_scope(scopes, entries);
    const Json entry = parse_state(entries[scopes[scope_index_]], table_.get_name().text());
    Json content = parse_state(entries[content_scope], table_.get_name().text());
    const bool loaded = target_.get_columns().has_value();
    bool is_unchanged = false;
    if (loaded && !appends_) {
      const auto found =
          query_content_fingerprint(content.is_object() ? content.value("columns", dates_) : dates_);
      row_count_ = parse_integer(found[0]).value_or(0);
      is_unchanged = content.contains("least") ? row_count_ >= content["least"]
                                               : content.is_object() && content["witness"] == found;
    }
    is_clean_ = is_unchanged || appends_;
    is_provisional_ = content.contains("least");
    if (!entry.is_null() && loaded && is_clean_) entry_ = entry.get<SyncState>();
    is_invalidated_ = !entry.is_null() && !is_clean_;
  }

  void attach(LoadHooks& hooks, std::function<Change()> make_change) override {
    add_hook(hooks.prepare, [this](Database&) { table_.create(); });
    add_hook(hooks.before_commit, [this, make_change = std::move(make_change)](Database&) {
      const Change change = make_change();
      min_row_count_ = std::max(row_count_ - change.max_deleted_rows, change.rows);
      write_sync_state(change.entry);
      if (!appends_) write_entry(content_scope, {{"least", min_row_count_}});
    });
  }

  void mark_committed(bool is_last_load) override {
    is_clean_ = true;
    if (appends_) return;
    // A COUNT(*) after each window would make the cost quadratic.
    is_provisional_ = !is_last_load;
    row_count_ = min_row_count_;
    if (is_provisional_) return;
    const auto found = query_content_fingerprint(dates_);
    row_count_ = parse_integer(found[0]).value_or(0);
    Transaction transaction(database());
    // Fewer rows than the lower bound mean that another writer deleted rows during the run.
    is_invalid_ = is_invalid_ || row_count_ < min_row_count_;
    write_entry(content_scope, {{"columns", dates_}, {"witness", is_invalid_ ? Json() : Json(found)}});
    transaction.commit();
  }

  void save_entry(const SyncState& entry) override {
    table_.create();
    Transaction transaction(database());
    write_sync_state(entry);
    transaction.commit();
    min_row_count_ = row_count_;
    if (!is_clean_ || is_provisional_) mark_committed(true);
  }

 private:
  Database& database() const { return *target_.database(); }

  std::vector<std::string> query_content_fingerprint(const std::vector<std::string>& dates) const {
    const RecordLayout columns = target_.get_columns().value_or(RecordLayout{});
    std::string terms = "count(*)";
    for (const int match : match_columns(dates, columns)) {
      if (match >= 0) terms += fmt::format(", max({})", dialect_.quote(columns.columns[match].name));
    }
    return database()
        .query_strings(fmt::format("SELECT {} FROM {}", terms, dialect_.quote(target_.table())))
        .at(0);
  }

  void write_entry(const std::string& scope, const Json& state) {
    table_.write_entry(scope, serialize_state(state));
  }

  void write_sync_state(const std::optional<SyncState>& entry) {
    if (!is_clean_) table_.delete_watermarks();
    if (entry) write_entry(scope_, *entry);
  }

  Target& target_;
  const Dialect& dialect_;
  StateTable table_;
  std::string scope_;
  std::vector<std::string> dates_;
  bool appends_;
  bool is_clean_ = false;        ///< no invalid entries are stored
  bool is_provisional_ = false;  ///< the last load stopped before it stored its fingerprint
  bool is_invalid_ = false;
  std::int64_t row_count_ = 0;
  std::int64_t min_row_count_ = 0;
};

}  // namespace

std::unique_ptr<SyncStateStore> open_database_state_store(Target& target,
                                                          const std::vector<std::string>& scopes,
                                                          std::vector<std::string> dates) {
  return std::make_unique<DatabaseSyncStateStore>(target, scopes, std::move(dates));
}

SyncStateKeys read_database_state_keys(Target& target) try {
  SyncStateKeys keys;
  StateTable table(target, target.table().table);
  for (const auto& [scope, text] : table.read_entries()) {
    if (scope != content_scope) {
      if (!scope.starts_with(provenance_scope)) keys.scopes.insert(scope);
    } else if (const Json content = parse_state(text, table.get_name().text()); content.is_object()) {
      keys.dates = content.value("columns", keys.dates);
    }
  }
  return keys;
} catch (const TargetError&) {
  return {};  // a user who may not read SPILE_STATE has no watermark in it
}

}  // namespace spile::pipeline
