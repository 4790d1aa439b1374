#include "filter/render.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "filter/literal.hpp"

namespace spile::filter {
namespace {

/// Converts a condition to tokens, each of which needs a space on both sides.
class TokenWriter {
 public:
  explicit TokenWriter(std::size_t max_list_length) : max_list_length_(max_list_length) {}

  std::vector<std::string> write_tokens(const Condition& condition) && {
    add(condition, false);
    return std::move(tokens_);
  }

 private:
  void append_tokens(std::initializer_list<std::string_view> tokens) {
    tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
  }

  void add(const Condition& condition, bool nested) {
    using enum Condition::Kind;
    const std::string_view symbol = operator_symbols[static_cast<int>(condition.op)];
    const std::string_view name = condition.fields.empty() ? std::string_view() : condition.fields[0]->name;
    switch (condition.kind) {
      case All:
      case Any:
        return add_parts(condition, nested);
      case In:
        return add_list(condition);
      case Compare:
        return append_tokens({name, symbol, quote(condition.values[0])});
      case Fields:
        return append_tokens({name, symbol, condition.fields[1]->name});
      case Null:
        return append_tokens({name, condition.negated ? "IS NOT NULL" : "IS NULL"});
      case Like:
        const SapPattern pattern = to_sap_pattern(condition.values[0]);
        append_tokens({name, condition.negated ? "NOT LIKE" : "LIKE", quote(pattern.text)});
        if (pattern.escaped) append_tokens({"ESCAPE", "'#'"});
    }
  }

  void add_parts(const Condition& condition, bool nested) {
    if (nested) append_tokens({"("});
    for (const auto& part : condition.parts) {
      if (&part != condition.parts.data())
        append_tokens({condition.kind == Condition::Kind::All ? "AND" : "OR"});
      add(part, true);
    }
    if (nested) append_tokens({")"});
  }

  void add_list(const Condition& list) {
    const std::size_t shown = std::min(list.tuple_count(), max_list_length_);
    const bool tuples = list.fields.size() > 1;
    if (tuples) append_tokens({list.negated ? "NOT (" : "("});
    add_tuples(list, shown);
    if (tuples) append_tokens({")"});
    if (shown < list.tuple_count()) append_tokens({fmt::format("[and {} more]", list.tuple_count() - shown)});
  }

  /// Open SQL has no tuples. Each run that shares all fields but the last becomes equalities and one list.
  void add_tuples(const Condition& list, std::size_t last) {
    const std::size_t final_column = list.fields.size() - 1;
    for (std::size_t start = 0, end = 0; start < last; start = end) {
      const auto shared = list.tuple(start).first(final_column);
      while (end < last && std::ranges::equal(list.tuple(end).first(final_column), shared)) ++end;
      if (start > 0) append_tokens({"OR"});
      for (std::size_t i = 0; i < final_column; ++i)
        append_tokens({list.fields[i]->name, "=", quote(shared[i]), "AND"});
      add_values(list, start, end);
    }
  }

  void add_values(const Condition& list, std::size_t first, std::size_t last) {
    const bool negated = list.negated && list.fields.size() == 1;
    append_tokens({list.fields.back()->name});
    if (last - first == 1) return append_tokens({negated ? "<>" : "=", quote(list.tuple(first).back())});
    append_tokens({negated ? "NOT IN" : "IN", "("});
    for (std::size_t i = first; i < last; ++i)
      append_tokens({quote(list.tuple(i).back()), i + 1 < last ? "," : ")"});
  }

  std::size_t max_list_length_;
  std::vector<std::string> tokens_;
};

}  // namespace

SapPattern to_sap_pattern(std::string_view pattern) {
  SapPattern plain;
  SapPattern escaped{.escaped = true};
  bool needed = false;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool literal = pattern[i] == '\\';
    const char c = pattern[literal ? ++i : i];
    const bool wildcard = literal && c != '\\';
    needed = needed || wildcard;
    if (wildcard || c == '#') escaped.text += '#';
    escaped.text += c;
    plain.text += c;
  }
  return needed ? escaped : plain;
}

std::optional<std::size_t> find_multiline_indent(std::u16string_view literal, std::size_t width) {
  const auto is_unsafe_at_line_break = [](char16_t c) {
    return c == u' ' || c == u'\'' || c == u'*' || (c & 0xF800) == 0xD800;
  };
  for (std::size_t indent = 0; indent + 1 < width; ++indent) {
    bool safe = true;
    for (std::size_t at = width - indent; safe && at < literal.size(); at += width) {
      safe = !is_unsafe_at_line_break(literal[at - 1]) && !is_unsafe_at_line_break(literal[at]);
    }
    if (safe) return indent;
  }
  return std::nullopt;
}

std::vector<std::u16string> render_lines(const Condition& condition, std::size_t width) {
  std::vector<std::u16string> lines;
  for (const auto& text : TokenWriter(condition.value_count()).write_tokens(condition)) {
    std::u16string word = to_utf16(text);
    if (!lines.empty() && lines.back().size() + 1 + word.size() <= width) {
      lines.back().append(1, u' ').append(word);
      continue;
    }
    // A line break separates tokens, except inside a literal, where the line must be full.
    if (word.size() > width) word.insert(0, find_multiline_indent(word, width).value(), u' ');
    for (std::size_t at = 0; at < word.size(); at += width) lines.push_back(word.substr(at, width));
  }
  return lines;
}

std::string render_text(const Condition& condition) {
  constexpr std::size_t max_list_length = 5;
  if (condition.is_always_false()) return "(no row)";
  return join(TokenWriter(max_list_length).write_tokens(condition), " ");
}

}  // namespace spile::filter
