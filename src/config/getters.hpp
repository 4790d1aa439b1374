#pragma once

// Typed access to options, for the parsers in src/config.

#include <algorithm>
#include <optional>

#include "spile/option_specs.hpp"
#include "spile/options.hpp"
#include "spile/text.hpp"

namespace spile::config {

inline std::optional<std::string> find_text(const Options& options, std::string_view name) {
  return options.has(name) ? std::optional(options.text(name)) : std::nullopt;
}

inline std::optional<std::int64_t> find_number(const Options& options, std::string_view name) {
  return options.has(name) ? std::optional(options.number(name)) : std::nullopt;
}

/// The enumerators of `Enum` are in the order of the option's choices.
template <class Enum>
Enum get_choice(const Options& options, std::string_view name) {
  const auto choices = split(find_option(name).value, '|');
  return static_cast<Enum>(std::ranges::find(choices, options.text(name)) - choices.begin());
}

/// Those of `options` that are in `groups`.
inline Options select_options(const Options& options, std::initializer_list<OptionGroup> groups) {
  Options selected;
  for (const OptionGroup& group : groups) {
    for (const OptionSpec& option : group.options) {
      if (!options.has(option.name)) continue;
      for (const auto& value : options.list(option.name)) selected.set(option.name, value);
    }
  }
  return selected;
}

}  // namespace spile::config
