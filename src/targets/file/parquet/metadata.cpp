#include "targets/file/parquet/metadata.hpp"

#include <utility>

namespace spile::pages {
namespace {

std::string find_name(auto value, std::initializer_list<const char*> names) {
  const int index = std::to_underlying(value);
  return index >= 0 && index < std::ssize(names) ? names.begin()[index] : std::to_string(index);
}

}  // namespace

std::string get_name(PhysicalType type) {
  return find_name(
      type, {"BOOLEAN", "INT32", "INT64", "INT96", "FLOAT", "DOUBLE", "BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"});
}

std::string get_name(ConvertedType type) {
  return find_name(type, {"UTF8",
                          "MAP",
                          "MAP_KEY_VALUE",
                          "LIST",
                          "ENUM",
                          "DECIMAL",
                          "DATE",
                          "TIME_MILLIS",
                          "TIME_MICROS",
                          "TIMESTAMP_MILLIS",
                          "TIMESTAMP_MICROS",
                          "UINT_8",
                          "UINT_16",
                          "UINT_32",
                          "UINT_64",
                          "INT_8",
                          "INT_16",
                          "INT_32",
                          "INT_64",
                          "JSON",
                          "BSON",
                          "INTERVAL"});
}

std::string get_name(Encoding encoding) {
  return find_name(encoding, {"PLAIN", "GROUP_VAR_INT", "PLAIN_DICTIONARY", "RLE", "BIT_PACKED",
                              "DELTA_BINARY_PACKED", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY",
                              "RLE_DICTIONARY", "BYTE_STREAM_SPLIT", "ALP"});
}

std::string get_name(Codec codec) {
  return find_name(codec, {"UNCOMPRESSED", "SNAPPY", "GZIP", "LZO", "BROTLI", "LZ4", "ZSTD", "LZ4_RAW"});
}

}  // namespace spile::pages
