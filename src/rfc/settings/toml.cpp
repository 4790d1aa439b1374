#include <fmt/format.h>

#include <toml++/toml.h>
#include <algorithm>

#include "common/text.hpp"
#include "common/text_file.hpp"
#include "platform/paths.hpp"
#include "rfc/settings/formats.hpp"
#include "rfc/settings/url.hpp"
#include "spile/option_specs.hpp"

namespace spile::rfc::settings {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> list_option_names() {
  std::vector<std::string> names;
  for (const OptionGroup& group : get_option_groups()) {
    for (const OptionSpec& option : group.options) names.emplace_back(option.name);
  }
  return names;
}

std::string format_value(const Entry& entry, std::string_view key, const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "1" : "0";
  entry.throw_usage_error(
      fmt::format("gives {} a value of the wrong kind in line {}", key, node.source().begin.line),
      "put it in quotes");
}

void set_option(const Entry& entry, Options& options, std::string_view key, const toml::node& node) {
  std::vector<std::string> values;
  if (const toml::array* items = node.as_array()) {
    for (const toml::node& item : *items) values.push_back(format_value(entry, key, item));
  } else {
    values.push_back(format_value(entry, key, node));
  }
  try {
    const OptionSpec::Kind kind = find_option(key).kind;
    if (values.size() > 1 && kind != OptionSpec::Kind::List && kind != OptionSpec::Kind::Repeated) {
      throw UsageError({.problem = fmt::format("{} takes one value", key)});
    }
    for (const std::string& value : values) options.set(key, value);
  } catch (const UsageError& error) {
    entry.throw_usage_error(
        fmt::format("has a mistake in line {}: {}", node.source().begin.line, error.problem()),
        error.remedy());
  }
}

void read_tables(Entry& entry, const toml::table& tables) {
  for (const auto& [name, settings] : tables) {
    if (!settings.is_table())
      entry.throw_usage_error("has a setting directly under tables", "write [NAME.tables.TABLE] above it");
    for (const auto& [key, node] : *settings.as_table()) {
      set_option(entry, entry.table_defaults[upper(trim(name))], key, node);
    }
  }
}

void read_setting(Entry& entry, std::string_view name, const toml::node& node, const fs::path& directory) {
  std::string option = lower(name);
  std::ranges::replace(option, '_', '-');
  if (const toml::table* tables = node.as_table()) {
    if (option != "tables")
      entry.throw_usage_error(fmt::format("has a section {}", name),
                              fmt::format("for a connection, write [{}]", name));
    return read_tables(entry, *tables);
  }
  const Key* key = find_key(name);
  if (option == "sap" || option == "url") {
    const auto address = parse_address(format_value(entry, name, node), entry.origin);
    if (!address)
      entry.throw_usage_error(fmt::format("has no URL in {}", name), "start it with rfc:// or https://");
    for (const auto& [part, value] : address->properties) entry.set(part, value);
  } else if ((key == nullptr || key->use == Key::Use::Sdk) && option != "property" &&
             std::ranges::contains(list_option_names(), option)) {
    set_option(entry, entry.defaults, name, node);
  } else if (key == nullptr && suggest_key(name).empty() &&
             !suggest_names(option, list_option_names()).empty()) {
    entry.throw_usage_error(fmt::format("has the unknown key '{}'", name),
                            suggest_names(option, list_option_names()));
  } else {
    std::string value = format_value(entry, name, node);
    if (key == nullptr || !key->secret) value = trim(value);
    if (key != nullptr && (key->name.ends_with("_file") || key->name == "sdk_home") && !value.empty()) {
      value = (directory / platform::expand_path(value)).string();
    }
    entry.set(name, value);
  }
}

}  // namespace

std::vector<Entry> read_toml(const fs::path& path) {
  toml::table file;
  try {
    file = toml::parse(read_text(path));
  } catch (const toml::parse_error& error) {
    // What the parser quotes may be part of a password.
    std::string_view reason = error.description().substr(0, error.description().find(", saw"));
    if (!reason.contains("expected")) reason = reason.substr(0, reason.find('\''));
    throw UsageError({fmt::format("{} is not valid TOML in line {}: {}", path.string(),
                                  error.source().begin.line, trim(reason)),
                      "write each setting as key = 'value'"});
  }
  std::vector<Entry> entries;
  for (const auto& [name, section] : file) {
    if (!section.is_table()) {
      throw UsageError(
          {fmt::format("line {} of {} belongs to no connection", section.source().begin.line, path.string()),
           "write [NAME] or [defaults] above it"});
    }
    const std::string entry_name(lower(name) == defaults_name ? defaults_name : trim(name));
    Entry& entry = entries.emplace_back(Entry{.name = entry_name, .origin = path.string()});
    entry.capture_error([&] {
      for (const auto& [key, node] : *section.as_table()) read_setting(entry, key, node, path.parent_path());
    });
  }
  return entries;
}

}  // namespace spile::rfc::settings
