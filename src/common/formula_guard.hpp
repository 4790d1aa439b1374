#pragma once

#include <string>
#include <string_view>

/// A spreadsheet evaluates a CSV cell that starts like a formula, unless an apostrophe precedes it.
namespace spile {

inline constexpr char formula_guard = '\'';

/// Also true if apostrophes precede the formula, so that remove_formula_guard() is an exact inverse.
constexpr bool needs_formula_guard(std::string_view text) {
  const std::size_t index = text.find_first_not_of(formula_guard);
  return index != std::string_view::npos && std::string_view("=+-@\t\r").contains(text[index]);
}

constexpr std::string_view remove_formula_guard(std::string_view text) {
  return text.starts_with(formula_guard) && needs_formula_guard(text) ? text.substr(1) : text;
}

inline std::string add_formula_guard(std::string_view text) {
  return needs_formula_guard(text) ? formula_guard + std::string(text) : std::string(text);
}

}  // namespace spile
