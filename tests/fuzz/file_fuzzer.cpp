// Any Arrow, CSV or JSON Lines file is read within its bounds or rejected, and the rows that are read survive
// a round trip through the Arrow writer. The first byte selects the format.
#include <cstdlib>

#include "spile/error.hpp"
#include "targets/file/file_source.hpp"
#include "targets/file/ipc/reader.hpp"
#include "targets/file/ipc/writer.hpp"
#include "targets/rows/scalar.hpp"
#include "targets/store/memory_file.hpp"

namespace {

using namespace spile;

std::string encode_file(const RecordLayout& layout, const RecordBatch& rows,
                        ipc::BodyCompression compression = ipc::BodyCompression::Lz4Frame) {
  std::string bytes;
  ipc::Writer writer(layout, ipc::Container::File, compression,
                     [&](std::string_view part) { bytes += part; });
  writer.write_batch({&rows, 1});
  writer.finish();
  return bytes;
}

void check_round_trip(const RecordLayout& layout, const RecordBatch& rows) noexcept {
  const std::string bytes = encode_file(layout, rows);
  const ipc::FileReader reader(std::make_shared<MemoryFile>("the copy", bytes), "read the copy");
  if (encode_file(layout, reader.read_batch(0)) != bytes) std::abort();
}

/// A valid Arrow file, in which each three bytes of `patches` replace one byte. Mutation alone hardly finds
/// valid metadata.
std::string make_patched_file(std::span<const std::uint8_t> patches) {
  const RecordLayout layout{.columns = {{.name = "A"}, {.name = "B", .type = ColumnType::Integer}}};
  const RecordBatch rows{
      2, {make_constant_array(layout.columns[0], "text", 2), make_constant_array(layout.columns[1], {}, 2)}};
  std::string bytes = encode_file(layout, rows, ipc::BodyCompression::None);
  for (; patches.size() >= 3; patches = patches.subspan(3))
    bytes[(patches[0] << 8 | patches[1]) % bytes.size()] = static_cast<char>(patches[2]);
  return bytes;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static constexpr FileFormat formats[]{{Format::Arrow},
                                        {Format::ArrowStream},
                                        {Format::Csv},
                                        {Format::JsonLines},
                                        {Format::Csv, Compression::Gzip},
                                        {Format::Csv, Compression::Zstd}};
  if (size == 0) return 0;
  const std::span input(data + 1, size - 1);
  const bool is_patch = data[0] >= 128;
  const std::string bytes = is_patch ? make_patched_file(input) : std::string(input.begin(), input.end());
  try {
    const auto source =
        open_file_rows(std::make_shared<MemoryFile>("the input", bytes),
                       formats[is_patch ? 0 : data[0] % std::size(formats)], {}, "read the input");
    while (const auto rows = source->next()) check_round_trip(source->layout(), *rows);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
