#include "config/job/toml_document.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <sstream>

#include "spile/error.hpp"
#include "spile/text.hpp"

namespace spile::config {
namespace {

/// Maps the parser's lines and columns, which count code points, to byte offsets.
class SourceText {
 public:
  explicit SourceText(const std::string& text) : text_(text) {
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (text[i] == '\n') line_starts_.push_back(i + 1);
    }
  }

  std::size_t get_line_start(std::size_t line) const {
    return line <= line_starts_.size() ? line_starts_[line - 1] : text_.size();
  }
  std::size_t get_offset(const toml::source_position& position) const {
    std::size_t offset = get_line_start(position.line);
    for (std::size_t column = 1; column < position.column && offset < text_.size(); ++column) {
      for (++offset; offset < text_.size() && (text_[offset] & 0xC0) == 0x80;) ++offset;
    }
    return offset;
  }
  std::string_view get_slice(std::size_t begin, std::size_t end) const {
    return std::string_view(text_).substr(begin, end - begin);
  }

  /// The comments between the items of arrays in `value`, each as a line.
  std::string extract_comments(const toml::node& value, const std::string& line_end) const {
    std::string comments;
    if (const toml::table* table = value.as_table()) {
      for (const auto& [key, child] : *table) comments += extract_comments(child, line_end);
    }
    if (!value.is_array()) return comments;
    std::size_t gap_start = get_offset(value.source().begin);
    const auto add_gap = [&](const toml::source_position& end) {
      for (const std::string& line : split(get_slice(gap_start, get_offset(end)), '\n')) {
        if (line.contains('#')) comments += std::string(trim(line.substr(line.find('#')))) + line_end;
      }
    };
    for (const toml::node& item : *value.as_array()) {
      add_gap(item.source().begin);
      comments += extract_comments(item, line_end);
      gap_start = get_offset(item.source().end);
    }
    add_gap(value.source().end);
    return comments;
  }

 private:
  const std::string& text_;
  std::vector<std::size_t> line_starts_{0};
};

/// A table that has a header or dotted keys.
bool is_block(const toml::node& node) { return node.is_table() && !node.as_table()->is_inline(); }

std::string format_value(const toml::node& value) {
  using enum toml::format_flags;
  std::ostringstream text;
  const auto* string = value.as_string();
  const bool needs_escapes = string != nullptr && string->get().find_first_of("\"\\") != std::string::npos;
  text << toml::toml_formatter(
      value, allow_unicode_strings | indent_array_elements | (needs_escapes ? allow_literal_strings : none));
  return text.str();
}

std::string format_key(const std::string& key) {
  const auto is_bare = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return !key.empty() && std::ranges::all_of(key, is_bare) ? key : format_value(toml::value(key));
}

std::string replace_value(const std::string& text, const toml::node& old_value, const toml::node& new_value,
                          const std::string& line_end) {
  const SourceText source(text);
  const auto& [begin, end, path] = old_value.source();
  const std::size_t line_start = source.get_line_start(begin.line);
  return text.substr(0, line_start) + source.extract_comments(old_value, line_end) +
         std::string(source.get_slice(line_start, source.get_offset(begin))) +
         replace_all(format_value(new_value), "\n", line_end) + text.substr(source.get_offset(end));
}

struct Removal {
  std::size_t end = 0;
  std::string comments;
};

/// Adds the headers and assignments that define `node`, by the offset of their lines.
void collect_removals(const SourceText& source, const toml::key& key, const toml::node& node,
                      const std::string& line_end, std::map<std::size_t, Removal>& removals) {
  const std::size_t line = node.source().begin.line;
  const std::size_t start = source.get_line_start(line);
  if (!is_block(node)) {
    removals[start] = {source.get_offset(node.source().end), source.extract_comments(node, line_end)};
    return;
  }
  const std::string_view header = source.get_slice(start, source.get_line_start(line + 1));
  if (trim(header).starts_with('[')) {
    // Behind the last key, since a quoted one may contain a bracket.
    const std::size_t key_end = key.source().begin.line == line ? source.get_offset(key.source().end) : start;
    removals[start].end = start + header.find(']', key_end - start) + 1;
  }
  for (const auto& [child_key, child] : *node.as_table())
    collect_removals(source, child_key, child, line_end, removals);
}

}  // namespace

TomlDocument::TomlDocument(std::string name, std::string text)
    : name_(std::move(name)), text_(std::move(text)), line_end_(text_.contains("\r\n") ? "\r\n" : "\n") {
  if (!text_.empty() && !text_.ends_with('\n')) text_ += line_end_;
  root_ = toml::parse(text_);
}

