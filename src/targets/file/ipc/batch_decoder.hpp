#pragma once

#include "targets/file/ipc/message.hpp"
#include "targets/file/ipc/schema.hpp"
#include "targets/rows/record_batch.hpp"

namespace spile::ipc {

/// Decodes the messages that follow one schema. The const members are thread-safe. Throws FormatError.
class BatchDecoder {
 public:
  explicit BatchDecoder(StoredSchema schema);

  const RecordLayout& get_layout() const { return schema_.layout; }

  /// Replaces or extends a dictionary for the batches that follow.
  void read_dictionary(const InputFile& file, const Message& message);
  RecordBatch read_batch(const InputFile& file, const Message& message) const;
  /// Reads only the buffers of the columns at `indices`.
  RecordBatch read_columns(const InputFile& file, const Message& message, std::span<const int> indices) const;

 private:
  /// The values of a dictionary message, and the index of the first of them in its dictionary.
  struct DictionaryChunk {
    std::int64_t first_index = 0;
    std::int64_t size = 0;
    ColumnArray values;
  };

  ColumnArray expand_dictionary(int index, const Column& index_column, const ColumnArray& indices,
                                std::int64_t row_count) const;

  StoredSchema schema_;
  std::vector<DataType> array_types_;  ///< of each column in a record batch
  std::vector<int> all_indices_;
  std::vector<std::vector<DictionaryChunk>> dictionaries_;  ///< of each column
};

}  // namespace spile::ipc
