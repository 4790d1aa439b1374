#pragma once

#include <span>
#include <string>
#include <vector>

#include "scan/ranges/key_range.hpp"

/// A RAW key, such as a GUID, of which DATA returns only the first half of the hex digits. That prefix is
/// never delivered and is not unique. But conditions compare the full value, so ranges can be split on it.
namespace spile::scan {

inline constexpr int max_truncated_raw_bytes = 16;

/// Adds the first `digits` of the field as the part that follows the split parts.
void add_truncated_raw(KeyLayout& layout, const Field& field, std::size_t digits);

bool is_truncated_raw(const KeyPart& part);

/// Holds for the values that start with `digits`.
filter::Condition starts_with(const KeyPart& part, const std::string& digits);

/// Full values, in descending order, that split `range`, of which `keys` is a sample. Empty if the layout has
/// no truncated RAW part, or the range holds only one value of it.
std::vector<std::u16string> find_truncated_raw_split_points(const KeyLayout& layout, const KeyRange& range,
                                                            std::span<const KeyView> keys);

}  // namespace spile::scan