const toml::table* TomlDocument::find_table(const Path& path) const {
  const toml::table* table = &root_;
  for (const std::string& key : path) table = table != nullptr ? table->get_as<toml::table>(key) : nullptr;
  return table;
}

std::vector<std::string> TomlDocument::list_keys(
    const Path& path, const std::function<bool(const std::string&)>& matches) const {
  std::vector<std::string> keys;
  if (const toml::table* table = find_table(path)) {
    for (const auto& [key, node] : *table) {
      if (matches(std::string(key))) keys.emplace_back(key);
    }
  }
  return keys;
}

void TomlDocument::apply_change(const Path& path, const Edit& edit, std::vector<std::string> candidates) {
  toml::table expected = root_;
  toml::table* table = &expected;
  const toml::table* old_inline_table = nullptr;
  const toml::table* new_inline_table = nullptr;
  for (Path prefix; const std::string& key : path) {
    prefix.push_back(key);
    table = table->emplace<toml::table>(key).first->second.as_table();
    if (table == nullptr) throw UsageError({name_ + " has a setting named " + key, "choose another name"});
    if (old_inline_table == nullptr && table->is_inline())
      std::tie(old_inline_table, new_inline_table) = std::pair(find_table(prefix), table);
  }
  edit(*table);
  if (old_inline_table != nullptr)
    candidates = {replace_value(text_, *old_inline_table, *new_inline_table, line_end_)};
  for (std::string& candidate : candidates) {
    try {
      toml::table parsed = toml::parse(candidate);
      if (parsed != expected) continue;
      root_ = std::move(parsed);
      text_ = std::move(candidate);
      return;
    } catch (const toml::parse_error&) {
      continue;
    }
  }
  throw UsageError({"cannot make this change without rewriting " + name_, "make it in an editor"});
}

std::string TomlDocument::append_header(const std::string& text, const Path& path) const {
  const auto keys = path | std::views::transform(format_key) | std::ranges::to<std::vector>();
  const bool needs_space = !text.empty() && !text.ends_with(line_end_ + line_end_);
  return text + (needs_space ? line_end_ : "") + "[" + join(keys, ".") + "]" + line_end_;
}

void TomlDocument::add_table(const Path& path) {
  if (find_table(path) == nullptr) apply_change(path, [](toml::table&) {}, {append_header(text_, path)});
}

std::vector<std::string> TomlDocument::list_insertions(const Path& path, const std::string& line) const {
  const SourceText source(text_);
  const auto insert_after = [&](std::size_t line_number, std::string_view prefix) {
    return std::string(text_).insert(source.get_line_start(line_number + 1), std::string(prefix) + line);
  };
  const toml::table& table = *find_table(path);
  const toml::key* last_key = nullptr;
  std::size_t last_line = 0;
  for (const auto& [key, node] : table) {
    if (!is_block(node) && node.source().end.line > last_line)
      std::tie(last_key, last_line) = std::pair(&key, node.source().end.line);
  }
  if (last_key != nullptr) {
    // With the indentation and the dotted prefix of that key.
    const toml::source_position& begin = last_key->source().begin;
    return {insert_after(last_line,
                         source.get_slice(source.get_line_start(begin.line), source.get_offset(begin)))};
  }
  if (path.empty()) return {line + text_};
  return {insert_after(table.source().begin.line, ""), append_header(text_, path) + line};
}

void TomlDocument::set_value(const Path& path, const std::string& key, const toml::node& value) {
  const toml::node* old_value = find_table(path)->get(key);
  if (old_value != nullptr && is_block(*old_value)) {
    remove_key(path, key);
    old_value = nullptr;
  }
  const std::string line = replace_all(format_key(key) + " = " + format_value(value) + "\n", "\n", line_end_);
  apply_change(
      path, [&](toml::table& table) { table.insert_or_assign(key, value); },
      old_value != nullptr ? std::vector{replace_value(text_, *old_value, value, line_end_)}
                           : list_insertions(path, line));
}

void TomlDocument::remove_key(const Path& path, const std::string& key) {
  const auto found = find_table(path)->find(key);
  if (found == find_table(path)->end()) return;
  std::map<std::size_t, Removal> removals;
  collect_removals(SourceText(text_), found->first, found->second, line_end_, removals);
  std::string text = text_;
  for (const auto& [start, removal] : std::views::reverse(removals)) {
    const std::size_t next_line = text.find('\n', removal.end) + 1;
    const std::string comment(trim(std::string_view(text).substr(removal.end, next_line - removal.end)));
    text.replace(start, next_line - start, removal.comments + (comment.empty() ? "" : comment + line_end_));
  }
  // A table without a header ends with its last key.
  apply_change(path, [&](toml::table& table) { table.erase(key); }, {text, append_header(text, path)});
}

}  // namespace spile::config
