// Snappy's C interface, which DuckDB's copy of its sources omits.

#include <snappy-c.h>
#include <snappy.h>

size_t snappy_max_compressed_length(size_t size) { return duckdb_snappy::MaxCompressedLength(size); }

snappy_status snappy_compress(const char* input, size_t size, char* output, size_t* output_size) {
  if (*output_size < snappy_max_compressed_length(size)) return SNAPPY_BUFFER_TOO_SMALL;
  duckdb_snappy::RawCompress(input, size, output, output_size);
  return SNAPPY_OK;
}

snappy_status snappy_uncompressed_length(const char* input, size_t size, size_t* result) {
  return duckdb_snappy::GetUncompressedLength(input, size, result) ? SNAPPY_OK : SNAPPY_INVALID_INPUT;
}

snappy_status snappy_uncompress(const char* input, size_t size, char* output, size_t* output_size) {
  const size_t capacity = *output_size;
  if (snappy_uncompressed_length(input, size, output_size) != SNAPPY_OK) return SNAPPY_INVALID_INPUT;
  if (*output_size > capacity) return SNAPPY_BUFFER_TOO_SMALL;
  return duckdb_snappy::RawUncompress(input, size, output) ? SNAPPY_OK : SNAPPY_INVALID_INPUT;
}
