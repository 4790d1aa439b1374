// The syntax of a job file.

#include "config/job/job_file.hpp"

#include <fmt/format.h>

#include <toml++/toml.h>
#include <algorithm>
#include <sstream>

#include "common/text.hpp"
#include "common/text_file.hpp"
#include "spile/error.hpp"

namespace spile::config {
namespace {

constexpr int format_version = 1;

std::vector<std::string> list_option_names(std::initializer_list<OptionGroup> groups,
                                           std::vector<std::string> names = {}) {
  for (const OptionGroup& group : groups) {
    for (const OptionSpec& option : group.options) names.emplace_back(option.name);
  }
  return names;
}

/// Whether [systems.NAME] may set the job-wide `option`.
bool is_per_system(const std::string& option) {
  static const auto names =
      list_option_names({get_connection_options()}, {"connections", "retries", "retry-wait"});
  return std::ranges::contains(names, option) && option != "trace" && option != "verbose";
}

const std::vector<std::string>& get_user_keys() {
  static const std::vector<std::string> names{"password-hash", "publish", "administrator"};
  return names;
}

const std::vector<std::string>& get_server_keys() {
  static const auto names = [] {
    auto all = list_option_names(
        {get_connection_options(), get_server_options(), get_publication_options(), get_value_options(),
         get_load_options(), get_reader_options(), get_change_options(), get_sql_options()},
        {"fields", "exclude", "where", "param", "key", "state", "source", "query", "description", "listen",
         "http-port"});
    constexpr std::string_view unsupported[] = {
        "hash-password", "no-browser",       "trace",       "rejects",  "row-numbers",
        "add-column",    "conversion-exits", "value-texts", "snapshot", "snapshot-passes",
        "full",          "system",           "analyze"};
    std::erase_if(all, [&](const std::string& name) { return std::ranges::contains(unsupported, name); });
    return all;
  }();
  return names;
}

const std::vector<std::string>& get_job_keys() {
  static const auto names = [] {
    auto all =
        list_option_names({get_connection_options(), get_selection_options(), get_target_options(),
                           get_each_options(), get_value_options(), get_load_options(), get_reader_options(),
                           get_window_options(), get_change_options(), get_resume_options(),
                           get_call_options(), get_sql_options(), get_schedule_options()},
                          {"parallel", "report", "json", "kind", "source", "function", "query"});
    std::erase_if(
        all, [](const std::string& name) { return name == "var" || name == "dry-run" || name == "analyze"; });
    return all;
  }();
  return names;
}

int get_line(const toml::node& node) { return static_cast<int>(node.source().begin.line); }

}  // namespace

bool is_job_wide(const std::string& option) {
  static const auto names = list_option_names(
      {get_connection_options(), get_resume_options(), get_schedule_options(), get_server_options()},
      {"today", "parallel", "report", "json", "connections", "retries", "retry-wait", "memory", "listen",
       "http-port"});
  return std::ranges::contains(names, option);
}

bool is_source_key(const std::string& key) {
  return key == "source" || key == "function" || key == "query" || key == "query-file";
}

bool is_section_key(const std::string& key) {
  return is_source_key(key) || key == "description" || key == "password-hash" || key == "administrator";
}

class JobFileParser {
 public:
  explicit JobFileParser(JobFile& file) : file_(file) {}

  void read(const toml::table& root) {
    for (const auto& [key, node] : root) {
      if (lower(key) == "version" && to_string_value(key, node) != std::to_string(format_version)) {
        file_.throw_at_line(get_line(node),
                            fmt::format("this Spile reads job files of version {}, not {}", format_version,
                                        to_string_value(key, node)),
                            "use a newer Spile");
      }
    }
    for (const auto& [key, node] : root) {
      const std::string lower_key = lower(key);
      if (lower_key == "tables") {
        read_tables(node);
      } else if (lower_key == "vars" && node.is_table()) {
        for (const auto& [name, value] : *node.as_table())
          file_.declared_[std::string(name)] = to_string_value(name, value);
      } else if (lower_key == "defaults" && node.is_table()) {
        for (const auto& [name, value] : *node.as_table())
          read_setting(Scope::Defaults, file_.defaults_, name, value);
      } else if (lower_key == "systems" && node.is_table()) {
        read_named_sections(Scope::System, *node.as_table(), file_.systems_);
      } else if (lower_key == "targets" && node.is_table() && !file_.is_server()) {
        read_named_sections(Scope::Target, *node.as_table(), file_.targets_);
      } else if (lower_key == "users" && node.is_table() && file_.is_server()) {
        read_named_sections(Scope::User, *node.as_table(), file_.users_);
      } else if (node.is_array_of_tables() || (node.is_table() && !node.as_table()->is_inline())) {
        const std::string hint =
            suggest_names(lower_key, std::vector<std::string>{"tables", "defaults", "vars", "systems",
                                                              file_.is_server() ? "users" : "targets"});
        file_.throw_at_line(get_line(node), fmt::format("there is no section [{}]", key.str()),
                            hint.empty() ? fmt::format("for a table, write [tables.{}]", key.str()) : hint);
      } else if (lower_key != "version") {
        read_setting(Scope::Defaults, file_.defaults_, key, node);
      }
    }
    std::ranges::stable_sort(file_.sections_, {}, &JobFile::Section::line);
  }

