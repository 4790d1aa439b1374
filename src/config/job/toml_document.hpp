#pragma once

#include <toml++/toml.h>

#include <functional>
#include <string>
#include <vector>

namespace spile::config {

/// A TOML text, in which single keys are changed while all other lines and all comments stay. Each change is
/// parsed again, and throws UsageError unless it has had exactly its intended effect.
class TomlDocument {
 public:
  /// Keys as the text spells them, from the root.
  using Path = std::vector<std::string>;

  /// `text` must be valid TOML. `name` is for messages.
  TomlDocument(std::string name, std::string text);
  // A copy of the parsed nodes would lack their positions.
  TomlDocument(const TomlDocument&) = delete;
  TomlDocument& operator=(const TomlDocument&) = delete;
  ~TomlDocument() = default;

  const std::string& get_text() const { return text_; }
  /// Null if there is none. Any change invalidates it.
  const toml::table* find_table(const Path& path) const;
  /// The keys of the table `path` that `matches`.
  std::vector<std::string> list_keys(const Path& path,
                                     const std::function<bool(const std::string&)>& matches) const;

  /// Does nothing if it exists.
  void add_table(const Path& path);
  /// The table `path` must exist, here and below.
  void set_value(const Path& path, const std::string& key, const toml::node& value);
  void remove_key(const Path& path, const std::string& key);

 private:
  using Edit = std::function<void(toml::table&)>;

  /// Takes the first of `candidates` that equals the document after `edit` of the table `path`.
  void apply_change(const Path& path, const Edit& edit, std::vector<std::string> candidates);
  std::vector<std::string> list_insertions(const Path& path, const std::string& line) const;
  std::string append_header(const std::string& text, const Path& path) const;

  std::string name_;
  std::string text_;
  std::string line_end_;
  toml::table root_;
};

}  // namespace spile::config
