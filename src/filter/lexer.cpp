#include "filter/lexer.hpp"

#include <fmt/format.h>
#include <simdutf.h>

#include <algorithm>

#include "common/text.hpp"
#include "spile/error.hpp"

namespace spile::filter {
namespace {

constexpr std::string_view whitespace = " \t\r\n";
/// Text pasted from a web page or a spreadsheet uses it as a space.
constexpr std::string_view no_break_space = "\u00A0";
constexpr std::string_view word_ends = " \t\r\n'`\"()=<>!,?";

bool continues_character(char c) { return (c & 0xC0) == 0x80; }

}  // namespace

Lexer::Lexer(std::string_view text) : text_(text) {
  if (!simdutf::validate_utf8(text)) {
    throw UsageError({.problem = "the condition is not UTF-8", .remedy = "save or type it as UTF-8"});
  }
  next_ = scan();
}

Token Lexer::take() { return std::exchange(next_, scan()); }

bool Lexer::is_next(std::string_view word) const {
  return (next_.kind == Token::Kind::Word || next_.kind == Token::Kind::Symbol) &&
         next_.text.size() == word.size() && upper(next_.text) == word;
}

bool Lexer::accept(std::string_view word) {
  if (!is_next(word)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view word) {
  if (!accept(word)) fail(next_, fmt::format("expected {}", word));
}

void Lexer::fail(const Token& at, std::string_view problem, std::string remedy) const {
  constexpr std::size_t context = 40;
  const std::string_view before = text_.substr(0, at.position);
  const std::size_t line_start = before.find_last_of('\n') + 1;
  std::size_t first = std::max(line_start, at.position - std::min(at.position, context));
  std::size_t last =
      std::min({text_.find_first_of("\r\n", at.position), at.position + context, text_.size()});
  while (first < at.position && continues_character(text_[first])) ++first;
  while (last < text_.size() && continues_character(text_[last])) ++last;
  const auto width = [&](std::size_t from) { return simdutf::count_utf8(before.substr(from)); };
  throw UsageError({.problem = fmt::format(
                        "{}, in line {}, column {} of the condition:\n    {}\n    {:>{}}", problem,
                        std::ranges::count(before, '\n') + 1, width(line_start) + 1,
                        replace_all(text_.substr(first, last - first), "\t", " "), '^', width(first) + 1),
                    .remedy = std::move(remedy)});
}

std::string Lexer::scan_quoted(const Token& start) {
  const char quote = text_[at_++];
  std::string text;
  while (true) {
    const auto end = text_.find(quote, at_);
    if (end == std::string_view::npos) {
      fail(start, "this quote is never closed", "write a quote inside a value twice");
    }
    text += text_.substr(at_, end - at_);
    at_ = end + 1;
    if (at_ == text_.size() || text_[at_] != quote) return text;
    text += text_[at_++];
  }
}

Token Lexer::scan() {
  const auto skip_whitespace = [&] {
    at_ = std::min(text_.find_first_not_of(whitespace, at_), text_.size());
  };
  for (skip_whitespace(); text_.substr(at_).starts_with(no_break_space); skip_whitespace())
    at_ += no_break_space.size();
  Token token{.position = at_};
  if (at_ == text_.size()) return token;
  const char first = text_[at_];
  if (first == '\'' || first == '`' || first == '"') {
    token.kind = first == '"' ? Token::Kind::Name : Token::Kind::Text;
    token.text = scan_quoted(token);
    return token;
  }
  const std::string_view rest = text_.substr(at_);
  if (first == '@' || word_ends.contains(first)) {
    constexpr std::string_view pairs[] = {"<=", ">=", "<>", "!=", "=="};
    token.kind = Token::Kind::Symbol;
    token.text = rest.substr(0, std::ranges::contains(pairs, rest.substr(0, 2)) ? 2 : 1);
  } else {
    token.kind = Token::Kind::Word;
    const std::string_view word = rest.substr(0, rest.find_first_of(word_ends));
    token.text = word.substr(0, word.find(no_break_space));
    for (const std::string_view typographic_quote : {"‘", "’", "“", "”", "„"}) {
      if (token.text.contains(typographic_quote))
        fail(token, "this is a typographic quote", "type ' instead");
    }
  }
  at_ += token.text.size();
  return token;
}

}  // namespace spile::filter
