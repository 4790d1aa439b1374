#pragma once

#include <memory>

#include "targets/file/parquet/byte_cursor.hpp"
#include "targets/file/parquet/stored_type.hpp"

namespace spile::pages {

/// Non-null values in their physical type. Buffer::slack readable bytes follow each.
struct StoredValues {
  std::size_t count = 0;
  const std::uint8_t* fixed = nullptr;       ///< StoredType::width bytes each
  std::span<const std::string_view> arrays;  ///< instead, for BYTE_ARRAY
};

/// Decodes the values of one page that is not dictionary-encoded. Throws FormatError.
class ValueDecoder {
 public:
  virtual ~ValueDecoder() = default;
  /// The result is valid until the next call.
  virtual StoredValues read(std::size_t count) = 0;
};

/// Borrows `encoded`, which Buffer::slack readable bytes must follow.
std::unique_ptr<ValueDecoder> make_value_decoder(Encoding encoding, const StoredType& type, Bytes encoded);

/// Throws FormatError if the byte arrays of one batch exceed 32-bit offsets.
void check_batch_bytes(std::uint64_t bytes);

}  // namespace spile::pages
