#pragma once

#include "targets/file/parquet/stored_type.hpp"

/// Converts between a RecordLayout and the schema and key-value metadata of a file with flat columns.
namespace spile::pages {

/// A footer without row groups.
Footer make_footer(const RecordLayout& layout);

/// Throws UsageError for a nested column, and FormatError.
std::vector<StoredType> parse_stored_types(const Footer& footer);

/// Adds the metadata and the time zones of the embedded Arrow schema. Throws as parse_stored_types().
RecordLayout parse_layout(const Footer& footer);

/// Null if there is no such key.
const KeyValue* find_key_value(const Footer& footer, std::string_view key);

}  // namespace spile::pages
