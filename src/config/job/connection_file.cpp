#include "config/job/connection_file.hpp"

#include <fmt/format.h>

#include <ranges>

#include "catalog/catalog.hpp"
#include "common/text_file.hpp"
#include "config/job/toml_document.hpp"
#include "platform/file.hpp"
#include "rfc/settings/formats.hpp"
#include "rfc/settings/password.hpp"
#include "rfc/settings/saved.hpp"
#include "rfc/settings/sources.hpp"
#include "rfc/settings/url.hpp"
#include "spile/text.hpp"
#include "targets/atomic_file.hpp"

namespace spile::config {
namespace {

namespace fs = std::filesystem;
using namespace rfc::settings;

constexpr std::size_t max_name_bytes = 200;

Source get_user_source() {
  const std::vector<Source> sources = get_toml_sources();
  if (sources.empty()) throw UsageError({"there is no directory for connections.toml", "set HOME"});
  return sources.front();
}

bool is_same_name(std::string_view left, std::string_view right) {
  return upper(trim(left)) == upper(trim(right));
}

/// An empty one if the user's file has none.
Entry find_own_entry(const std::string& name) {
  for (Entry& entry : get_user_source().read()) {
    if (is_same_name(entry.name, name)) return entry;
  }
  return {};
}

/// The key's own name, or empty if `spelling` is no key of a connection.
std::string get_key_name(std::string_view spelling) {
  if (lower(spelling) == "sap") return "url";
  const Key* key = find_key(spelling);
  return key != nullptr ? std::string(key->name) : "";
}

bool is_password_source(std::string_view name) { return find_key(name)->use == Key::Use::Password; }

std::optional<std::string> hide_secret(const std::string& key, const std::string& value) {
  return is_secret(key, value) || key == "passwd_command" ? std::nullopt : std::optional(value);
}

void check_name(const std::string& name) {
  const std::string first_part = lower(name.substr(0, name.find(':')));
  if (name.empty() || name.size() > max_name_bytes || trim(name) != name ||
      name.find_first_of("=@\n") != std::string::npos || sanitize_control_chars(name) != name ||
      first_part == "sandbox" || first_part == dummy_system || first_part == defaults_name ||
      parse_address(name, "the name")) {
    throw UsageError({fmt::format("a connection cannot be named {:?}", name.substr(0, max_name_bytes)),
                      "use letters and digits, such as prod; sandbox, dummy and defaults are reserved"});
  }
}

/// The parts of a URL become keys, so that each can be changed alone.
KeyChanges split_url(std::string_view url) {
  const auto address = parse_address(url, "the URL");
  if (!address) throw UsageError({"the URL is incomplete", "start it with rfc:// or https://"});
  KeyChanges keys{{"url", std::nullopt}};
  for (const auto& [key, value] : address->properties) keys[key] = value;
  return keys;
}

KeyChanges normalize_changes(const KeyChanges& input) {
  KeyChanges changes;
  for (const auto& [spelling, value] : input) {
    const std::string name = get_key_name(spelling);
    if (name.empty()) throw UsageError({"a connection has no key " + spelling, suggest_key(spelling)});
    changes[name] = value;
  }
  if (changes.contains("url") && changes["url"]) {
    for (const auto& [name, value] : split_url(*changes["url"])) changes[name] = value;
  }
  const auto is_password = [](const auto& change) {
    return change.second && is_password_source(change.first);
  };
  const auto source_count = std::ranges::count_if(changes, is_password);
  if (source_count > 1) throw UsageError({"a connection has one source of its password", "keep one"});
  for (const Key& key : get_keys()) {
    if (source_count == 1 && is_password_source(key.name)) changes.try_emplace(std::string(key.name));
  }
  return changes;
}

/// A stored password must not reach another system or lock another user.
void require_new_password(const Entry& old_entry, const KeyChanges& changes) {
  if (!old_entry.has("passwd") || changes.contains("passwd")) return;
  for (const auto& [name, value] : changes) {
    const bool selects_account = find_key(name)->use == Key::Use::Address || name == "url" ||
                                 name == "wshost" || name == "wsport" || name == "user" || name == "client";
    if (selects_account && value.value_or("") != old_entry.get(name))
      throw UsageError({name + " has changed, so the saved password no longer applies", "enter it again"});
  }
}

class ConnectionFile {
 public:
  explicit ConnectionFile(const std::string& name)
      : entry(find_own_entry(name)),
        path_(get_user_source().path),
        document_(path_.string(), fs::exists(path_) ? read_text(path_) : "") {
    const auto keys = document_.list_keys({}, [&](const auto& key) { return is_same_name(key, name); });
    section_ = {keys.empty() ? name : keys.front()};
  }

  void change_keys(KeyChanges changes) {
    document_.add_table(section_);
    for (const std::string& key : find_spellings("url"))
      changes.merge(split_url((*document_.find_table(section_))[key].value_or("")));
    for (const auto& [name, value] : changes) {
      const auto keys = find_spellings(name);
      if (value) document_.set_value(section_, keys.empty() ? name : keys.front(), toml::value(*value));
      for (const std::string& key : keys | std::views::drop(value ? 1 : 0))
        document_.remove_key(section_, key);
    }
  }

  void remove_entry() {
    if (entry.name.empty())
      throw UsageError(
          {path_.string() + " has no connection " + section_.front(), "remove it where it is defined"});
    document_.remove_key({}, section_.front());
  }

  void save() const {
    std::error_code ignored;
    fs::create_directories(path_.parent_path(), ignored);
    platform::make_file_private(path_);
    write_file(path_, document_.get_text());
  }

  const Entry entry;  ///< first, since reading it rejects invalid TOML

 private:
  std::vector<std::string> find_spellings(const std::string& name) const {
    return document_.list_keys(section_, [&](const auto& key) { return get_key_name(key) == name; });
  }

  fs::path path_;
  TomlDocument document_;
  TomlDocument::Path section_;
};

}  // namespace

ConnectionDetails describe_connection(const Options& options) {
  ConnectionDetails details{.path = get_user_source().path};
  const Entry own = find_own_entry(options.text("sap"));
  for (const auto& [key, value] : own.properties) details.keys[key] = hide_secret(key, value);
  if (own.load_error) return details;
  const Entry entry = choose_connection(options);
  for (const auto& [key, value] : entry.properties) {
    if (!details.keys.contains(key)) details.inherited_keys[key] = hide_secret(key, value);
  }
  details.needs_password = needs_password_prompt(entry);
  return details;
}

void save_connection(const std::string& name, const KeyChanges& changes) {
  check_name(name);
  const KeyChanges normalized = normalize_changes(changes);
  ConnectionFile file(name);
  require_new_password(file.entry, normalized);
  file.change_keys(normalized);
  file.save();
}

void remove_connection(const std::string& name) {
  check_name(name);
  ConnectionFile file(name);
  file.remove_entry();
  file.save();
}

}  // namespace spile::config
