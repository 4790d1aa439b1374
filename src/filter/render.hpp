#pragma once

#include <optional>

#include "filter/condition.hpp"

namespace spile::filter {

/// Indexed by Op.
inline constexpr std::string_view operator_symbols[] = {"=", "<>", "<", "<=", ">", ">="};

/// The lines of each call that are reserved for the bounds of its key range.
inline constexpr std::size_t reserved_bound_lines = 10;

/// Open SQL in lines of at most `width` UTF-16 units. The condition must be one that a Dialect can send.
std::vector<std::u16string> render_lines(const Condition& condition, std::size_t width);

/// For messages: one line, with long lists truncated.
std::string render_text(const Condition& condition);

/// The number of spaces to put before a multi-line literal so that no line break is next to a character that
/// SAP could drop or misread there. Nothing if no indent achieves that.
std::optional<std::size_t> find_multiline_indent(std::u16string_view literal, std::size_t width);

/// A pattern as a literal for SAP; `escaped` tells whether it needs ESCAPE '#'.
struct SapPattern {
  std::string text;
  bool escaped = false;
};
SapPattern to_sap_pattern(std::string_view pattern);

}  // namespace spile::filter
