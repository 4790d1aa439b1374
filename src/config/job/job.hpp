#pragma once

#include "config/job/entry.hpp"
#include "config/job/schedule.hpp"
#include "config/job/systems.hpp"

namespace spile::config {

struct JobSettings {
  RunMode run_mode = RunMode::Execute;
  StateSettings state;
  Day today;
  std::optional<std::int64_t> parallel;
  std::string report_path;
  std::string verify_report_path;  ///< only the caller's, since the file's report is that of its loads
  std::string dbt_sources_path;
};

/// A job file with the caller's options, which override the file's.
class JobDefinition {
 public:
  /// Returns the connections of a system that JobSystems names.
  using SystemLookup = std::function<System(const std::string& system)>;

  /// `text` stands for the file's content. Throws UsageError for any mistake that shows without SAP.
  JobDefinition(const std::filesystem::path& path, const Options& overrides,
                const std::optional<std::string>& text = {});
  JobDefinition(const JobDefinition&) = delete;
  JobDefinition& operator=(const JobDefinition&) = delete;
  ~JobDefinition() = default;

  const JobFile& file() const { return file_; }
  const JobSystems& get_systems() const { return systems_; }
  /// Where the file's relative paths start; empty if that is the working directory.
  std::filesystem::path get_base_directory() const;
  JobSettings get_settings() const;
  const std::optional<Schedule>& get_schedule() const { return schedule_; }
  Options get_connection_options(const std::string& system) const;
  /// Tells two runs of one file apart. Part of state format 1.
  std::string compute_hash() const;
  /// Both throw UsageError, or the entry's failure.
  CopyRequest make_request(const JobEntry& entry) const;
  CopyRequest make_verify_request(const JobEntry& entry) const;
  /// The job-wide options, with those of the main system.
  const Options& options() const { return options_; }

  /// The entries in file order, filtered by `only`. If `get_system` is empty, patterns are skipped. Throws
  /// UsageError if two entries would overwrite each other.
  std::vector<JobEntry> list_entries(const SystemLookup& get_system, Day today) const;

  /// The entry for the first system and target of `section`, which needs no target.
  JobEntry make_first_entry(const JobFile::Section& section) const;

 private:
  Variables make_variables(Day today) const;
  /// The job-wide options that the entries of `system` inherit.
  Options get_inherited_options(const std::string& system) const;
  CopySource make_source(const JobFile::Section& section, const std::string& name,
                         const Variables& variables) const;
  /// One entry for each target.
  std::vector<JobEntry> make_entries(const JobFile::Section& section, const std::string& name,
                                     const std::string& system, Day today) const;
  bool has_named_section(const std::string& name, const std::string& system) const;
  void add_matches(const System& connected, const JobFile::Section& section, const std::string& system,
                   Day today, std::vector<JobEntry>& entries) const;
  void filter_entries(std::vector<JobEntry>& entries, bool complete) const;

  JobFile file_;
  Options overrides_;
  JobSystems systems_;
  Options options_;
  std::optional<Schedule> schedule_;
};

/// Spells the options that a caller cannot override as a job file does.
std::string respell_for_job(std::string_view message);

}  // namespace spile::config
