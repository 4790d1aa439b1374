#include "config/job/document.hpp"

#include <algorithm>
#include <ranges>

#include "common/text.hpp"
#include "common/text_file.hpp"
#include "config/job/job.hpp"
#include "config/job/toml_document.hpp"
#include "filter/name_pattern.hpp"
#include "platform/file.hpp"
#include "spile/redaction.hpp"
#include "targets/atomic_file.hpp"

namespace spile::config {
namespace {

namespace fs = std::filesystem;
using Path = TomlDocument::Path;

constexpr const char* redacted = "***";

std::string normalize_key(std::string_view key) { return replace_all(lower(trim(key)), "_", "-"); }

bool is_command(std::string_view key) { return normalize_key(key).ends_with("-command"); }

/// A variable in place of a secret is none.
std::string redact_literal_secrets(const std::string& text) {
  std::string literals = text;
  for (std::size_t start = 0; (start = literals.find("${", start)) != std::string::npos;)
    literals.replace(start, std::min(literals.find('}', start), literals.size()) - start + 1, redacted);
  return redact_secrets(literals) == literals ? text : redact_secrets(text);
}

/// Whether `text` has the variable `name` in place of a secret.
bool is_secret_variable(const std::string& text, const std::string& name) {
  const std::string marker = "value-of-the-variable";
  return std::ranges::any_of(
      split(replace_all(text, "${" + name + "}", marker), '\n'),
      [&](const auto& line) { return line.contains(marker) && !redact_secrets(line).contains(marker); });
}

SettingTexts redact_settings(const JobFile::Settings& settings) {
  SettingTexts texts;
  for (const auto& [option, setting] : settings) {
    if (setting.line == 0) continue;
    for (texts[option]; const std::string& text : setting.texts)
      texts[option].push_back(is_command(option) ? redacted : redact_literal_secrets(text));
  }
  return texts;
}

void redact_commands(TomlDocument& document, const Path& path) {
  for (const std::string& key : document.list_keys(path, [](const auto&) { return true; })) {
    Path child = path;
    child.push_back(key);
    if (document.find_table(child) != nullptr) {
      redact_commands(document, child);
    } else if (is_command(key)) {
      document.set_value(path, key, toml::value(redacted));
    }
  }
}

/// An array with the one value that a person would write for `texts`.
toml::array make_value(const std::string& option, const std::vector<std::string>& texts) {
  using enum OptionSpec::Kind;
  const auto kind = is_section_key(option) ? Text : find_option(option).kind;
  toml::array holder;
  if (texts.size() > 1) {
    toml::array items;
    items.insert(items.cend(), texts.begin(), texts.end());
    holder.push_back(std::move(items));
  } else if (const std::string text = join(texts, ""); kind == Flag && (text == "true" || text == "false")) {
    holder.push_back(text == "true");
  } else if (const auto number = parse_integer(text); kind == Integer && number) {
    holder.push_back(*number);
  } else {
    holder.push_back(text);
  }
  return holder;
}

class TomlJobDocument final : public JobDocument {
 public:
  TomlJobDocument(const fs::path& path, const std::string& text)
      : file_(path, JobFile::Kind::Job, text), document_(path.string(), text) {}

  SettingTexts get_defaults() const override { return redact_settings(file_.get_defaults()); }

  std::vector<JobSection> list_sections() const override {
    std::vector<JobSection> sections;
    for (const JobFile::Section& section : file_.sections()) {
      JobSection& listed = sections.emplace_back(section.name, "", redact_settings(section.settings));
      const auto get_first = [&](const char* key) {
        for (const auto* settings : {&section.settings, &file_.get_defaults()}) {
          if (settings->contains(key) && !settings->at(key).texts.empty())
            return settings->at(key).texts.front();
        }
        return std::string();
      };
      const JobFile::Target target = file_.list_targets(section, get_first("sap")).front();
      for (const JobFile::Settings& layer : target.layers | std::views::drop(1))
        listed.inherited_settings.merge(redact_settings(layer));
      listed.has_target_section = target.layers.size() > 3 && !target.layers[1].empty();
      if (!section.is_pattern() && !section.is_query() && !section.settings.contains("function"))
        listed.table = upper(get_first("source").empty() ? section.name : get_first("source"));
    }
    return sections;
  }

  std::string get_text() const override {
    TomlDocument copy(file_.path().string(), document_.get_text());
    redact_commands(copy, {});
    const Path variables = find_keys({}, "vars");
    for (const std::string& name : std::views::keys(file_.declared())) {
      if (is_secret_variable(document_.get_text(), name))
        copy.set_value(variables, name, toml::value(redacted));
    }
    std::vector<std::string> lines = split(copy.get_text(), '\n');
    std::ranges::transform(lines, lines.begin(), redact_literal_secrets);
    return join(lines, "\n");
  }

  void change_defaults(const SettingChanges& changes) override {
    const Path section = find_keys({}, "defaults");
    for (const auto& change : changes) {
      const bool is_at_top = !find_keys({}, change.first).empty();
      change_setting(is_at_top ? Path() : section, get_defaults(), change);
    }
    parse_document();
  }

