#include "config/job/server.hpp"

#include <fmt/format.h>

#include <ranges>

#include "common/text_file.hpp"
#include "config/getters.hpp"
#include "filter/name_pattern.hpp"
#include "pipeline/state/store.hpp"
#include "sql/systems.hpp"

namespace spile::config {
namespace {

namespace fs = std::filesystem;

Options resolve_server_paths(const Options& input, const fs::path& directory) {
  Options options = resolve_paths(input, directory);
  for (const char* name : {"tls-certificate", "tls-key", "jobs", "job-directory"}) {
    if (!input.has(name)) continue;
    options.unset(name);
    for (const std::string& path : input.list(name)) options.set(name, (directory / path).string());
  }
  return options;
}

bool is_pattern(std::string_view name) { return name.find_first_of("*?") != std::string_view::npos; }

/// `grant` is NAME or SYSTEM.NAME, in upper case and with wildcards.
bool matches_grant(const std::string& grant, const std::string& system, const std::string& name) {
  const auto dot = grant.find('.');
  return (dot == std::string::npos || filter::matches_pattern(grant.substr(0, dot), upper(system))) &&
         filter::matches_pattern(grant.substr(dot + 1), name);
}

}  // namespace

std::optional<std::chrono::milliseconds> ViewDefinition::get_cache_time() const {
  const auto time = options.duration("cache");
  return time.count() > 0 ? std::optional(time) : std::nullopt;
}

bool ViewDefinition::is_incremental() const {
  return std::ranges::any_of(std::array{"changed-by", "changed-with", "changed-docs", "changed-fields"},
                             [&](const char* name) { return options.has(name); });
}

ViewDefinition ViewDefinition::with_query_options(const Options& query_options) const {
  ViewDefinition view = *this;
  if (query_options.values().empty()) return view;
  // As defaults, its masks may miss this table.
  view.options = Options().over(query_options).over(options);
  view.options.unset("cache");
  return view;
}

CopyRequest ViewDefinition::make_copy_request(const fs::path& path, const Options& server_options) const {
  Options load = select_options(options, {get_selection_options(), get_value_options(), get_change_options()})
                     .over(select_options(server_options, {get_resume_options()}));
  load.unset("rename").unset("column-names");
  load.set("to", path.string()).set("time-type", "time").set("max-deletes", "100%");
  if (is_incremental() && !load.has("deletes")) load.set("deletes", "remove");
  return parse_copy_request(table, load);
}

std::string ViewDefinition::compute_hash() const {
  std::vector<std::string> texts{table};
  for (const auto& [option, values] : options.values()) {
    if (option == "cache") continue;
    texts.push_back(option);
    texts.append_range(values);
  }
  return pipeline::compute_fingerprint(texts);
}

ServerDefinition::ServerDefinition(const fs::path& path, const Options& overrides)
    : file_(path.empty() ? path : fs::absolute(path).lexically_normal(), JobFile::Kind::Server),
      base_directory_(path.empty() ? fs::current_path() : file_.path().parent_path()),
      overrides_(resolve_server_paths(overrides, fs::current_path())),
      job_systems_(file_, overrides_, make_variables()),
      options_(resolve_server_paths(job_systems_.get_options(job_systems_.get_main()), base_directory_)) {
  if (overrides.has("trace"))
    throw UsageError({"--trace would record the rows of all users", "trace a `spile sql` instead"});
  for (const std::string& address : job_systems_.list_all()) add_system(address);
  const Options defaults = get_table_options(systems_.front(), {}, make_variables());
  query_settings_ =
      parse_copy_request({"", CopySource::Kind::Query},
                         select_options(defaults.over(options_), {get_sql_options(), get_load_options()}),
                         base_directory_)
          .query;
  query_settings_.base_directory.clear();
  if (file_.sections().empty() &&
      std::ranges::all_of(systems_, [](const auto& each) { return each.patterns.empty(); }))
    systems_.clear();
  if (systems_.empty() && !options_.has("jobs") && !options_.has("job-directory"))
    throw UsageError(
        {"there is nothing to serve", "name tables with --publish 'VB*,KNA1', or job files with --jobs"});
  for (const auto& [name, settings] : file_.get_users()) add_user(name, settings);
}

Variables ServerDefinition::make_variables() const {
  return {parse_variables(overrides_), file_.declared(), parse_window_settings({}).today};
}

void ServerDefinition::add_system(const std::string& address) {
  const bool has_name = std::ranges::contains(file_.list_system_names(), lower(address)) ||
                        (!systems_.empty() || file_.list_systems(nullptr, make_variables()).size() > 1);
  ServedSystem system{has_name ? lower(address) : "sap", address};
  if (!is_system_name(system.name) || sql::is_reserved_catalog_name(system.name) ||
      std::ranges::contains(systems_, system.name, &ServedSystem::name))
    throw UsageError({"each system of " + file_.path().string() + " needs a name that is not taken",
                      "put its address below [systems.NAME]; main, memory, system and temp are reserved"});
  for (const auto& section : file_.sections()) {
    if (!std::ranges::contains(job_systems_.list_for_section(section), address)) continue;
    system.sections.push_back(&section);
    if (section.is_pattern()) system.patterns.push_back(section.name);
    make_view(system, section, section.name);
  }
  for (const std::string& pattern : get_table_options(system, {}, make_variables()).list("publish")) {
    if (pattern.find_first_of("%\\") != std::string::npos)
      throw UsageError({"--publish has the pattern " + pattern, "the wildcards are * and ?"});
    system.patterns.push_back(upper(pattern));
  }
  make_view(system, {}, "the defaults");
  systems_.push_back(std::move(system));
}

void ServerDefinition::add_user(const std::string& name, const JobFile::Settings& settings) {
  const JobFile::Section section{.settings = settings};
  const auto get_text = [&](const char* key) {
    return file_.get_source_text(section, key, make_variables());
  };
  const std::string administrator = lower(get_text("administrator"));
  if (get_text("password-hash").empty() ||
      (!administrator.empty() && administrator != "true" && administrator != "false"))
    throw UsageError(
        {fmt::format("[users.{}] needs a password-hash, and administrator is true or false", name),
         "`spile serve --hash-password` prints the hash"});
  users_.push_back({name, get_text("password-hash"), administrator == "true"});
  const auto publish = settings.find("publish");
  if (publish == settings.end()) return;
  Options holder;
  file_.apply(publish->second, make_variables(), holder);
  auto& grants = grants_[name];
  for (const std::string& text : holder.list("publish")) {
    const std::string& grant = grants.emplace_back(upper(text));
    const std::string table = grant.substr(grant.find('.') + 1);
    const auto is_published_in = [&](const ServedSystem& system) {
      return matches_grant(grant, system.name, table) &&
             (is_pattern(table) || may_read("", system.name, table));
    };
    if (std::ranges::none_of(systems_, is_published_in)) {
      file_.throw_at_line(publish->second.line, fmt::format("{} of the user {} is not published", text, name),
                          "add it to the `publish` of the server or a system, of which a user gets a part");
    }
  }
}

std::int64_t ServerDefinition::get_max_sap_rows() const { return options_.number("max-sap-rows"); }

std::vector<std::string> ServerDefinition::list_systems() const {
  return {std::from_range, std::views::transform(systems_, &ServedSystem::name)};
}

const ServerDefinition::ServedSystem& ServerDefinition::get_system(const std::string& name) const {
  const auto found = std::ranges::find(systems_, name, &ServedSystem::name);
  if (found == systems_.end()) throw UsageError({.problem = "there is no system " + name});
  return *found;
}

Options ServerDefinition::get_connection_options(const std::string& system) const {
  const Options all = resolve_paths(job_systems_.get_options(get_system(system).address), base_directory_);
  Options options = select_options(all, {spile::get_connection_options()});
  for (const char* name : {"connections", "retries", "retry-wait"}) {
    if (all.has(name)) options.set(name, all.text(name));
  }
  return options.over({{"connection-directory", base_directory_.string()}});
}

const std::vector<std::string>& ServerDefinition::get_patterns(const std::string& system) const {
  return get_system(system).patterns;
}

Options ServerDefinition::get_table_options(const ServedSystem& system, const JobFile::Section& section,
                                            const Variables& variables) const {
  Options options = file_.get_options(file_.list_targets(section, system.address).front(), variables);
  Options overrides = overrides_;
  for (const std::string& option : std::views::keys(overrides_.values())) {
    if (is_job_wide(option) || option == "var") overrides.unset(option);
    // The caller's masks and names add to the file's.
    if (option != "mask" && option != "rename") options.unset(option);
  }
  return options.over(overrides);
}

ViewDefinition ServerDefinition::make_view(const ServedSystem& system, const JobFile::Section& section,
                                           const std::string& name) const {
  const Variables variables = make_variables().with_builtin("sap", system.name).with_entry(name, name);
  const auto get_text = [&](const char* key) { return file_.get_source_text(section, key, variables); };
  ViewDefinition view{.name = name, .description = get_text("description")};
  const auto fail = [&](std::string_view problem, std::string remedy) {
    if (section.line > 0) file_.throw_at_line(section.line, problem, remedy);
    throw UsageError({std::string(problem), std::move(remedy)});
  };
  if (section.is_query()) {
    const std::string path = get_text("query-file");
    view.query = variables.expand_query(path.empty() ? join(section.settings.at("query").texts, "")
                                                     : read_text(base_directory_ / path));
    view.options = file_.get_options({"", section.settings, {section.settings}}, variables);
    Options supported =
        select_options(view.options, {get_value_options(), get_load_options(), get_reader_options()});
    supported.unset("rename").unset("column-names");
    for (const std::string& option : std::views::keys(view.options.values())) {
      if (!supported.has(option))
        fail(option + " is no setting of a query",
             "write that in its SQL, or set it for a table that it reads");
    }
    return view;
  }
  view.table = upper(get_text("source").empty() ? name : get_text("source"));
  view.options = get_table_options(system, section, variables).unset("publish");
  if (view.is_incremental() && (!view.get_cache_time() || section.is_pattern()))
    fail("changes keep the cache of one table current",
         "name one table, and set cache to the time between loads");
  if (view.options.text("deletes") == "mark") fail("a cache cannot mark deleted rows", "leave deletes out");
  parse_scan_settings(view.options, base_directory_);
  return view;
}

std::vector<ViewDefinition> ServerDefinition::list_views(const std::string& system) const {
  std::vector<ViewDefinition> views;
  for (const JobFile::Section* section : get_system(system).sections) {
    if (!section->is_pattern()) views.push_back(make_view(get_system(system), *section, section->name));
  }
  return views;
}

bool ServerDefinition::may_read(const std::string& user, const std::string& system,
                                const std::string& name) const {
  const auto grants = grants_.find(user);
  if (grants != grants_.end() && std::ranges::none_of(grants->second, [&](const auto& grant) {
        return matches_grant(grant, system, name);
      }))
    return false;
  const ServedSystem& served = get_system(system);
  // SAP ignores blanks around a name, which would then miss its section.
  return trim(name) == name && !name.empty() &&
         (std::ranges::any_of(served.sections,
                              [&](const auto* section) { return upper(section->name) == name; }) ||
          std::ranges::any_of(served.patterns,
                              [&](const auto& pattern) { return filter::matches_pattern(pattern, name); }));
}

ViewDefinition ServerDefinition::get_view(const std::string& system, const std::string& name,
                                          bool ignores_queries) const {
  const ServedSystem& served = get_system(system);
  for (const JobFile::Section* section : served.sections) {
    if (upper(section->name) == name && !section->is_pattern() && !(ignores_queries && section->is_query()))
      return make_view(served, *section, section->name);
  }
  for (const JobFile::Section* section : served.sections) {
    if (section->is_pattern() && filter::matches_pattern(section->name, name))
      return make_view(served, *section, name);
  }
  return make_view(served, {}, name);
}

}  // namespace spile::config
