#pragma once

// The Schema table of Arrow's Schema.fbs.

#include "targets/file/ipc/data_type.hpp"

namespace spile::ipc {

/// How a column is stored.
struct StoredField {
  DataType type;
  std::optional<DataType> index_type;  ///< if the column is dictionary-encoded
  std::int64_t dictionary_id = 0;
};

struct StoredSchema {
  RecordLayout layout;
  std::vector<StoredField> fields;
};

/// Throws FormatError, and UsageError for a column that is not flat.
StoredSchema decode_schema(const FlatTable& schema);
/// The types and metadata are those of to_schema(layout).
FlatTableBuilder encode_schema(const RecordLayout& layout);
/// How a message of BatchEncoder stores the columns of `layout`.
StoredSchema make_stored_schema(const RecordLayout& layout);

}  // namespace spile::ipc
