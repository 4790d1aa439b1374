#include "sandbox/reader/tokens.hpp"

#include "common/text.hpp"
#include "sandbox/data/values.hpp"
#include "sandbox/failure.hpp"

namespace spile::sandbox {
namespace {

/// Takes a literal's text up to its closing quote or the line's end, and returns whether it closed.
bool read_literal(std::u16string_view& line, std::u16string& literal) {
  while (!line.empty()) {
    const bool quote = line.front() == u'\'';
    if (quote) line.remove_prefix(1);
    if (quote && !line.starts_with(u'\'')) return true;
    literal += line.front();
    line.remove_prefix(1);
  }
  return false;
}

}  // namespace

std::vector<Token> tokenize(std::span<const std::u16string> lines, const Guesses& guesses) {
  using enum Token::Kind;
  std::vector<Token> tokens;
  std::optional<std::u16string> literal;
  bool spaced = true;
  for (std::u16string_view line : lines) {
    if (line.starts_with(u'*')) continue;
    if (!guesses.line_edge_keeps_blanks) {
      line = unpad(line);
      while (line.starts_with(u' ')) line.remove_prefix(1);
    }
    if (!literal) spaced = true;
    while (!line.empty()) {
      if (literal) {
        if (!read_literal(line, *literal)) break;
        if (literal->size() > 255)
          throw make_dump("SAPSQL_WHERE_ILLEGAL_VALUE", "A literal is longer than 255 characters");
        tokens.push_back({Literal, encode_wtf8(*literal), std::exchange(spaced, false)});
        literal.reset();
        continue;
      }
      const char16_t first = line.front();
      if (first == u'"') break;
      std::size_t size = 1;
      if (first == u' ') {
        spaced = true;
      } else if (first == u'\'') {
        literal.emplace();
      } else {
        const bool comparison = std::u16string_view(u"<>=!").contains(first);
        const bool symbol = comparison || std::u16string_view(u"(),").contains(first);
        if (comparison) size = line.find_first_not_of(u"<>=!");
        if (!symbol) size = line.find_first_of(u" '\"<>=!(),");
        tokens.push_back(
            {symbol ? Symbol : Word, upper(encode_wtf8(line.substr(0, size))), std::exchange(spaced, false)});
      }
      line.remove_prefix(std::min(size, line.size()));
    }
  }
  if (literal) throw make_dump("SAPSQL_WHERE_QUOTES", "A literal has no closing quote");
  tokens.emplace_back();
  return tokens;
}

bool is_rejected_by_where_filter(std::span<const std::u16string> lines, Profile profile) {
  std::string text = " ";
  for (const std::u16string_view line : lines) text += upper(encode_wtf8(unpad(line))) + ' ';
  if (text.find_first_of("{}|") != std::string::npos) return true;
  const bool first_version = profile == Profile::Class1;
  for (const std::string word :
       {"SELECT", "UPDATE", "MODIFY", "INSERT", "DELETE", "JOIN", "LEFT", "RIGHT", "EXISTS"}) {
    if (first_version ? text.contains(' ' + word) : text.contains(word + ' ') || text.contains(word + '(')) {
      return true;
    }
  }
  int open = 0;
  bool quoted = false;
  for (const char c : text) {
    if (c == '\'') quoted = !quoted;
    if (first_version || !quoted) open += c == '(' ? 1 : c == ')' ? -1 : 0;
  }
  return open != 0;
}

}  // namespace spile::sandbox
