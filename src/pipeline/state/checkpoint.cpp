#include "pipeline/state/checkpoint.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "spile/error.hpp"
#include "targets/address.hpp"

namespace spile {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BadValue, field, value, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(BadRow, record, key, raw, faults, kept, fields)
}  // namespace spile

namespace spile::pipeline {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using namespace std::chrono_literals;

constexpr const char* checkpoint_directory_name = "checkpoints";
constexpr const char* state_name = "checkpoint.json";
constexpr std::chrono::milliseconds abandoned_after = std::chrono::days(30);

/// The lock file is next to the directory, since the directory is deleted and recreated.
fs::path prepare_lock_path(const fs::path& directory) {
  fs::create_directories(directory.parent_path());
  return directory.string() + ".lock";
}

std::string get_recent_fingerprint(const Json& state, const StateSettings& settings) try {
  const Timestamp started(std::chrono::seconds(state.at("started").get<std::int64_t>()));
  return now() - started < settings.max_checkpoint_age ? state.value("fingerprint", "") : "";
} catch (const Json::exception&) {
  return "";
}

}  // namespace

std::string read_checkpoint_fingerprint(const fs::path& directory, const StateSettings& settings) {
  return get_recent_fingerprint(read_state(directory / state_name), settings);
}

fs::path find_checkpoint_directory(const StateSettings& settings, const std::string& name) {
  return find_state_directory(settings, checkpoint_directory_name) / name;
}

fs::path prepare_checkpoint_directory(const StateSettings& settings, const std::string& name) {
  const fs::path all = create_state_directory(settings, checkpoint_directory_name);
  const auto oldest =
      fs::file_time_type::clock::now() - std::max(abandoned_after, settings.max_checkpoint_age);
  for (const auto& entry : fs::directory_iterator(all)) {
    std::error_code error;
    const bool is_checkpoint =
        entry.is_directory(error) && fs::exists(entry.path().string() + ".lock", error);
    if (!is_checkpoint || entry.last_write_time(error) > oldest || error) continue;
    try {
      const FileLock unused(prepare_lock_path(entry.path()), "");
      fs::remove_all(entry.path(), error);
    } catch (const TargetError&) {  // NOLINT(bugprone-empty-catch): locked by another run
    }
  }
  return all / name;
}

Checkpoint::Checkpoint(fs::path directory, const std::vector<std::string>& fingerprints,
                       const StateSettings& settings, Day today)
    : directory_(std::move(directory)),
      lock_(prepare_lock_path(directory_), "the same command is still running"),
      saved_{
          .fingerprint = fingerprints[0], .attempt = generate_random_id(), .started = now(), .today = today} {
  resumed_ = load(fingerprints, settings);
  if (resumed_) return;
  fs::remove_all(directory_);
  fs::create_directories(directory_);
  save();
}

Checkpoint::~Checkpoint() {
  try {
    flush();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the last saved checkpoint is valid
  }
}

fs::path Checkpoint::get_spool_path(std::size_t index) const {
  return directory_ / fmt::format("rows-{}.arrows", index);
}

bool Checkpoint::load(const std::vector<std::string>& fingerprints, const StateSettings& settings) try {
  const Json state = read_state(directory_ / state_name);
  if (!std::ranges::contains(fingerprints, get_recent_fingerprint(state, settings))) return false;
  Saved saved{.fingerprint = saved_.fingerprint,
              .attempt = state.at("attempt"),
              .started = Timestamp(std::chrono::seconds(state.at("started").get<std::int64_t>())),
              .today = Day(std::chrono::days(state.at("today").get<int>())),
              .window = state.at("window"),
              .label = state.at("label"),
              .lengths = state.at("lengths"),
              .bad_rows = state.at("bad_rows"),
              .rejected = state.at("rejected")};
  if (state.contains("clock")) saved.clock = state["clock"].get<SapClock>();
  if (state.contains("part")) saved.position = Position{state["part"], state.at("remaining")};
  for (std::size_t i = 0; i < saved.lengths.size(); ++i) {
    std::error_code missing;
    if (std::cmp_less(fs::file_size(get_spool_path(i), missing), saved.lengths[i]) || missing)
      saved.label.clear();
  }
  saved_ = std::move(saved);
  earlier_bad_rows_ = saved_.bad_rows;
  had_rejects_ = saved_.rejected;
  return true;
} catch (const Json::exception&) {
  return false;
}

