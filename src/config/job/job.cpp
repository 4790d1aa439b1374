#include "config/job/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/catalog.hpp"
#include "common/text.hpp"
#include "common/text_file.hpp"
#include "config/getters.hpp"
#include "config/job/conflicts.hpp"
#include "config/job/field_rules.hpp"
#include "pipeline/state/store.hpp"
#include "spile/redaction.hpp"
#include "targets/db/database.hpp"

namespace spile::config {

namespace {

JobFile read_job_file(const std::filesystem::path& path, const std::optional<std::string>& text) {
  JobFile file(std::filesystem::absolute(path).lexically_normal(), JobFile::Kind::Job, text);
  if (file.sections().empty())
    throw UsageError({file.path().string() + " names no table", "add one as [tables.VBAK]"});
  return file;
}

}  // namespace

std::string respell_for_job(std::string_view message) {
  return respell_options(message, OptionSpelling::JobFile, is_job_override);
}

std::filesystem::path JobDefinition::get_base_directory() const {
  std::error_code ignored;
  const auto directory = file_.path().parent_path();
  return std::filesystem::equivalent(directory, ".", ignored) ? "" : directory;
}

JobSettings JobDefinition::get_settings() const {
  const Options options = resolve_paths(options_, get_base_directory());
  return {.run_mode = parse_run_mode(options),
          .state = parse_state_settings(options),
          .today = parse_window_settings(options).today,
          .parallel = find_number(options, "parallel"),
          .report_path = options.text("report"),
          .verify_report_path = overrides_.text("report"),
          .dbt_sources_path = options.text("dbt-sources")};
}

Options JobDefinition::get_inherited_options(const std::string& system) const {
  // Without the schedule, so that changing it invalidates no checkpoint.
  return remove_groups(systems_.get_options(system), {get_schedule_options()}).unset("var");
}

Options JobDefinition::get_connection_options(const std::string& system) const {
  Options options = resolve_paths(get_inherited_options(system), get_base_directory());
  if (!options.has("connection-directory"))
    options.set("connection-directory", get_base_directory().string());
  return options.flag("dry-run") ? with_system(options, dummy_system) : options;
}

std::string JobDefinition::compute_hash() const {
  return pipeline::compute_fingerprint(std::array{std::filesystem::weakly_canonical(file_.path()).string(),
                                                  pipeline::compute_fingerprint(options_.list("var")),
                                                  options_.text("only"), options_.text("today")});
}

CopyRequest JobDefinition::make_request(const JobEntry& entry) const {
  if (entry.failure) std::rethrow_exception(entry.failure);
  return parse_copy_request(entry.source, entry.options, get_base_directory());
}

CopyRequest JobDefinition::make_verify_request(const JobEntry& entry) const {
  if (entry.failure) std::rethrow_exception(entry.failure);
  return parse_verify_request(entry.source.text, Options(entry.options).unset("rejects"),
                              get_base_directory());
}

JobDefinition::JobDefinition(const std::filesystem::path& path, const Options& overrides,
                             const std::optional<std::string>& text)
    : file_(read_job_file(path, text)),
      overrides_(resolve_paths(overrides, std::filesystem::current_path())),
      systems_(file_, overrides_, make_variables(parse_window_settings(overrides_).today)),
      options_(systems_.get_options(systems_.get_main())) {
  try {
    schedule_ = parse_schedule(options_);
  } catch (const UsageError& error) {
    throw UsageError({file_.path().string() + ": " + error.problem(), error.remedy()});
  }
  std::vector<JobEntry> named;
  for (const auto& section : file_.sections()) {
    for (const std::string& system : systems_.list_for_section(section)) {
      const auto entries = make_entries(section, section.name, system, parse_window_settings(options_).today);
      if (!section.is_pattern()) named.append_range(entries);
    }
  }
  // A trace is written from the logon on, which is before the patterns are known.
  if (options_.has("trace")) check_file_uses(*this, named);
}

Variables JobDefinition::make_variables(Day today) const {
  return {parse_variables(overrides_), file_.declared(), today};
}

CopySource JobDefinition::make_source(const JobFile::Section& section, const std::string& name,
                                      const Variables& variables) const {
  using enum CopySource::Kind;
  if (section.is_query()) {
    const std::string path = file_.get_source_text(section, "query-file", variables);
    const JobFile::Setting& setting =
        section.settings.at(section.settings.contains("query") ? "query" : "query-file");
    try {
      const std::string script = variables.with_entry(name, "").expand_query(
          path.empty() ? join(setting.texts, "") : read_text(get_base_directory() / path));
      register_secrets_in(script);
      return {script, Query};
    } catch (const UsageError& error) {
      file_.throw_at_line(setting.line, error.problem(), error.remedy());
    }
  }
  if (const std::string function = file_.get_source_text(section, "function", variables); !function.empty())
    return {upper(function), Function};
  const std::string table = file_.get_source_text(section, "source", variables);
  return upper(table.empty() ? name : table);
}

std::vector<JobEntry> JobDefinition::make_entries(const JobFile::Section& section, const std::string& name,
                                                  const std::string& system, Day today) const {
  const Variables common = make_variables(today).with_builtin("sap", is_system_name(system) ? system : "");
  const CopySource source = make_source(section, name, common);
  const Options job_options = get_inherited_options(system);
  Options overrides = overrides_;
  for (const auto& [option, values] : overrides_.values()) {
    if (option == "var" || is_job_wide(option)) overrides.unset(option);
  }
  const auto targets = file_.list_targets(section, system);
  std::vector<JobEntry> entries;
  for (const auto& target : targets) {
    JobEntry entry{.name = name,
                   .line = section.line,
                   .source = source,
                   .base_name = name,
                   .system = system,
                   .target = target.name};
    if (systems_.list_for_section(section).size() > 1) entry.name += "@" + system;
    if (targets.size() > 1) entry.name += ":" + target.name;
    const Variables variables =
        common.with_entry(name, entry.is_query() ? name : source.text).with_builtin("target", target.name);
    Options& options = entry.options = file_.get_options(target, variables);
    for (const auto& [option, values] : overrides.values()) {
      options.unset(option);
      for (const std::string& value : values) options.set(option, value);
    }
    options.set("today", format_iso_date(today));
    if (entry.has_named_table() && !options.has("table") && upper(name) != source.text)
      options.set("table", name);
    // In a list of targets, these hold for those that can take them.
    if (targets.size() > 1 && !entry.has_named_table()) options.unset("table");
    if (targets.size() > 1 && !is_database(options.text("to"))) options.unset("reject-tables");
    if (section.settings.contains("memory") && !overrides_.has("memory"))
      file_.apply(section.settings.at("memory"), variables, options);
    options = options.over(job_options);
    if (entry.is_query()) {
      // A stopped query is run again, which only an append could not bear.
      if (!entry.appends()) options.unset("resume");
      if (section.settings.contains("query-file"))
        options.set("query-file", file_.get_source_text(section, "query-file", common));
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

JobEntry JobDefinition::make_first_entry(const JobFile::Section& section) const {
  return make_entries(section, section.name, systems_.list_for_section(section).front(), get_settings().today)
      .front();
}

bool JobDefinition::has_named_section(const std::string& name, const std::string& system) const {
  return std::ranges::any_of(file_.sections(), [&](const JobFile::Section& section) {
    return upper(section.name) == name && std::ranges::contains(systems_.list_for_section(section), system);
  });
}

void JobDefinition::add_matches(const System& connected, const JobFile::Section& section,
                                const std::string& system, Day today, std::vector<JobEntry>& entries) const {
  JobEntry pattern_entry = make_entries(section, section.name, system, today).front();
  try {
    // A CDS entity would repeat the rows of its SQL view.
    const auto tables = connected.tables(section.name, pattern_entry.options.over({{"kind", "table,view"}}));
    if (tables.empty())
      file_.throw_at_line(section.line, "no table matches " + section.name, "try it with `spile tables`");
    for (const TableEntry& table : tables) {
      const auto is_same = [&](const JobEntry& other) {
        return other.system == system && upper(other.base_name) == table.name;
      };
      if (has_named_section(table.name, system) || std::ranges::any_of(entries, is_same)) continue;
      for (JobEntry& entry : make_entries(section, table.name, system, today)) {
        // An entry for another system may have this name.
        if (std::ranges::contains(file_.sections(), entry.name, &JobFile::Section::name) ||
            std::ranges::contains(entries, entry.name, &JobEntry::name))
          entry.name.insert(table.name.size(),
                            "@" + (is_system_name(system) ? system : std::to_string(section.line)));
        entries.push_back(std::move(entry));
      }
    }
  } catch (const Cancelled&) {
    throw;
  } catch (const Error&) {
    pattern_entry.failure = std::current_exception();
    entries.push_back(std::move(pattern_entry));
  }
}

void JobDefinition::filter_entries(std::vector<JobEntry>& entries, bool complete) const {
  const auto selected_names = options_.list("only");
  const auto is_match = [](const JobEntry& entry, const std::string& name) {
    return upper(entry.name) == upper(name) || upper(entry.base_name) == upper(name) ||
           entry.source.text == upper(name);
  };
  for (const std::string& name : selected_names) {
    if (!complete ||
        std::ranges::any_of(entries, [&](const JobEntry& entry) { return is_match(entry, name); }))
      continue;
    std::vector<std::string> names;
    names.reserve(entries.size());
    for (const JobEntry& entry : entries) names.push_back(entry.name);
    throw UsageError({.problem = fmt::format("{} has no table {}", file_.path().string(), name),
                      .remedy = suggest_names(name, names)});
  }
  std::erase_if(entries, [&](const JobEntry& entry) {
    return !selected_names.empty() && std::ranges::none_of(selected_names, [&](const std::string& name) {
      return is_match(entry, name);
    });
  });
}

std::vector<JobEntry> JobDefinition::list_entries(const SystemLookup& get_system, Day today) const {
  std::vector<JobEntry> entries;
  for (const auto& section : file_.sections()) {
    for (const std::string& system : systems_.list_for_section(section)) {
      if (!section.is_pattern()) {
        entries.append_range(make_entries(section, section.name, system, today));
      } else if (get_system) {
        add_matches(get_system(system), section, system, today, entries);
      }
    }
  }
  if (get_system) require_matching_field_rules(*this, entries, get_system);
  for (JobEntry& entry : entries) {
    if (get_system && !entry.is_query())
      entry.options = get_system(entry.system).resolve_options(entry.source.text, entry.options);
  }
  check_output_conflicts(file_, entries);
  check_file_uses(*this, entries);
  filter_entries(entries,
                 get_system || std::ranges::none_of(file_.sections(), &JobFile::Section::is_pattern));
  return entries;
}

}  // namespace spile::config
