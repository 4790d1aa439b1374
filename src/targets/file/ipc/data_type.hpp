#pragma once

// The Type union of Arrow's Schema.fbs.

#include "targets/file/ipc/flatbuffer.hpp"
#include "targets/rows/layout.hpp"

namespace spile::ipc {

/// The values are those of the union.
enum class TypeTag : std::uint8_t {
  None,
  Null,
  Int,
  FloatingPoint,
  Binary,
  Utf8,
  Bool,
  Decimal,
  Date,
  Time,
  Timestamp,
  Interval,
  List,
  Struct,
  Union,
  FixedSizeBinary,
  FixedSizeList,
  Map,
  Duration,
  LargeBinary,
  LargeUtf8,
  LargeList,
  RunEndEncoded,
  BinaryView,
  Utf8View,
  ListView,
  LargeListView,
};

/// A type, with the buffers that follow the validity bitmap of its arrays.
struct DataType {
  enum class Storage {
    None,        ///< not even a validity bitmap
    FixedWidth,  ///< values
    Offsets,     ///< offsets and bytes
    Views,       ///< views, and any number of buffers of bytes
  };
  std::string format;  ///< as in Arrow's C interface
  Storage storage = Storage::FixedWidth;
  std::int64_t bit_width = 0;  ///< of a value, an offset or a view
};

/// A nested type gets the format "+". Throws FormatError.
DataType decode_type(TypeTag tag, const FlatTable& parameters);

/// The type of Column::format().
std::pair<TypeTag, FlatTableBuilder> encode_type(const Column& column);

}  // namespace spile::ipc