void Checkpoint::save() const {
  Json state{{"fingerprint", saved_.fingerprint},
             {"attempt", saved_.attempt},
             {"started", saved_.started.time_since_epoch().count()},
             {"today", saved_.today.time_since_epoch().count()},
             {"window", saved_.window},
             {"label", saved_.label},
             {"lengths", saved_.lengths},
             {"bad_rows", saved_.bad_rows},
             {"rejected", saved_.rejected}};
  if (saved_.clock) state["clock"] = *saved_.clock;
  if (saved_.position)
    state.update({{"part", saved_.position->part}, {"remaining", saved_.position->remaining}});
  write_state(directory_ / state_name, std::move(state));
}

SapClock Checkpoint::clock(const std::function<SapClock()>& read) {
  if (saved_.clock) return *saved_.clock;
  const SapClock first = read();
  saved_.clock = first;
  save();
  return first;
}

std::optional<Checkpoint::Position> Checkpoint::begin(std::int64_t window, std::string label,
                                                      const RecordLayout& layout) {
  flush();
  layout_ = layout;
  for (const Column& column : layout.columns) label += " " + column.format();
  label = compute_fingerprint(std::array{label, std::to_string(window)});
  if (label != saved_.label) {
    saved_.window = window;
    saved_.label = std::move(label);
    discard_rows();
  }
  return saved_.position;
}

void Checkpoint::replay(const std::function<void(const RecordBatch&)>& consume) const {
  for (std::size_t i = 0; i < saved_.lengths.size(); ++i) {
    if (saved_.lengths[i] == 0) continue;
    const auto spool = read_spool(get_spool_path(i), saved_.lengths[i]);
    while (const auto rows = spool->next()) consume(*rows);
  }
}

void Checkpoint::discard_rows() {
  spool_.reset();
  saved_.position.reset();
  const std::size_t files = std::exchange(saved_.lengths, {}).size();
  if (files > 0) save();
  for (std::size_t i = 0; i < files; ++i) fs::remove(get_spool_path(i));
}

void Checkpoint::add(std::vector<RecordBatch> rows, Position position, const Rejects& rejects) {
  std::int64_t bytes = std::ssize(position.remaining);
  for (const RecordBatch& batch : rows) bytes += batch.bytes(layout_);
  ++queued_count_;
  writer_.push(bytes, [this, rows = std::move(rows), position = std::move(position), &rejects]() mutable {
    if (!spool_ && !rows.empty()) {
      spool_.emplace(get_spool_path(saved_.lengths.size()), layout_);
      saved_.lengths.push_back(0);
    }
    for (const RecordBatch& batch : rows) spool_->write(batch);
    // While more parts are queued, one sync covers several of them.
    if (--queued_count_ > 0 && std::chrono::steady_clock::now() - saved_at_ < 200ms) return;
    if (spool_) saved_.lengths.back() = spool_->sync();
    saved_.position = std::move(position);
    saved_.rejected = saved_.rejected || rejects.rejected() > 0;
    saved_.bad_rows = earlier_bad_rows_;
    saved_.bad_rows.append_range(rejects.rows());
    save();
    saved_at_ = std::chrono::steady_clock::now();
  });
}

void Checkpoint::restore_bad_rows(Rejects& rejects) {
  flush();
  const auto identity = [](const BadRow& row) { return row.key.empty() ? row.raw : row.key; };
  std::set<std::string> known;
  for (const BadRow& row : rejects.rows()) known.insert(identity(row));
  for (BadRow& row : std::exchange(earlier_bad_rows_, {})) {
    if (known.insert(identity(row)).second) rejects.add(row);
  }
  // The target may have rejected a row after the last part was saved.
  if (rejects.rejected() + rejects.kept() == 0) return;
  saved_.rejected = saved_.rejected || rejects.rejected() > 0;
  saved_.bad_rows = rejects.rows();
  save();
}

void Checkpoint::discard_load() {
  flush();
  saved_.bad_rows.clear();
  saved_.rejected = saved_.rejected && saved_.window > 0;
  discard_rows();
  save();
}

void Checkpoint::remove() {
  flush();
  spool_.reset();
  // The state file is deleted last, so that a run killed before that still counts as unfinished.
  for (std::size_t i = 0; i < saved_.lengths.size(); ++i) fs::remove(get_spool_path(i));
  fs::remove_all(directory_);
}

}  // namespace spile::pipeline
