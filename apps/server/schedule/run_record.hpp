#pragma once

#include <chrono>
#include <nlohmann/json.hpp>
#include <optional>

#include "spile/job.hpp"

namespace spile::server {

using RunTime = std::chrono::sys_time<std::chrono::milliseconds>;

RunTime get_current_time();
/// As in 2026-03-01T02:15:00.000Z; null for nullopt.
nlohmann::ordered_json format_run_time(std::optional<RunTime> time);

/// One attempt to run a job.
struct RunRecord {
  enum class Status { Running, Succeeded, Failed, Cancelled, Interrupted, Skipped };
  /// The stored and published names. Part of the history's format.
  static constexpr std::array<std::string_view, 6> status_names{"running",   "succeeded",   "failed",
                                                                "cancelled", "interrupted", "skipped"};
  enum class Trigger { Schedule, Missed, Resume, Manual, Verify };
  static constexpr std::array<std::string_view, 5> trigger_names{"schedule", "missed", "resume", "manual",
                                                                 "verify"};

  std::int64_t id = 0;
  std::string job;
  Trigger trigger = Trigger::Schedule;
  int attempt = 1;
  Status status = Status::Running;
  RunTime scheduled;
  RunTime started;
  std::optional<RunTime> finished;  ///< unknown if it was interrupted
  std::int64_t row_count = 0;
  std::optional<int> exit_status;
  Message failure;  ///< of the whole run or of its first failed entry

  std::string_view get_status_name() const { return status_names[std::to_underlying(status)]; }
  std::string_view get_trigger_name() const { return trigger_names[std::to_underlying(trigger)]; }
  std::optional<double> get_seconds() const;
  bool is_manual() const { return trigger == Trigger::Manual || trigger == Trigger::Verify; }

  /// Stores `message` without its secrets, and truncated.
  void set_failure(const Message& message);
  nlohmann::ordered_json to_json() const;
};

/// The part of an entry's report that the history keeps. It has no secret and a bounded size.
nlohmann::ordered_json summarize_entry(const JobEntryReport& entry);

/// The notes, bad rows and differences of an entry, which only administrators see. It has a bounded size.
class EntryDetails {
 public:
  void add_note(const std::string& text);
  void add_difference(const RowDifference& difference);
  void add_report(const RunReport& report);
  /// Null if there are none.
  const nlohmann::ordered_json& get_json() const { return json_; }

 private:
  void add_item(const char* list, nlohmann::ordered_json item);

  nlohmann::ordered_json json_;
  std::size_t byte_count_ = 0;
};

}  // namespace spile::server
