#include "common/variables.hpp"

#include <fmt/format.h>

#include <utility>

#include "common/text.hpp"
#include "platform/process.hpp"
#include "spile/error.hpp"

namespace spile {

std::string_view consume_plain_text(std::string_view& text) {
  const bool is_escape = text.starts_with("$${");
  const std::size_t size = is_escape ? 3 : std::min(text.find('$', 1), text.size());
  return std::exchange(text, text.substr(size)).substr(0, size).substr(is_escape ? 1 : 0);
}

std::string expand_variables(std::string_view text, const ReferenceExpander& expand_reference,
                             const TextConsumer& consume_text) {
  constexpr std::size_t max_bytes = std::size_t{16} << 20;
  std::string expanded;
  while (!text.empty()) {
    if (!text.starts_with("${")) {
      expanded += consume_text(text);
      continue;
    }
    const auto end = text.find('}');
    if (end == std::string_view::npos) {
      throw UsageError({.problem = "a ${ has no closing }",
                        .remedy = "close it; in a job file, write $${ for a literal ${ outside SQL"});
    }
    expanded += expand_reference(expanded, trim(text.substr(2, end - 2)), text.substr(end + 1));
    if (expanded.size() > max_bytes)
      throw UsageError({.problem = "with its variables this setting has over 16 MB"});
    text.remove_prefix(end + 1);
  }
  return expanded;
}

std::string get_undeclared_variable(const std::string& name, std::span<const std::string> known_names) {
  if (const auto value = platform::find_env(name)) return *value;
  const std::string hint = suggest_names(name, known_names);
  throw UsageError(
      {.problem = fmt::format("${{{}}} has no value", name),
       .remedy =
           hint.empty()
               ? fmt::format("give --var {}=VALUE, or set it in the environment or a job file's [vars]", name)
               : hint});
}

}  // namespace spile
