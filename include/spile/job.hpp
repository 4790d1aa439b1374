#pragma once

#include <map>

#include "spile/spile.hpp"

namespace spile {

class JobRunner;

/// The exit status of a verification that has found differences.
inline constexpr int mismatch_exit_status = 9;

/// The state of one entry of a job.
struct JobEntryReport {
  enum class State { NotStarted, Started, Done, DoneBefore, Failed, Skipped };

  std::string name;
  State state = State::NotStarted;
  RunReport run;    ///< if it is Done
  Message failure;  ///< also says why a verification has skipped it
  int exit_status = 0;
  bool is_retryable = false;  ///< it has failed, and another attempt is safe and may succeed

  /// One JSON object, with secrets redacted.
  std::string to_json() const;
};

struct JobReport {
  std::filesystem::path job;
  bool has_run = true;  ///< false after `explain` or `dry-run`; each entry then has its plan
  std::vector<JobEntryReport> entries;
  std::vector<std::string> notes;
  double seconds = 0;
  bool is_verification = false;

  /// With those that a stopped run had done.
  std::int64_t count_done() const;
  std::int64_t count_rows() const;
  std::vector<std::string> list_failed() const;
  /// The verified entries whose copy differs from SAP and was not repaired.
  std::vector<std::string> list_differing() const;
  std::vector<std::string> list_skipped() const;
  /// That of Cancelled if an entry was not started, else that of the first failed entry, else
  /// mismatch_exit_status if a copy differs.
  int get_exit_status() const;
  /// The content of the `report` file; without `has_entries`, only the totals.
  std::string to_json(bool has_entries = true) const;
  std::string format_summary() const;
};

/// Each may be empty. They are called from the job's threads, one at a time.
struct JobListener {
  std::function<void(const JobEntryReport&)> on_state_change;
  std::function<void(const std::string& name, const std::string& message)> on_warning;
  std::function<void(const std::string& name, const RowDifference&)> on_difference;
  /// After each batch, with the cumulative row count of the entry.
  std::function<void(const std::string& name, std::int64_t rows)> on_progress;
};

/// Whether another attempt may succeed after an error with `exit_status`, if nobody corrects anything.
bool is_transient_failure(int exit_status);

/// What the earlier attempts of one run have settled. Job::run() reads and updates it.
struct JobAttempts {
  std::optional<std::chrono::sys_days> today;           ///< of the first attempt
  std::map<std::string, JobEntryReport> final_reports;  ///< of the entries that a retry leaves out, by name
};

/// Stands for spile::connect(), so that jobs can share connections.
using SystemConnector = std::function<System(const Options& connection_options)>;

/// A job file. Its relative paths start in its own directory.
class Job {
 public:
  /// `overrides` take precedence over the file's settings. Throws UsageError for any mistake that shows
  /// without SAP.
  explicit Job(const std::filesystem::path& path, const Options& overrides = {});

  /// The job-wide options.
  const Options& options() const;

  /// The first time of the job's `schedule` that is later than `after`; nullopt if it has no schedule.
  std::optional<std::chrono::sys_seconds> find_next_run(std::chrono::sys_seconds after) const;

  /// The options that connect each system that an entry reads, starting with that of connect().
  std::vector<Options> list_connection_options() const;

  /// Like spile::connect(), for the default system of the job, or if no entry reads that, for the first that
  /// one names. A dry run needs no system and no password.
  System connect(std::string_view password = {}) const;

  /// Copies the entries, several at a time and stops with the context of `system`, which stands for that of
  /// connect(). Any other system is connected here. An entry that fails does not stop the others. Throws
  /// TargetError if the job is running already.
  JobReport run(const System& system, const JobListener& listener = {}) const;

  /// Like run(), but every system comes from `connector`, and `stop` cancels the run. To retry it, pass the
  /// same `attempts` again: finished entries are then DoneBefore, and permanent failures stay Failed.
  JobReport run_attempt(const SystemConnector& connector, const std::stop_token& stop, JobAttempts& attempts,
                        const JobListener& listener = {}) const;

  /// Likewise compares each target with SAP. Entries that cannot be verified are Skipped.
  JobReport verify(const System& system, const JobListener& listener = {}) const;
  /// Like verify(), with the systems of run_attempt().
  JobReport verify_attempt(const SystemConnector& connector, const std::stop_token& stop,
                           const JobListener& listener = {}) const;

 private:
  std::shared_ptr<const JobRunner> runner_;
};

/// Creates and returns the private subdirectory `name` of the directory `state`, or of its default. Throws
/// UsageError or TargetError.
std::filesystem::path create_state_directory(const Options& options, std::string_view name);

/// The names and texts of options, as on a command line.
using Arguments = std::vector<std::pair<std::string, std::string>>;

/// Expands `${name}` as in a job file, from `var`, the dates, the environment and `table`, which may be
/// empty. The texts of `var`, `param` and commands stay as they are. Throws UsageError.
Options expand_arguments(const Arguments& arguments, std::string_view table);
/// The same for an SQL script.
std::string expand_query(std::string_view script, const Options& options);

}  // namespace spile
