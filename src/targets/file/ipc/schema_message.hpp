#pragma once

#include "targets/rows/layout.hpp"

namespace spile {

/// The encapsulated Arrow IPC message of to_schema(layout).
std::string encode_schema_message(const RecordLayout& layout);

/// A dictionary-encoded column gets the type of its values. Throws FormatError, and UsageError for a column
/// that is not flat.
RecordLayout decode_schema_message(std::string_view bytes);

}  // namespace spile
