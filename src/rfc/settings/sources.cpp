#include "rfc/settings/sources.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"
#include "rfc/settings/formats.hpp"

namespace spile::rfc::settings {
namespace {

namespace fs = std::filesystem;

/// In any letter case, since these files come from Windows.
std::vector<fs::path> list_files_with_suffix(const fs::path& directory, std::string_view suffix) {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const auto& file : fs::directory_iterator(directory, ignored)) {
    if (lower(file.path().generic_string()).ends_with(lower(suffix))) found.push_back(file.path());
  }
  std::ranges::sort(found);
  return found;
}

/// Returns the file that the variable `name` points to, directly or by its directory; if it is unset, `file`
/// in `directory`.
Source locate_source(const std::string& name, const fs::path& directory, const std::string& file,
                     decltype(Source::reader) reader) {
  const std::string named = platform::get_env(name);
  if (std::error_code ignored; !named.empty() && !fs::is_directory(named, ignored))
    return {named, reader, true};
  const fs::path search_directory = named.empty() ? directory : fs::path(named);
  const auto found = list_files_with_suffix(search_directory, "/" + file);
  return {found.empty() ? search_directory / file : found.back(), reader, !named.empty()};
}

/// Removes surrounding quotes and a trailing comment.
std::string strip_quotes_and_comment(std::string_view value) {
  value = remove_trailing_comment(value);
  const bool quoted =
      value.size() >= 2 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'');
  return std::string(quoted ? value.substr(1, value.size() - 2) : value);
}

/// SAP's formats have neither quotes nor trailing comments, but users write them. In a secret they may be
/// part of the value.
void strip_entry_values(Entry& entry, bool strip_name) {
  std::string ambiguous_key;
  bool was_stripped = strip_name && strip_quotes_and_comment(entry.name) != entry.name;
  for (auto& [key, value] : entry.properties) {
    if (strip_quotes_and_comment(value) == value) continue;
    if (const Key* known = find_key(key); known == nullptr || known->secret) {
      ambiguous_key = key;
    } else {
      value = strip_quotes_and_comment(value);
      was_stripped = true;
    }
  }
  if (was_stripped) entry.name = strip_quotes_and_comment(entry.name);
  if (was_stripped && !ambiguous_key.empty()) {
    entry.throw_usage_error(
        "has quotes or a comment in several values, which may or may not belong to " + ambiguous_key,
        "take out those that do not belong to a value");
  }
}

void validate_third_party_entry(Entry& entry, bool strip_name) {
  strip_entry_values(entry, strip_name);
  // Otherwise any file in the working directory could run a command or disclose another file's content.
  for (const auto& [name, value] : entry.properties) {
    const Key* key = find_key(name);
    const bool is_spile_key =
        key != nullptr && (key->use == Key::Use::Spile || key->use == Key::Use::Password);
    if (is_spile_key && !key->secret && name != "transport") {
      entry.throw_usage_error("sets " + name, "move that to Spile's connections.toml");
    }
  }
}

}  // namespace

std::vector<Entry> Source::read() const {
  std::error_code error;
  const bool absent = fs::status(path, error).type() == fs::file_type::not_found;
  // A service account often cannot access the home directory that it inherits.
  if (!required && (absent || error == std::errc::permission_denied)) return {};
  std::vector<Entry> entries = reader(path);
  for (Entry& entry : entries) {
    if (entry.is_third_party)
      entry.capture_error([&] { validate_third_party_entry(entry, reader == read_ini); });
  }
  return entries;
}

std::vector<Source> get_toml_sources() {
  std::vector<Source> sources;
  if (const std::string named = platform::get_env("SPILE_CONNECTIONS_FILE"); !named.empty())
    sources.push_back({named, read_toml, true});
  for (const fs::path& directory : platform::list_config_directories()) {
    if (directory.is_absolute()) sources.push_back({directory / "spile/connections.toml", read_toml});
  }
  return sources;
}

std::vector<Source> get_all_sources(const fs::path& directory) {
  std::vector<Source> sources = get_toml_sources();
  std::error_code ignored;
  const fs::path local_directory = directory.empty() ? fs::current_path(ignored) : directory;
  sources.push_back(locate_source("RFC_INI", local_directory, "sapnwrfc.ini", read_ini));
  for (const fs::path& file : list_files_with_suffix(local_directory, ".jcoDestination"))
    sources.push_back({file, read_jco});
  const fs::path common = platform::get_env("APPDATA").empty()
                              ? local_directory
                              : fs::path(platform::get_env("APPDATA")) / "SAP/Common";
  sources.push_back(locate_source("SAPLOGON_LSXML_FILE", common, "SAPUILandscape.xml", read_landscape));
  return sources;
}

Entry read_environment() {
  Entry entry{.origin = "the environment"};
  for (const Key& key : get_keys()) {
    // Variables of these names tend to belong to other programs.
    if (std::ranges::contains(std::array<std::string_view, 4>{"url", "dest", "type", "trace"}, key.name))
      continue;
    std::string value = platform::get_env("SAP_" + upper(key.name));
    if (value.empty() && !key.alias.empty()) value = platform::get_env("SAP_" + upper(key.alias));
    // A file of variables that was saved on Windows leaves a carriage return.
    value = key.secret ? value.substr(0, value.find_last_not_of("\r\n") + 1) : std::string(trim(value));
    if (!value.empty()) entry.set(key.name, value);
  }
  return entry;
}

}  // namespace spile::rfc::settings
