#include "targets/file/zip.hpp"

#include <libdeflate.h>

#include "spile/error.hpp"

namespace spile {
namespace {

std::string encode_little_endian(std::uint64_t value, int bytes) {
  if (value >= (std::uint64_t{1} << (8 * bytes)) - 1) {
    throw TargetError(
        {.problem = "the workbook would be larger than 4 GB", .remedy = "write Parquet or CSV"});
  }
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> (8 * i));
  return text;
}

std::string encode_u16(std::uint64_t value) { return encode_little_endian(value, 2); }
std::string encode_u32(std::uint64_t value) { return encode_little_endian(value, 4); }
std::string encode_crc(std::uint64_t value) { return encode_little_endian(value, 5).substr(0, 4); }

}  // namespace

ZipWriter::ZipWriter(Output& output) : output_(output) {
  if (deflateInit2(&stream_, 1, Z_DEFLATED, -15, 8, Z_DEFAULT_STRATEGY) != Z_OK) throw std::bad_alloc();
}

/// What the local header and the directory have in common.
std::string ZipWriter::encode_header(const Entry& entry) {
  constexpr int version = 20, data_descriptor_flag = 8, deflated = 8, january_1980 = 0x21;
  return encode_u16(version) + encode_u16(data_descriptor_flag) + encode_u16(deflated) + encode_u16(0) +
         encode_u16(january_1980) + encode_crc(entry.crc) + encode_u32(entry.compressed_size) +
         encode_u32(entry.size) + encode_u16(entry.name.size()) + encode_u16(0);
}

void ZipWriter::begin(std::string name) {
  end_entry();
  const Entry& entry = entries_.emplace_back(std::move(name), output_.bytes());
  output_.write("PK\3\4" + encode_header(entry) + entry.name);
}

void ZipWriter::compress(std::string_view bytes, int flush) {
  if (!bytes.empty()) entries_.back().crc = libdeflate_crc32(entries_.back().crc, bytes.data(), bytes.size());
  stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(std::to_address(bytes.begin())));
  stream_.avail_in = bytes.size();
  do {
    char compressed[1 << 16];
    stream_.next_out = reinterpret_cast<Bytef*>(compressed);
    stream_.avail_out = sizeof compressed;
    deflate(&stream_, flush);
    output_.write({compressed, sizeof compressed - stream_.avail_out});
  } while (stream_.avail_out == 0);
}

void ZipWriter::end_entry() {
  if (entries_.empty()) return;
  compress({}, Z_FINISH);
  Entry& entry = entries_.back();
  entry.compressed_size = stream_.total_out;
  entry.size = stream_.total_in;
  deflateReset(&stream_);
  output_.write("PK\7\10" + encode_crc(entry.crc) + encode_u32(entry.compressed_size) +
                encode_u32(entry.size));
}

void ZipWriter::finish() {
  end_entry();
  std::string directory;
  for (const auto& entry : entries_) {
    directory += "PK\1\2" + encode_u16(20) + encode_header(entry) + encode_u16(0) + encode_u16(0) +
                 encode_u16(0) + encode_u32(0) + encode_u32(entry.offset) + entry.name;
  }
  output_.write(directory + "PK\5\6" + encode_u16(0) + encode_u16(0) + encode_u16(entries_.size()) +
                encode_u16(entries_.size()) + encode_u32(directory.size()) + encode_u32(output_.bytes()) +
                encode_u16(0));
}

}  // namespace spile
