#pragma once

#include <span>
#include <string>
#include <vector>

#include "sandbox/settings.hpp"

namespace spile::sandbox {

struct Token {
  enum class Kind { Word, Literal, Symbol, End };
  Kind kind = Kind::End;
  std::string text;    ///< a word in upper case; a literal without its quotes
  bool spaced = true;  ///< preceded by a space or a line break
};

/// Splits the lines of a condition, with their padding, into tokens; the last is End. Throws a dump.
std::vector<Token> tokenize(std::span<const std::u16string> lines, const Guesses& guesses);

/// Whether the WHERE filter of `profile` rejects `lines`.
bool is_rejected_by_where_filter(std::span<const std::u16string> lines, Profile profile);

}  // namespace spile::sandbox