 private:
  using Settings = JobFile::Settings;
  using Section = JobFile::Section;
  enum class Scope { Defaults, System, Target, User, Entry };

  std::string to_string_value(std::string_view key, const toml::node& node) const {
    if (const auto* text = node.as_string()) return text->get();
    if (const auto* number = node.as_integer()) return std::to_string(number->get());
    if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
    if (const auto* date = node.as_date())
      return fmt::format("{:04}-{:02}-{:02}", date->get().year, date->get().month, date->get().day);
    file_.throw_at_line(get_line(node), fmt::format("{} has a value of the wrong type", key),
                        "give one value, in quotes");
  }

  std::vector<std::string> to_string_values(Scope scope, const std::string& option,
                                            const toml::node& node) const {
    std::vector<std::string> texts;
    if (option == "parameters" && node.is_table()) {
      std::ostringstream json;
      json << toml::json_formatter(node);
      texts.push_back(json.str());
    } else if (node.is_table() && !is_section_key(option) && find_option(option).value.contains('=')) {
      for (const auto& [name, value] : *node.as_table())
        texts.push_back(fmt::format("{}={}", name.str(), to_string_value(name, value)));
    } else if (const toml::array* items = node.as_array()) {
      const auto kind = is_section_key(option) ? OptionSpec::Kind::Text : find_option(option).kind;
      const bool takes_list =
          (option == "to" && scope != Scope::Target) || (option == "sap" && scope != Scope::System);
      if (items->size() > 1 && !takes_list && kind != OptionSpec::Kind::List &&
          kind != OptionSpec::Kind::Repeated) {
        file_.throw_at_line(get_line(node), option + " takes one value", "write it without [ ]");
      }
      for (const toml::node& item : *items) texts.push_back(to_string_value(option, item));
    } else if (std::string text = to_string_value(option, node); !text.empty()) {
      const bool bare =
          node.is_boolean() && !is_section_key(option) && !find_option(option).implicit_value.empty();
      if (!bare || text == "true")
        texts.push_back(bare ? std::string(find_option(option).implicit_value) : std::move(text));
    }
    return texts;
  }

  void check_scope(Scope scope, const std::string& option, int line) const {
    if (scope == Scope::User) return;
    if (option == "publish" && scope == Scope::Entry)
      file_.throw_at_line(line, "publish does not belong to one table", "move it above the first section");
    if (is_section_key(option) && scope != Scope::Entry)
      file_.throw_at_line(line, option + " belongs to one table", "move it below [tables.NAME]");
    if (scope == Scope::Defaults || !is_job_wide(option) ||
        (scope == Scope::System && is_per_system(option)) ||
        (scope == Scope::Entry && (option == "sap" || option == "memory")))
      return;
    file_.throw_at_line(
        line, option + " applies to the whole " + (file_.is_server() ? "server" : "job"),
        is_per_system(option) ? "move it to [defaults] or [systems.NAME]" : "move it to [defaults]");
  }

  void read_named_sections(Scope scope, const toml::table& sections,
                           std::map<std::string, Settings>& named) const {
    const std::string_view kind = scope == Scope::System ? "systems"
                                  : scope == Scope::User ? "users"
                                                         : "targets";
    for (const auto& [key, node] : sections) {
      const std::string name = lower(key);
      const int line = get_line(node);
      const auto is_allowed = [&](unsigned char character) {
        return std::isalnum(character) != 0 ||
               std::string_view(scope == Scope::User ? "_-.@" : "_-").contains(character);
      };
      if (!node.is_table() || name.empty() || !std::ranges::all_of(name, is_allowed)) {
        file_.throw_at_line(line,
                            fmt::format("[{}] holds sections with names of letters, digits, _ and -", kind),
                            fmt::format("write [{}.NAME], and its settings below", kind));
      }
      if (named.contains(name))
        file_.throw_at_line(line, fmt::format("[{}.{}] is defined twice", kind, name), "keep one");
      Settings& settings = named[name];
      for (const auto& [option, value] : *node.as_table()) read_setting(scope, settings, option, value);
      if (scope == Scope::Target && settings["to"].texts.empty())
        file_.throw_at_line(line, fmt::format("[targets.{}] has no address", name), "set `to` in it");
    }
  }

