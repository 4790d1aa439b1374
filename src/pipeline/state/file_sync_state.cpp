// A file and its state cannot change atomically. So the state is written first, as pending, with the file's
// new version; the next run compares the actual version to decide which state is valid.

#include <nlohmann/json.hpp>

#include "pipeline/state/sync_state.hpp"

namespace spile::pipeline {
namespace {

using Json = nlohmann::json;

constexpr std::string_view directory_name = "targets";

std::string get_file_name(Target& target, const CopyRequest& request) {
  return compute_fingerprint(std::array{get_target_identity(target, request.target)}) + ".json";
}

class FileSyncStateStore final : public SyncStateStore {
 public:
  FileSyncStateStore(Target& target, const std::vector<std::string>& scopes, const CopyRequest& request)
      : scope_(scopes[0]),
        path_(create_state_directory(request.state, directory_name) / get_file_name(target, request)),
        lock_(path_.string() + ".lock", "another run is loading " + target.name()),
        state_(read_state(path_)) {
    if (state_.is_null()) state_ = Json::object();
    const std::string content = target.content_version();
    if (state_.contains("pending")) {
      const Json pending = state_["pending"];
      state_.erase("pending");
      if (pending.at("content") == content) state_ = pending;
      if (state_["content"] != content) {
        in_doubt_attempt_ =
            pending["entries"].value(scopes[find_scope(scopes, pending["entries"])], SyncState{}).attempt;
      }
    }
    const bool is_unchanged = !content.empty() && state_["content"] == content;
    const Json entries = state_.value("entries", Json::object());
    state_ = {{"target", target.name()}, {"content", content}, {"entries", Json::object()}};
    for (const auto& [name, entry] : entries.items()) {
      if (is_unchanged || name.starts_with(append_scope)) state_["entries"][name] = entry;
    }
    scope_index_ = find_scope(scopes, entries);
    const std::string& scope = scopes[scope_index_];
    entry_ = state_["entries"].value(scope, SyncState{});
    is_invalidated_ = entries.contains(scope) && !state_["entries"].contains(scope);
  }

  void attach(LoadHooks& hooks, std::function<Change()> make_change) override {
    add_hook(hooks.before_publish, [this, make_change = std::move(make_change)](const std::string& content) {
      Json pending = state_;
      pending["content"] = content;
      const Change change = make_change();
      for (const auto& entry : state_["entries"].items()) {
        if (change.invalidates_other_scopes && !entry.key().starts_with(append_scope))
          pending["entries"].erase(entry.key());
      }
      if (change.entry) pending["entries"][scope_] = *change.entry;
      state_["pending"] = std::move(pending);
      write_state(path_, state_);
    });
  }

  void mark_committed(bool /*is_last_load*/) override {
    state_ = Json(state_["pending"]);
    write_state(path_, state_);
  }

  void save_entry(const SyncState& entry) override {
    state_["entries"][scope_] = entry;
    write_state(path_, state_);
  }

 private:
  std::string scope_;
  std::filesystem::path path_;
  FileLock lock_;
  Json state_;
};

}  // namespace

std::unique_ptr<SyncStateStore> open_file_state_store(Target& target, const std::vector<std::string>& scopes,
                                                      const CopyRequest& request) {
  return std::make_unique<FileSyncStateStore>(target, scopes, request);
}

SyncStateKeys read_file_state_keys(Target& target, const CopyRequest& request) {
  Json state =
      read_state(find_state_directory(request.state, directory_name) / get_file_name(target, request));
  SyncStateKeys keys;
  for (const Json& entries : {Json(state["entries"]), Json(state["pending"]["entries"])}) {
    for (const auto& entry : entries.items()) keys.scopes.insert(entry.key());
  }
  return keys;
}

}  // namespace spile::pipeline
