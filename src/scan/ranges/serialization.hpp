#pragma once

#include <span>

#include "scan/ranges/splitter.hpp"

namespace spile::scan {

/// Serializes partitions as JSON. `fingerprint` identifies the read's key and conditions.
std::string save_partitions(std::span<const ScanPartition> partitions, std::string_view fingerprint);

/// Nothing if `text` is corrupt, or has another format version or fingerprint.
std::optional<std::vector<ScanPartition>> load_partitions(std::string_view text, std::string_view fingerprint,
                                                          const KeyLayout& layout, bool any_order);

}  // namespace spile::scan
