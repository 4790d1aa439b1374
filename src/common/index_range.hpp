#pragma once

#include <numeric>
#include <vector>

namespace spile {

/// From 0 to `count` - 1.
inline std::vector<int> make_index_range(std::size_t count) {
  std::vector<int> indices(count);
  std::ranges::iota(indices, 0);
  return indices;
}

}  // namespace spile