  void read_setting(Scope scope, Settings& settings, std::string_view key, const toml::node& node) const {
    const std::string option = replace_all(lower(trim(key)), "_", "-");
    const int line = get_line(node);
    const auto& known_keys = scope == Scope::User ? get_user_keys()
                             : file_.is_server()  ? get_server_keys()
                                                  : get_job_keys();
    if (!std::ranges::contains(known_keys, option)) {
      std::string hint = suggest_names(option, known_keys);
      if (file_.is_server() && std::ranges::contains(get_job_keys(), option))
        hint = "it belongs in a job file";
      if (option == "tables" || option == "version") hint = "put it above the first section";
      if (option == "password" || option == "passwd")
        hint = "use password-file, password-command or SAP_PASSWD";
      if (scope == Scope::User)
        hint = "a user has password-hash, from `spile serve --hash-password`, publish and administrator";
      file_.throw_at_line(line, fmt::format("there is no setting {}", key),
                          hint.empty() ? "settings have the names of the options of `spile read`" : hint);
    }
    check_scope(scope, option, line);
    if (!settings.emplace(option, JobFile::Setting{option, to_string_values(scope, option, node), line})
             .second)
      file_.throw_at_line(line, option + " is set twice", "keep one");
  }

  void add_sections(std::string_view names, int line, const Settings& settings) {
    for (const auto& part : split(names, ',')) {
      Section section{std::string(trim(part)), line, settings};
      const auto sources =
          std::ranges::count_if(settings, [](const auto& pair) { return is_source_key(pair.first); });
      if (sources == 0) section.name = upper(section.name);
      if (section.name.empty() || sources > (section.is_pattern() ? 0 : 1)) {
        file_.throw_at_line(line, "an entry needs a name, and reads one table, pattern, function or query",
                            "write [tables.VBAK], or [tables.orders] with source = 'VBAK'");
      }
      if (settings.contains("memory") && (!section.is_query() || file_.is_server()))
        check_scope(Scope::Target, "memory", settings.at("memory").line);
      if (std::ranges::contains(file_.sections_, upper(section.name),
                                [](const Section& other) { return upper(other.name); })) {
        file_.throw_at_line(line, section.name + " is defined twice",
                            "give the second entry a name of its own, with source = 'TABLE'");
      }
      file_.sections_.push_back(std::move(section));
    }
  }

  void read_tables(const toml::node& tables) {
    const auto throw_no_table = [&](const toml::node& node) {
      file_.throw_at_line(get_line(node), "this names no table",
                          "write [tables.VBAK], or tables = ['VBAK', 'VBAP']");
    };
    if (const toml::table* sections = tables.as_table()) {
      for (const auto& [name, node] : *sections) {
        if (!node.is_table()) throw_no_table(node);
        Settings settings;
        for (const auto& [key, value] : *node.as_table()) read_setting(Scope::Entry, settings, key, value);
        add_sections(name, get_line(node), settings);
      }
    } else if (const toml::array* names = tables.as_array()) {
      for (const toml::node& node : *names)
        node.is_string() ? add_sections(to_string_value("tables", node), get_line(node), {})
                         : throw_no_table(node);
    } else {
      add_sections(to_string_value("tables", tables), get_line(tables), {});
    }
  }

  JobFile& file_;
};

JobFile::JobFile(const std::filesystem::path& path, Kind kind, const std::optional<std::string>& text)
    : path_(path), kind_(kind) {
  if (path.empty() && is_server()) return;
  try {
    JobFileParser(*this).read(toml::parse(text ? *text : read_text(path)));
  } catch (const toml::parse_error& error) {
    // What the parser quotes may be part of a password.
    std::string_view reason = error.description().substr(0, error.description().find(", saw"));
    if (!reason.contains("expected")) reason = reason.substr(0, reason.find('\''));
    throw_at_line(static_cast<int>(error.source().begin.line),
                  fmt::format("this is not valid TOML: {}", trim(reason)),
                  R"(write key = 'value' with straight quotes, and a name with / or * as [tables."T00*"])");
  }
}

}  // namespace spile::config
