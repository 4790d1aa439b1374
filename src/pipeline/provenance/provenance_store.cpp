#include "pipeline/provenance/provenance_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/text.hpp"
#include "pipeline/state/state_table.hpp"
#include "pipeline/state/sync_state.hpp"
#include "targets/db/database.hpp"

namespace spile::pipeline {
namespace {

using Json = nlohmann::json;

class TableStore final : public ProvenanceStore {
 public:
  TableStore(std::shared_ptr<Target> target, const CopyRequest& request)
      : target_(std::move(target)),
        is_server_(get_database_path(request.target.address).empty()),
        // SQLite and DuckDB find a table by its name in any letter case.
        table_(*target_, is_server_ ? target_->table().table : lower(target_->table().table)) {}

  std::optional<Provenance> read() override {
    try {
      stored_ = read_entries();
    } catch (const TargetError&) {
      if (!is_server_) throw;  // on a server, the user may lack the privilege
    }
    return stored_;
  }

  void attach(RecordLayout&, LoadHooks& hooks, bool invalidates_watermarks, Update update) override {
    add_hook(hooks.prepare, [this, update, warn = hooks.events.warning](Database& database) {
      if (update(stored_) != stored_) prepare_table(database, warn);
    });
    add_hook(hooks.before_commit, [this, update, invalidates_watermarks](Database&) {
      if (!is_writable_) return;
      if (invalidates_watermarks) StateTable(*target_, target_->table().table).delete_watermarks();
      // Another run may have loaded the table before this one took its lock.
      const auto current = read_entries();
      stored_ = update(current);
      if (stored_ != current) write_entries(stored_->serialize());
    });
  }

 private:
  std::optional<Provenance> read_entries() {
    std::string text;
    for (const auto& [scope, chunk] : table_.read_entries()) {
      if (scope.starts_with(provenance_scope)) text += chunk;
    }
    return parse_provenance(text, table_.get_name().text());
  }

  void write_entries(const std::string& text) {
    table_.delete_entries([](const std::string& scope) { return scope.starts_with(provenance_scope); });
    for (std::size_t i = 0; i * StateTable::max_text_length < text.size(); ++i) {
      table_.write_entry(fmt::format("{}{:03}", provenance_scope, i),
                         text.substr(i * StateTable::max_text_length, StateTable::max_text_length));
    }
  }

  /// A user with privileges on the target table alone can still load it, unless that outdates a record.
  void prepare_table(Database& database, const std::function<void(const std::string&)>& warn) try {
    table_.create();
    if (!is_server_ || stored_) return;
    const std::string name = database.dialect().quote(table_.get_name());
    database.execute(fmt::format("INSERT INTO {0} SELECT * FROM {0} WHERE 1 = 0", name));
  } catch (const TargetError& error) {
    if (!is_server_) throw;
    is_writable_ = false;
    if (warn)
      warn("the source system and the amount scale of this table are not recorded: " + error.problem());
  }

  std::shared_ptr<Target> target_;
  bool is_server_;
  StateTable table_;
  std::optional<Provenance> stored_;
  bool is_writable_ = true;
};

class CommitStore final : public ProvenanceStore {
 public:
  explicit CommitStore(std::shared_ptr<Target> target) : target_(std::move(target)) {}

  std::optional<Provenance> read() override {
    return parse_provenance(target_->read_record().provenance, target_->name());
  }

  void attach(RecordLayout&, LoadHooks& hooks, bool, Update update) override {
    add_hook(hooks.update_record, [this, update](TableRecord& record) {
      record.provenance = update(parse_provenance(record.provenance, target_->name())).serialize();
    });
  }

 private:
  std::shared_ptr<Target> target_;
};

class MetadataStore final : public ProvenanceStore {
 public:
  explicit MetadataStore(std::shared_ptr<Target> target) : target_(std::move(target)) {}

  std::optional<Provenance> read() override {
    const auto layout = target_->read_stored_layout();
    return stored_ = parse_provenance(layout ? find_metadata(layout->metadata, key) : "", target_->name());
  }

  void attach(RecordLayout& layout, LoadHooks&, bool, Update update) override {
    layout.metadata.emplace_back(key, update(stored_).serialize());
  }

 private:
  static constexpr std::string_view key = "spile.provenance";

  std::shared_ptr<Target> target_;
  std::optional<Provenance> stored_;
};

/// The record is written before the file is renamed, so the state holds those of both file versions.
class StateFileStore final : public ProvenanceStore {
 public:
  StateFileStore(std::shared_ptr<Target> target, const CopyRequest& request)
      : target_(std::move(target)),
        state_(request.state),
        replaces_(request.target.mode == WriteMode::Replace),
        file_name_(compute_fingerprint(std::array{get_target_identity(*target_, request.target)}) + ".json") {
  }

  std::optional<Provenance> read() override {
    const Json state = read_state(find_state_directory(state_, directory_name) / file_name_);
    if (state.is_null() || !target_->exists()) return std::nullopt;
    const Json records = state.value("records", Json::object());
    const std::string checksum = choose_checksum(records, state.value("latest", ""));
    const std::string text = records.value(checksum, "");
    records_ = {{checksum, text}};
    return stored_ = parse_provenance(text, target_->name());
  }

  void attach(RecordLayout&, LoadHooks& hooks, bool, Update update) override {
    add_hook(hooks.before_publish, [this, update](const std::string& checksum) {
      Json records = records_;
      records_ = {{checksum, update(stored_).serialize()}};
      records.update(records_);
      try {
        write_state(create_state_directory(state_, directory_name) / file_name_,
                    {{"target", target_->name()}, {"latest", checksum}, {"records", std::move(records)}});
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): without a record, the next merge asks
      }
    });
  }

 private:
  static constexpr std::string_view directory_name = "provenance";

  /// The file of the `latest` record may never have been published. A replace keeps no row, so it reads the
  /// whole old file only if the records differ, and applies the latest one to a file that was edited.
  std::string choose_checksum(const Json& records, const std::string& latest) const {
    if (replaces_ && std::adjacent_find(records.begin(), records.end(), std::not_equal_to()) == records.end())
      return latest;
    const std::string checksum = target_->content_version();
    return replaces_ && !records.contains(checksum) ? latest : checksum;
  }

  std::shared_ptr<Target> target_;
  StateSettings state_;
  bool replaces_;
  std::string file_name_;
  Json records_ = Json::object();  ///< by the checksum of the file
  std::optional<Provenance> stored_;
};

}  // namespace

std::unique_ptr<ProvenanceStore> open_provenance_store(const std::shared_ptr<Target>& target,
                                                       const CopyRequest& request) {
  switch (target->get_kind()) {
    case Target::Kind::Table:
      return std::make_unique<TableStore>(target, request);
    case Target::Kind::LakehouseTable:
      return std::make_unique<CommitStore>(target);
    case Target::Kind::TextFile:
      return std::make_unique<StateFileStore>(target, request);
    case Target::Kind::WriteOnly:
      return nullptr;
    default:
      return std::make_unique<MetadataStore>(target);
  }
}

}  // namespace spile::pipeline
