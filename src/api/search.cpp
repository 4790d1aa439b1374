#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "catalog/dictionary.hpp"
#include "catalog/long_texts.hpp"
#include "common/text.hpp"
#include "filter/evaluate.hpp"
#include "platform/system_info.hpp"
#include "scan/values.hpp"
#include "spile/spile.hpp"

namespace spile {
namespace {

using filter::Condition;
using filter::Op;

std::vector<std::string> get_table_classes(const Names& kinds) {
  static const std::map<std::string, std::vector<std::string>> classes{
      {"table", {"TRANSP", "POOL", "CLUSTER"}},
      {"transp", {"TRANSP"}},
      {"view", {"VIEW"}},
      {"cds", {"STOB"}},
      {"pool", {"POOL"}},
      {"cluster", {"CLUSTER"}},
      {"structure", {"INTTAB", "APPEND"}}};
  std::vector<std::string> found;
  for (const auto& kind : kinds) {
    const auto known = classes.find(lower(kind));
    if (known == classes.end()) {
      throw UsageError({.problem = fmt::format("--kind cannot be '{}'", kind),
                        .remedy = "give table, view, cds, pool, cluster or structure"});
    }
    found.append_range(known->second);
  }
  return found;
}

/// Without wildcards, `pattern` is a prefix if `is_prefix`, and else a whole name.
Condition make_pattern_condition(const Field& field, std::string_view pattern, bool is_prefix) {
  const bool has_wildcard = pattern.find_first_of("*?%") != std::string_view::npos;
  if (!has_wildcard && !is_prefix) return filter::compare(field, Op::Eq, upper(trim(pattern)));
  std::string like;
  for (const char c : upper(trim(pattern))) {
    if (c == '_' || c == '\\') like += '\\';
    like += c == '*' ? '%' : c == '?' ? '_' : c;
  }
  if (!has_wildcard) like += '%';
  return like == "%" ? Condition() : filter::like(field, like);
}

std::u16string fold_case(std::string_view text) { return platform::to_lower_case(to_utf16(text)); }

/// The dictionary tables for one class of objects.
struct Directory {
  const char* headers;
  const char* texts;
  const char* fields;
  const char* name_column;
  const char* class_column;
};
constexpr Directory table_directory{"DD02L", "DD02T", "DD03L", "TABNAME", "TABCLASS"};
constexpr Directory entity_directory{"DD02B", "DD02BT", "DD03ND", "STRUCOBJN", "STRUCOBJCLASS"};

class Search {
 public:
  Search(std::shared_ptr<Catalog> catalog, std::string_view pattern, const SearchSettings& settings)
      : catalog_(std::move(catalog)), pattern_(pattern), settings_(settings) {}

  /// The objects whose class meets `select_classes`, sorted by name.
  std::vector<TableEntry> find_entries(const Directory& directory,
                                       const std::function<Condition(const Field&)>& select_classes) {
    names_.reset();
    for (const std::string& field : settings_.fields) narrow_by_field(directory, field);
    const Table& headers = catalog_->table(directory.headers);
    const Field& kind = headers.field(directory.class_column);
    std::vector<TableEntry> entries;
    for_each_match(directory, headers, kind, select_classes(kind), [&](auto name, auto value) {
      entries.push_back({std::string(name), std::string(value)});
    });
    std::ranges::sort(entries, {}, &TableEntry::name);
    try {
      add_descriptions(directory, entries);
    } catch (const AuthorizationError&) {
      if (!trim(settings_.text).empty()) throw;
    }
    return entries;
  }

  bool matches_long_text_table() const {
    const Field name = make_field("NAME", "CHAR", 30);
    const auto matches = [&](std::string_view pattern, bool is_prefix, std::string_view value) {
      return filter::matches_row(make_pattern_condition(name, pattern, is_prefix),
                                 [&](const Field&) { return std::string(value); });
    };
    return matches(pattern_, true, long_text_table) &&
           std::ranges::all_of(settings_.fields, [&](const std::string& pattern) {
             return std::ranges::any_of(catalog_->table(long_text_table).fields, [&](const Field& field) {
               return matches(pattern, false, field.name);
             });
           });
  }