  void change_section(const std::string& name, const SettingChanges& changes) override {
    const JobFile::Section* section = find_section(name);
    if (section != nullptr && changes.empty()) return;
    for (const JobFile::Section& other : file_.sections()) {
      // The new section would replace the pattern's settings, masks included.
      if (section == nullptr && other.is_pattern() && filter::matches_pattern(other.name, upper(name)))
        file_.throw_at_line(other.line, "the pattern " + other.name + " covers " + name + " already",
                            "give this entry another name");
    }
    const SettingTexts shown = section != nullptr ? redact_settings(section->settings) : SettingTexts();
    const Path path = prepare_section(name);
    document_.add_table(path);
    for (const auto& change : changes) change_setting(path, shown, change);
    parse_document();
  }

  void remove_section(const std::string& name) override {
    const Path path = prepare_section(get_section(name).name);
    document_.remove_key({path.front()}, path.back());
    parse_document();
  }

  Options get_options() const override { return define_job({}).options(); }

  ResolvedSection resolve_section(const std::string& name, const Options& overrides) const override {
    const JobDefinition job = define_job(overrides);
    const JobEntry entry = job.make_first_entry(get_section(name));
    return {entry.source.text, resolve_paths(entry.options, file_.path().parent_path()),
            job.get_connection_options(entry.system)};
  }

  std::optional<std::chrono::sys_seconds> find_next_run(std::chrono::sys_seconds after) const override {
    return define_job({}).get_schedule().transform(
        [&](const auto& schedule) { return schedule.find_next(after); });
  }

  void save() const override {
    const JobDefinition job = define_job({});
    for (const JobEntry& entry : job.list_entries({}, job.get_settings().today)) job.make_request(entry);
    if (has_new_secret_) platform::make_file_private(file_.path());
    write_file(file_.path(), document_.get_text());
  }

 private:
  JobDefinition define_job(const Options& overrides) const {
    return {file_.path(), overrides, document_.get_text()};
  }
  void parse_document() { file_ = JobFile(file_.path(), JobFile::Kind::Job, document_.get_text()); }

  /// The spellings of `name` in the table `path`.
  std::vector<std::string> find_keys(const Path& path, const std::string& name) const {
    return document_.list_keys(path,
                               [&](const auto& key) { return normalize_key(key) == normalize_key(name); });
  }

  const JobFile::Section* find_section(const std::string& name) const {
    const auto found = std::ranges::find(file_.sections(), upper(name),
                                         [](const auto& section) { return upper(section.name); });
    return found == file_.sections().end() ? nullptr : &*found;
  }

  const JobFile::Section& get_section(const std::string& name) const {
    if (const auto* section = find_section(name)) return *section;
    throw UsageError({.problem = file_.path().string() + " has no entry " + name});
  }

  /// Returns the path that the section `name` has or gets. A list of tables becomes sections first.
  Path prepare_section(const std::string& name) {
    const auto spellings = find_keys({}, "tables");
    const std::string tables = spellings.empty() ? "tables" : spellings.front();
    if (!spellings.empty() && document_.find_table({tables}) == nullptr) {
      document_.remove_key({}, tables);
      for (const JobFile::Section& section : file_.sections()) document_.add_table({tables, section.name});
    }
    const auto keys =
        document_.list_keys({tables}, [&](const auto& key) { return upper(trim(key)) == upper(name); });
    // Moving it into a section of its own could change the order of the job.
    if (keys.empty() && find_section(name) != nullptr) {
      file_.throw_at_line(find_section(name)->line, name + " shares its section with other tables",
                          "give it a section of its own in an editor");
    }
    return {tables, keys.empty() ? name : keys.front()};
  }

  /// `shown` are the settings of the table `path` as this class returns them.
  void change_setting(const Path& path, const SettingTexts& shown, const SettingChanges::value_type& change) {
    const std::string option = normalize_key(change.first);
    const auto& texts = change.second;
    const auto has_redaction = [](const auto& values) { return join(values, "").contains(redacted); };
    if (texts && has_redaction(*texts) &&
        (option == "to" || is_command(option) ||
         (shown.contains(option) && has_redaction(shown.at(option))))) {
      throw UsageError({option + " has *** in place of a secret",
                        "enter the secret again, or use a variable, as in ${PASSWORD}"});
    }
    for (const std::string& text : texts.value_or(std::vector<std::string>()))
      has_new_secret_ = has_new_secret_ || is_command(option) || redact_literal_secrets(text) != text;
    const auto keys = find_keys(path, option);
    const std::string key = keys.empty() ? option : keys.front();
    texts ? document_.set_value(path, key, make_value(option, *texts).front())
          : document_.remove_key(path, key);
  }

  JobFile file_;  ///< first, since it rejects invalid TOML
  TomlDocument document_;
  bool has_new_secret_ = false;
};

}  // namespace

std::unique_ptr<JobDocument> open_job_document(const fs::path& path, bool is_new) {
  return std::make_unique<TomlJobDocument>(fs::absolute(path).lexically_normal(),
                                           is_new ? "version = 1\n" : read_text(path));
}

}  // namespace spile::config
