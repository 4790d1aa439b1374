#pragma once

// The structures of parquet.thrift, with the fields that Spile uses. thrift.hpp explains visit_fields().

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace spile::pages {

// A file may hold values that these enumerations do not list.
enum class PhysicalType { Boolean, Int32, Int64, Int96, Float, Double, ByteArray, FixedLenByteArray };
enum class Repetition { Required, Optional, Repeated };
enum class ConvertedType {
  Utf8,
  Map,
  MapKeyValue,
  List,
  Enum,
  Decimal,
  Date,
  TimeMillis,
  TimeMicros,
  TimestampMillis,
  TimestampMicros,
  Uint8,
  Uint16,
  Uint32,
  Uint64,
  Int8,
  Int16,
  Int32,
  Int64,
  Json,
  Bson,
  Interval
};
enum class Encoding {
  Plain,
  GroupVarInt,
  PlainDictionary,
  Rle,
  BitPacked,
  DeltaBinaryPacked,
  DeltaLengthByteArray,
  DeltaByteArray,
  RleDictionary,
  ByteStreamSplit
};
enum class Codec { Uncompressed, Snappy, Gzip, Lzo, Brotli, Lz4, Zstd, Lz4Raw };
enum class PageType { Data, Index, Dictionary, DataV2 };

/// The names in the specification, or else the number.
std::string get_name(PhysicalType type);
std::string get_name(ConvertedType type);
std::string get_name(Encoding encoding);
std::string get_name(Codec codec);

struct Empty {
  static void visit_fields(auto& /*self*/, auto /*field*/) {}
};

struct DecimalType {
  std::int32_t scale = 0;
  std::int32_t precision = 0;

  static void visit_fields(auto& self, auto field) {
    field(1, self.scale);
    field(2, self.precision);
  }
};

/// A union.
struct TimeUnit {
  std::optional<Empty> millis;
  std::optional<Empty> micros;
  std::optional<Empty> nanos;

  static void visit_fields(auto& self, auto field) {
    field(1, self.millis);
    field(2, self.micros);
    field(3, self.nanos);
  }
};

/// Also TimestampType.
struct TimeType {
  bool is_adjusted_to_utc = false;
  TimeUnit unit;

  static void visit_fields(auto& self, auto field) {
    field(1, self.is_adjusted_to_utc);
    field(2, self.unit);
  }
};

struct IntegerType {
  std::int8_t bit_width = 0;
  bool is_signed = false;

  static void visit_fields(auto& self, auto field) {
    field(1, self.bit_width);
    field(2, self.is_signed);
  }
};

/// A union. No member is set for a type that is not listed.
struct LogicalType {
  std::optional<Empty> string;
  std::optional<Empty> map;
  std::optional<Empty> list;
  std::optional<Empty> enumeration;
  std::optional<DecimalType> decimal;
  std::optional<Empty> date;
  std::optional<TimeType> time;
  std::optional<TimeType> timestamp;
  std::optional<IntegerType> integer;
  std::optional<Empty> null;
  std::optional<Empty> json;
  std::optional<Empty> bson;
  std::optional<Empty> uuid;
  std::optional<Empty> float16;
  std::optional<Empty> geometry;
  std::optional<Empty> geography;

  static void visit_fields(auto& self, auto field) {
    field(1, self.string);
    field(2, self.map);
    field(3, self.list);
    field(4, self.enumeration);
    field(5, self.decimal);
    field(6, self.date);
    field(7, self.time);
    field(8, self.timestamp);
    field(10, self.integer);
    field(11, self.null);
    field(12, self.json);
    field(13, self.bson);
    field(14, self.uuid);
    field(15, self.float16);
    field(17, self.geometry);
    field(18, self.geography);
  }
};

/// A node of the schema tree, which is listed depth first.
struct SchemaElement {
  std::optional<PhysicalType> type;
  std::optional<std::int32_t> type_length;
  std::optional<Repetition> repetition;
  std::string name;
  std::optional<std::int32_t> child_count;
  std::optional<ConvertedType> converted_type;
  std::optional<std::int32_t> scale;
  std::optional<std::int32_t> precision;
  std::optional<std::int32_t> field_id;
  std::optional<LogicalType> logical_type;

  static void visit_fields(auto& self, auto field) {
    field(1, self.type);
    field(2, self.type_length);
    field(3, self.repetition);
    field(4, self.name);
    field(5, self.child_count);
    field(6, self.converted_type);
    field(7, self.scale);
    field(8, self.precision);
    field(9, self.field_id);
    field(10, self.logical_type);
  }
};

/// The legacy bounds are in signed order, whatever the type.
struct Statistics {
  std::optional<std::string> legacy_max;
  std::optional<std::string> legacy_min;
  std::optional<std::int64_t> null_count;
  std::optional<std::string> max;
  std::optional<std::string> min;

  static void visit_fields(auto& self, auto field) {
    field(1, self.legacy_max);
    field(2, self.legacy_min);
    field(3, self.null_count);
    field(5, self.max);
    field(6, self.min);
  }
};

/// PageEncodingStats.
struct PageCount {
  PageType page_type{};
  Encoding encoding{};
  std::int32_t count = 0;

  static void visit_fields(auto& self, auto field) {
    field(1, self.page_type);
    field(2, self.encoding);
    field(3, self.count);
  }
};

/// ColumnMetaData. The sizes include the page headers.
struct ChunkMetadata {
  PhysicalType type{};
  std::vector<Encoding> encodings;
  std::vector<std::string> path;
  Codec codec{};
  std::int64_t value_count = 0;
  std::int64_t uncompressed_bytes = 0;
  std::int64_t compressed_bytes = 0;
  std::int64_t data_page_offset = 0;
  std::optional<std::int64_t> dictionary_page_offset;
  std::optional<Statistics> statistics;
  std::optional<std::vector<PageCount>> page_counts;

  /// Of the first page. Some writers store 0 as the offset of a missing dictionary.
  std::int64_t get_offset() const {
    const std::int64_t offset = dictionary_page_offset.value_or(0);
    return offset > 0 && offset < data_page_offset ? offset : data_page_offset;
  }

  static void visit_fields(auto& self, auto field) {
    field(1, self.type);
    field(2, self.encodings);
    field(3, self.path);
    field(4, self.codec);
    field(5, self.value_count);
    field(6, self.uncompressed_bytes);
    field(7, self.compressed_bytes);
    field(9, self.data_page_offset);
    field(11, self.dictionary_page_offset);
    field(12, self.statistics);
    field(13, self.page_counts);
  }
};

/// ColumnChunk.
struct ChunkEntry {
  std::optional<std::string> file_path;
  std::int64_t file_offset = 0;
  ChunkMetadata metadata;

  static void visit_fields(auto& self, auto field) {
    field(1, self.file_path);
    field(2, self.file_offset);
    field(3, self.metadata);
  }
};

struct RowGroup {
  std::vector<ChunkEntry> columns;
  std::int64_t uncompressed_bytes = 0;
  std::int64_t row_count = 0;
  std::optional<std::int64_t> file_offset;
  std::optional<std::int64_t> compressed_bytes;

  static void visit_fields(auto& self, auto field) {
    field(1, self.columns);
    field(2, self.uncompressed_bytes);
    field(3, self.row_count);
    field(5, self.file_offset);
    field(6, self.compressed_bytes);
  }
};

struct KeyValue {
  std::string key;
  std::optional<std::string> value;

  static void visit_fields(auto& self, auto field) {
    field(1, self.key);
    field(2, self.value);
  }
};

/// A union.
struct ColumnOrder {
  std::optional<Empty> type_order;

  static void visit_fields(auto& self, auto field) { field(1, self.type_order); }
};

/// FileMetaData.
struct Footer {
  std::int32_t version = 0;
  std::vector<SchemaElement> schema;
  std::int64_t row_count = 0;
  std::vector<RowGroup> row_groups;
  std::optional<std::vector<KeyValue>> key_values;
  std::optional<std::string> created_by;
  std::optional<std::vector<ColumnOrder>> column_orders;
  std::optional<Empty> encryption_algorithm;

  static void visit_fields(auto& self, auto field) {
    field(1, self.version);
    field(2, self.schema);
    field(3, self.row_count);
    field(4, self.row_groups);
    field(5, self.key_values);
    field(6, self.created_by);
    field(7, self.column_orders);
    field(8, self.encryption_algorithm);
  }
};

/// Here and below, a count of values includes nulls.
struct DataPageHeader {
  std::int32_t value_count = 0;
  Encoding encoding{};
  Encoding definition_level_encoding{};
  Encoding repetition_level_encoding{};

  static void visit_fields(auto& self, auto field) {
    field(1, self.value_count);
    field(2, self.encoding);
    field(3, self.definition_level_encoding);
    field(4, self.repetition_level_encoding);
  }
};

struct DataPageHeaderV2 {
  std::int32_t value_count = 0;
  Encoding encoding{};
  std::int32_t definition_level_bytes = 0;
  std::int32_t repetition_level_bytes = 0;
  std::optional<bool> is_compressed;

  static void visit_fields(auto& self, auto field) {
    field(1, self.value_count);
    field(4, self.encoding);
    field(5, self.definition_level_bytes);
    field(6, self.repetition_level_bytes);
    field(7, self.is_compressed);
  }
};

struct DictionaryPageHeader {
  std::int32_t value_count = 0;
  Encoding encoding{};

  static void visit_fields(auto& self, auto field) {
    field(1, self.value_count);
    field(2, self.encoding);
  }
};

struct PageHeader {
  PageType type{};
  std::int32_t uncompressed_bytes = 0;
  std::int32_t compressed_bytes = 0;
  std::optional<std::int32_t> crc;
  std::optional<DataPageHeader> data;
  std::optional<DictionaryPageHeader> dictionary;
  std::optional<DataPageHeaderV2> data_v2;

  static void visit_fields(auto& self, auto field) {
    field(1, self.type);
    field(2, self.uncompressed_bytes);
    field(3, self.compressed_bytes);
    field(4, self.crc);
    field(5, self.data);
    field(7, self.dictionary);
    field(8, self.data_v2);
  }
};

}  // namespace spile::pages