 private:
  void for_each_match(const Directory& directory, const Table& table, const Field& value, Condition condition,
                      const std::function<void(std::string_view, std::string_view)>& visit) const {
    const Field& name = table.field(directory.name_column);
    scan::for_each_row(
        catalog_, table, {&name, &value},
        filter::all({names_ ? filter::in({&name}, *names_) : make_pattern_condition(name, pattern_, true),
                     filter::compare(table.field("AS4LOCAL"), Op::Eq, "A"), std::move(condition)}),
        [&](std::span<const std::string_view> row) { visit(row[0], row[1]); });
  }

  void narrow_by_field(const Directory& directory, const std::string& pattern) {
    const Table& fields = catalog_->table(directory.fields);
    const Field& field_name = fields.field("FIELDNAME");
    if (std::ssize(trim(pattern)) > field_name.length) {
      throw UsageError({.problem = fmt::format("--field {:?} cannot be the name of a field", pattern),
                        .remedy = fmt::format("a name has up to {} characters", field_name.length)});
    }
    std::set<std::string> names;
    for_each_match(directory, fields, field_name, make_pattern_condition(field_name, pattern, false),
                   [&](auto name, auto field) {
                     if (!field.starts_with('.')) names.emplace(name);
                   });
    names_.emplace(std::from_range, names);
  }

  void add_descriptions(const Directory& directory, std::vector<TableEntry>& entries) const {
    const Table& texts = catalog_->table(directory.texts);
    for_each_match(directory, texts, texts.field("DDTEXT"),
                   filter::compare(texts.field("DDLANGUAGE"), Op::Eq, get_logon_language(*catalog_)),
                   [&](auto name, auto text) {
                     const auto entry = std::ranges::lower_bound(entries, name, {}, &TableEntry::name);
                     if (entry != entries.end() && entry->name == name) entry->description = text;
                   });
  }

  std::shared_ptr<Catalog> catalog_;
  std::string_view pattern_;
  const SearchSettings& settings_;
  std::optional<std::vector<std::string>>
      names_;  ///< that match the pattern and have the fields tested so far
};

/// Extensions of entities are listed beside them.
Condition exclude_extensions(const Field& kind) { return filter::compare(kind, Op::Ne, "APPEND"); }

}  // namespace

// Open SQL cannot ignore letter case, so words are looked for here.
std::vector<TableEntry> System::tables(std::string_view pattern, const Options& options) const {
  const SearchSettings settings = parse_search_settings(options);
  auto classes = get_table_classes(settings.kinds.empty() ? Names{"table", "view", "cds"} : settings.kinds);
  const bool lists_entities = std::erase(classes, "STOB") > 0;
  const auto view = catalog();
  Search search(view, pattern, settings);
  auto entries =
      search.find_entries(table_directory, [&](const Field& kind) { return filter::in({&kind}, classes); });
  try {
    if (lists_entities && read_layout(*view, entity_directory.headers)) {
      for (TableEntry& entry : search.find_entries(entity_directory, exclude_extensions))
        entries.push_back({std::move(entry.name), "STOB", std::move(entry.description)});
    }
  } catch (const AuthorizationError& error) {
    if (!settings.kinds.empty()) throw;
    if (context_.on_warning) context_.on_warning("CDS entities are not listed: " + error.problem());
  }
  if (settings.kinds.empty() && search.matches_long_text_table())
    entries.push_back({std::string(long_text_table), "VIRTUAL", std::string(long_text_description)});
  std::ranges::sort(entries, {}, &TableEntry::name);

  std::vector<std::u16string> words;
  for (const auto& word : split(settings.text, ' ')) {
    if (!word.empty()) words.push_back(fold_case(word));
  }
  std::erase_if(entries, [&](const TableEntry& entry) {
    const std::u16string description = words.empty() ? u"" : fold_case(entry.description);
    return !std::ranges::all_of(words, [&](const auto& word) { return description.contains(word); });
  });
  return entries;
}

}  // namespace spile
