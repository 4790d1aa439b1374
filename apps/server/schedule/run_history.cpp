#include "server/schedule/run_history.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "server/http.hpp"

namespace spile::server {
namespace {

using SortedJson = nlohmann::json;

constexpr int format_version = 2;
constexpr int max_runs_per_job = 1000;
constexpr int max_entries = 100'000;
constexpr int max_details = 1000;
/// A stored time that is further ahead comes from a wrong clock, and would suspend the job.
constexpr std::chrono::hours max_clock_correction{3};

// Times are milliseconds since 1970.
constexpr std::string_view schema[] = {
    "CREATE TABLE jobs (name TEXT PRIMARY KEY, schedule TEXT NOT NULL, handled_until INTEGER NOT NULL)",
    R"(CREATE TABLE runs (
         id INTEGER PRIMARY KEY AUTOINCREMENT, job TEXT NOT NULL, run_trigger TEXT NOT NULL,
         attempt INTEGER NOT NULL, scheduled INTEGER NOT NULL, started INTEGER NOT NULL, status TEXT,
         finished INTEGER, row_count INTEGER, exit_status INTEGER, error TEXT, remedy TEXT))",
    "CREATE INDEX runs_by_job ON runs (job, id)",
    R"(CREATE TABLE entries (
         id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, name TEXT NOT NULL,
         summary TEXT NOT NULL, UNIQUE (run_id, name)))"};

// Since format 2.
constexpr std::string_view details_schema =
    "CREATE TABLE details (entry_id INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE, content TEXT "
    "NOT NULL)";

SortedJson to_parameter(RunTime time) { return time.time_since_epoch().count(); }

template <class Value>
SortedJson to_parameter(const std::optional<Value>& value) {
  if (!value) return nullptr;
  if constexpr (std::is_same_v<Value, RunTime>) {
    return to_parameter(*value);
  } else {
    return *value;
  }
}

RunTime read_time(const SortedJson& value) {
  return RunTime(std::chrono::milliseconds(value.get<std::int64_t>()));
}

template <class Enum>
Enum read_enum(std::span<const std::string_view> names, const SortedJson& value) {
  const auto found = std::ranges::find(names, value.get<std::string>());
  if (found == names.end())
    throw TargetError(
        {"the run history has the unknown value " + value.dump(), "remove it to start an empty one"});
  return static_cast<Enum>(found - names.begin());
}

RunRecord read_run(const SortedJson& row) {
  RunRecord run{.id = row["id"],
                .job = row["job"],
                .trigger = read_enum<RunRecord::Trigger>(RunRecord::trigger_names, row["run_trigger"]),
                .attempt = row["attempt"],
                .status = read_enum<RunRecord::Status>(RunRecord::status_names, row["status"]),
                .scheduled = read_time(row["scheduled"]),
                .started = read_time(row["started"]),
                .row_count = row["row_count"],
                .failure = {row["error"], row["remedy"]}};
  if (!row["finished"].is_null()) run.finished = read_time(row["finished"]);
  if (!row["exit_status"].is_null()) run.exit_status = row["exit_status"].get<int>();
  return run;
}

}  // namespace

RunHistory::RunHistory(const std::filesystem::path& path) : database_(path) {
  database_.run_transaction([&] {
    const int version = database_.execute("PRAGMA user_version").at(0)["user_version"];
    if (version > format_version) {
      throw UsageError({fmt::format("the run history {} has format {}, and this Spile knows format {}",
                                    path.string(), version, format_version),
                        "use the newer Spile that wrote it, or remove it to start an empty history"});
    }
    if (version == 0) {
      for (const std::string_view statement : schema) database_.execute(statement);
    }
    if (version < 2) database_.execute(details_schema);
    database_.execute(fmt::format("PRAGMA user_version = {}", format_version));
    database_.execute("UPDATE runs SET status = 'interrupted' WHERE status = 'running'");
  });
}

RunTime RunHistory::register_schedule(const std::string& job, const std::string& schedule, RunTime now) {
  const std::scoped_lock lock(mutex_);
  const auto rows = database_.execute(
      "SELECT handled_until FROM jobs WHERE name = ? AND schedule = ? AND handled_until < ?",
      {job, schedule, to_parameter(now + max_clock_correction)});
  if (!rows.empty()) return read_time(rows[0]["handled_until"]);
  database_.execute("REPLACE INTO jobs VALUES (?, ?, ?)", {job, schedule, to_parameter(now)});
  return now;
}

