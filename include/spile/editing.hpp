#pragma once

// Changes of job files and saved connections that keep their comments and all other settings.

#include <map>

#include "spile/spile.hpp"

namespace spile {

/// The texts of each option as a job file has them, before its variables are expanded. An empty list is `""`,
/// which unsets a default.
using SettingTexts = std::map<std::string, std::vector<std::string>>;
/// nullopt removes a setting.
using SettingChanges = std::map<std::string, std::optional<std::vector<std::string>>>;

struct JobSection {
  std::string name;
  std::string table;  ///< empty for a pattern, a function or a query
  SettingTexts settings;
  SettingTexts inherited_settings;  ///< from the defaults, its first system and its first target
  bool has_target_section = false;  ///< its `to` names a section, whose settings another address would lose
};

/// What a run would do for a section, with its first system and target. Paths start in the job's directory.
struct ResolvedSection {
  std::string table;
  Options options;
  Options connection_options;
};

/// A job file in memory. The texts that it returns have `***` for secrets and for commands that print them.
/// Its members throw UsageError. Use it from one thread at a time.
class JobDocument {
 public:
  virtual ~JobDocument() = default;

  virtual SettingTexts get_defaults() const = 0;
  virtual std::vector<JobSection> list_sections() const = 0;
  virtual std::string get_text() const = 0;

  virtual void change_defaults(const SettingChanges& changes) = 0;
  /// Adds the section if there is none of this name.
  virtual void change_section(const std::string& name, const SettingChanges& changes) = 0;
  virtual void remove_section(const std::string& name) = 0;

  /// As Job::options().
  virtual Options get_options() const = 0;
  /// `overrides` are those of Job. The section needs no target.
  virtual ResolvedSection resolve_section(const std::string& name, const Options& overrides) const = 0;
  /// As Job::find_next_run().
  virtual std::optional<std::chrono::sys_seconds> find_next_run(std::chrono::sys_seconds after) const = 0;

  /// Replaces the file atomically, unless the job has a mistake that shows without SAP. Also throws
  /// TargetError.
  virtual void save() const = 0;
};

/// Reads the job file `path`. With `is_new` it starts with an empty one instead.
std::unique_ptr<JobDocument> open_job_document(const std::filesystem::path& path, bool is_new);

/// A saved connection, by the keys of docs/connecting.md.
struct ConnectionDetails {
  std::filesystem::path path;  ///< of the user's connections.toml
  /// Those in that file; nullopt for the value of a secret or a password command.
  std::map<std::string, std::optional<std::string>> keys;
  /// Likewise those from other files, the environment and the defaults.
  std::map<std::string, std::optional<std::string>> inherited_keys;
  bool needs_password = false;  ///< it has none, and no other credential
};

/// For the connection that the option `sap` names.
ConnectionDetails describe_connection(const Options& options);

/// nullopt removes a key.
using KeyChanges = std::map<std::string, std::optional<std::string>>;

/// Adds or changes the entry `name` of the user's connections.toml, which becomes readable by its owner only.
/// One source of the password replaces the others. Throws UsageError or TargetError.
void save_connection(const std::string& name, const KeyChanges& changes);
void remove_connection(const std::string& name);

}  // namespace spile
