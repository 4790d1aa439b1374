#include "common/date_literal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "common/text.hpp"

namespace spile {

std::optional<std::string> parse_date_literal(std::string_view text) {
  if (text.size() == 8 && all_digits(text)) return std::string(text);
  const auto separator = text.find_first_of("-./");
  if (separator == std::string_view::npos) return std::nullopt;
  auto parts = split(text, text[separator]);
  if (parts.size() != 3 || !std::ranges::all_of(parts, all_digits)) return std::nullopt;
  if (text[separator] == '.' && parts[2].size() == 4) std::swap(parts[0], parts[2]);
  if (parts[0].size() != 4 || parts[1].size() > 2 || parts[2].size() > 2) return std::nullopt;
  const auto digits = fmt::format("{}{:0>2}{:0>2}", parts[0], parts[1], parts[2]);
  const auto date = std::chrono::year(std::stoi(parts[0])) / std::stoi(parts[1]) / std::stoi(parts[2]);
  return date.ok() || digits == "00000000" ? std::optional(digits) : std::nullopt;
}

}  // namespace spile
