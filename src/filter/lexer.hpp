#pragma once

#include <string>
#include <string_view>

namespace spile::filter {

struct Token {
  enum class Kind {
    End,
    Word,    ///< a keyword, a name or an unquoted value
    Text,    ///< in single quotes or backquotes
    Name,    ///< in double quotes
    Symbol,  ///< an operator, a bracket, a comma, ? or @
  };
  Kind kind = Kind::End;
  std::string text;
  std::size_t position = 0;
};

/// Tokenizes a condition, with one token of lookahead.
class Lexer {
 public:
  explicit Lexer(std::string_view text);

  const Token& peek() const { return next_; }
  Token take();

  /// Whether the next token is this keyword, in any letter case, or this symbol.
  bool is_next(std::string_view word) const;
  bool accept(std::string_view word);
  void expect(std::string_view word);

  /// Throws a UsageError that shows the line and column of `at`.
  [[noreturn]] void fail(const Token& at, std::string_view problem, std::string remedy = "") const;

 private:
  Token scan();
  std::string scan_quoted(const Token& start);

  std::string_view text_;
  std::size_t at_ = 0;
  Token next_;
};

}  // namespace spile::filter
