#pragma once

#include <zlib.h>

#include <vector>

#include "targets/file/output.hpp"

namespace spile {

/// Writes a ZIP archive front to back, in the classic form that every spreadsheet opens.
/// That limits each entry and the whole to 4 GB; past it, TargetError is thrown.
class ZipWriter {
 public:
  explicit ZipWriter(Output& output);
  ZipWriter(const ZipWriter&) = delete;
  ZipWriter& operator=(const ZipWriter&) = delete;
  ~ZipWriter() { deflateEnd(&stream_); }

  /// Ends the previous entry, and starts the entry `name`.
  void begin(std::string name);
  void write(std::string_view bytes) { compress(bytes, Z_NO_FLUSH); }
  std::uint64_t entry_bytes() const { return stream_.total_in; }
  void finish();

 private:
  struct Entry {
    std::string name;
    std::uint64_t offset = 0, crc = 0, compressed_size = 0, size = 0;
  };
  void compress(std::string_view bytes, int flush);
  void end_entry();
  static std::string encode_header(const Entry& entry);

  Output& output_;
  z_stream stream_{};
  std::vector<Entry> entries_;
};

}  // namespace spile
