#pragma once

#include <filesystem>
#include <optional>

#include "config/job/variables.hpp"
#include "spile/option_specs.hpp"

namespace spile::config {

/// A job or a server's file as it is written, before its variables are filled in. All members throw
/// UsageError with the line.
class JobFile {
 public:
  struct Setting {
    std::string option;
    std::vector<std::string> texts;  ///< empty to unset a default
    int line = 0;
  };
  using Settings = std::map<std::string, Setting>;

  struct Section {
    std::string name;  ///< of a table, a pattern, or free if `source`, `function` or a query is set
    int line = 0;
    Settings settings;

    bool is_pattern() const { return name.find_first_of("*?") != std::string::npos; }
    bool is_query() const { return settings.contains("query") || settings.contains("query-file"); }
  };

  /// The settings of one entry for one of its targets.
  struct Target {
    std::string name;  ///< of its section, or else its number in the list, from 1
    Settings settings;
    std::vector<Settings> layers;  ///< from which `settings` were merged, in order of precedence
  };

  enum class Kind { Job, Server };

  /// For a server, `path` may be empty. `text` stands for the file's content.
  explicit JobFile(const std::filesystem::path& path, Kind kind = Kind::Job,
                   const std::optional<std::string>& text = {});

  bool is_server() const { return kind_ == Kind::Server; }
  /// A server's sections [users.NAME], by lower-case name.
  const std::map<std::string, Settings>& get_users() const { return users_; }
  const std::filesystem::path& path() const { return path_; }
  const Settings& get_defaults() const { return defaults_; }
  const std::vector<Section>& sections() const { return sections_; }
  const Variables::Values& declared() const { return declared_; }

  /// The job-wide options: connection, state and report, without `sap`.
  Options get_job_options(const Variables& variables) const;

  /// The values of `sap` in `section`, or in the defaults if that is null. Empty if it is not set there.
  std::vector<std::string> list_systems(const Section* section, const Variables& variables) const;
  /// The names of the sections [systems.NAME], in lower case.
  std::vector<std::string> list_system_names() const;
  /// The connection options in [systems.`system`]; empty if there is no such section.
  Options get_system_options(const std::string& system, const Variables& variables) const;

  /// The section's settings over those of `system`, and over the defaults, for each of its targets.
  std::vector<Target> list_targets(const Section& section, const std::string& system) const;
  /// The options of an entry. `variables` are those of the entry.
  Options get_options(const Target& target, const Variables& variables) const;
  void apply(const Setting& setting, const Variables& variables, Options& options) const;
  /// The value of `source`, `function` or `query-file`; empty if the section has none.
  std::string get_source_text(const Section& section, const std::string& key,
                              const Variables& variables) const;

  [[noreturn]] void throw_at_line(int line, std::string_view problem, std::string remedy) const;

 private:
  friend class JobFileParser;

  std::filesystem::path path_;
  Kind kind_;
  Variables::Values declared_;
  Settings defaults_;
  std::map<std::string, Settings> systems_;  ///< by lower-case name, as is the next
  std::map<std::string, Settings> targets_;
  std::map<std::string, Settings> users_;
  std::vector<Section> sections_;
};

/// Whether `option` holds for all entries, or for all of one system.
bool is_job_wide(const std::string& option);
/// Whether `key` says what an entry reads.
bool is_source_key(const std::string& key);
/// Whether `key` is no option, but belongs to its section.
bool is_section_key(const std::string& key);
/// Whether a value of `sap` is a name, as opposed to an address.
bool is_system_name(std::string_view system);

}  // namespace spile::config