void RunHistory::add_run(RunRecord& run) {
  const std::scoped_lock lock(mutex_);
  database_.run_transaction([&] {
    run.id = database_
                 .execute(
                     "INSERT INTO runs (job, run_trigger, attempt, scheduled, started) "
                     "VALUES (?, ?, ?, ?, ?) RETURNING id",
                     {run.job, run.get_trigger_name(), run.attempt, to_parameter(run.scheduled),
                      to_parameter(run.started)})
                 .at(0)["id"];
    write_outcome(run);
    // A resumed run has the date of the stopped one, so it does not make up for later runs.
    if (run.attempt == 1 && run.trigger != RunRecord::Trigger::Resume && !run.is_manual()) {
      database_.execute("UPDATE jobs SET handled_until = max(handled_until, ?) WHERE name = ?",
                        {to_parameter(run.started), run.job});
    }
    remove_old_runs(run.job);
  });
}

void RunHistory::remove_old_runs(const std::string& job) {
  // The latest success stays, however many failures follow it.
  database_.execute(R"(DELETE FROM runs WHERE job = ?1
                         AND id <= (SELECT id FROM runs WHERE job = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)
                         AND id IS NOT (SELECT max(id) FROM runs 
                                        WHERE job = ?1 AND status = 'succeeded' AND run_trigger <> 'verify'))",
                    {job, max_runs_per_job});
  database_.execute(
      "DELETE FROM entries WHERE id <= (SELECT id FROM entries ORDER BY id DESC LIMIT 1 OFFSET ?)",
      {max_entries});
  database_.execute(
      "DELETE FROM details WHERE entry_id <= (SELECT entry_id FROM details ORDER BY 1 DESC LIMIT 1 OFFSET ?)",
      {max_details});
}

void RunHistory::write_outcome(const RunRecord& run) {
  database_.execute(
      "UPDATE runs SET status = ?, finished = ?, row_count = ?, exit_status = ?, error = ?, remedy = ? WHERE "
      "id = ?",
      {run.get_status_name(), to_parameter(run.finished), run.row_count, to_parameter(run.exit_status),
       run.failure.problem, run.failure.remedy, run.id});
}

void RunHistory::update_run(const RunRecord& run) {
  const std::scoped_lock lock(mutex_);
  write_outcome(run);
}

void RunHistory::set_entry(const RunRecord& run, const JobEntryReport& entry, const EntryDetails& details) {
  const std::string summary = summarize_entry(entry).dump();
  const std::scoped_lock lock(mutex_);
  database_.run_transaction([&] {
    database_.execute(
        "INSERT INTO entries (run_id, name, summary) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET summary = "
        "?3",
        {run.id, entry.name, summary});
    if (!details.get_json().is_null()) {
      database_.execute("REPLACE INTO details SELECT id, ? FROM entries WHERE run_id = ? AND name = ?",
                        {format_json(details.get_json()), run.id, entry.name});
    }
    write_outcome(run);
  });
}

std::vector<RunRecord> RunHistory::list_runs(const RunFilter& filter) const {
  const SortedJson status =
      filter.status ? SortedJson(RunRecord::status_names[std::to_underlying(*filter.status)]) : SortedJson();
  const std::scoped_lock lock(mutex_);
  const auto rows = database_.execute(
      R"(SELECT * FROM runs
         WHERE (?1 IS NULL OR job = ?1) AND (?2 IS NULL OR id < ?2) AND (?3 IS NULL OR status = ?3)
           AND NOT (?4 AND (status IN ('running', 'skipped') OR run_trigger = 'verify')) AND (?6 IS NULL OR id = ?6)
         ORDER BY id DESC LIMIT ?5)",
      {to_parameter(filter.job), to_parameter(filter.before_id), status, filter.needs_outcome ? 1 : 0,
       filter.limit, to_parameter(filter.id)});
  std::vector<RunRecord> runs;
  std::ranges::transform(rows, std::back_inserter(runs), read_run);
  return runs;
}

std::optional<RunRecord> RunHistory::find_latest_run(const RunFilter& filter) const {
  const std::vector<RunRecord> runs = list_runs(filter);
  return runs.empty() ? std::nullopt : std::optional(runs.front());
}

nlohmann::ordered_json RunHistory::list_entries(std::int64_t run_id) const {
  const std::scoped_lock lock(mutex_);
  auto entries = nlohmann::ordered_json::array();
  for (const SortedJson& row :
       database_.execute("SELECT summary FROM entries WHERE run_id = ? ORDER BY id", {run_id}))
    entries.push_back(nlohmann::ordered_json::parse(row["summary"].get<std::string>()));
  return entries;
}

nlohmann::ordered_json RunHistory::find_details(std::int64_t run_id, const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto rows = database_.execute(
      "SELECT content FROM entries JOIN details ON entry_id = id WHERE run_id = ? AND name = ?",
      {run_id, name});
  return nlohmann::ordered_json::parse(rows.empty() ? "null" : rows[0]["content"].get<std::string>());
}

}  // namespace spile::server
