#pragma once

#include <algorithm>

#include "spile/option_specs.hpp"
#include "spile/options.hpp"

namespace spile::server {

/// Those of `options` that are in `groups` or in `names`.
inline Options select_options(const Options& options, std::initializer_list<OptionGroup> groups,
                              std::vector<std::string_view> names = {}) {
  for (const OptionGroup& group : groups) {
    for (const OptionSpec& option : group.options) names.push_back(option.name);
  }
  Options selected = options;
  for (const auto& [name, values] : options.values()) {
    if (!std::ranges::contains(names, name)) selected.unset(name);
  }
  return selected;
}

}  // namespace spile::server
