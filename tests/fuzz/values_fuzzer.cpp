// Any reply is cut and decoded within its bounds, and the fast readers of numbers agree with the careful one.
#include <simdutf.h>

#include <cstdlib>
#include <numeric>

#include "decode/cells.hpp"
#include "decode/column_builder.hpp"
#include "decode/page.hpp"

namespace {

using namespace spile;
using namespace spile::decode;

void require(bool holds) {
  if (!holds) std::abort();
}

const std::vector<Field>& fields() {
  static const std::vector<Field> made{make_field("A", "CHAR", 20),
                                       make_field("A", "DATS"),
                                       make_field("A", "TIMS"),
                                       make_field("A", "DEC", 13, 2),
                                       make_field("A", "DEC", 31, 14),
                                       make_field("A", "DEC", 21, 7),
                                       make_field("A", "DEC", 15),
                                       make_field("A", "INT2"),
                                       make_field("A", "INT8"),
                                       make_field("A", "FLTP"),
                                       make_field("A", "DF34_DEC", 20, 3),
                                       make_field("A", "DECFLOAT34"),
                                       make_field("A", "RAW", 2),
                                       make_field("A", "UTCLONG"),
                                       make_field("A", "STRING"),
                                       make_field("A", "RAWSTRING")};
  return made;
}

void decode_column(const Page& page, std::size_t index, const Column& column, const ValueFormat& notation) {
  std::vector<std::uint32_t> rows(page.size());
  std::ranges::iota(rows, 0);
  std::vector<std::string_view> cells(rows.size());
  std::vector<std::size_t> repaired;
  Chunk chunk;
  chunk.load(page, rows);
  chunk.get_cells(index, cells.data(), repaired);
  ColumnBuilder builder(column, notation, rows.size());
  builder.append(cells);
  const Batch array = builder.finish();
  for (const std::uint32_t row : rows) {
    require(cells[row] == page.text(row, index));
    if (column.type != Column::Type::Decimal) continue;
    const auto careful = parse_fixed_point(*column.field, notation, cells[row]);
    require(careful.value_or(0) == static_cast<const Int128*>(array->buffers[1])[row]);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr std::size_t header = 3;
  if (size <= header) return 0;
  const Field& field = fields()[data[0] % fields().size()];
  const std::uint8_t flags = data[1];
  const ValueFormat notation{(flags & 1) != 0, (flags & 2) != 0, (flags & 4) != 0};
  Column column = make_default_column(field);
  if (column.type == Column::Type::Decimal && (flags & 8) != 0) column.type = Column::Type::Double;
  if (field.kind == FieldKind::Packed && field.decimals <= 7 && (flags & 16) != 0)
    column.type = Column::Type::Timestamp;
  if ((flags & 32) != 0) column.type = Column::Type::Text;

  const std::string_view text(reinterpret_cast<const char*>(data + header), size - header);
  Buffer buffer;
  Page page;
  if ((flags & 64) != 0) {
    // Bytes above ASCII stand for surrogates and other wide characters.
    auto* units = reinterpret_cast<char16_t*>(buffer.extend(text.size() * 2));
    for (const unsigned char c : text) *units++ = c < 0x80 ? c : c << 8;
    const std::size_t width = data[2] % 40 + 1;
    page.assign_slots(buffer.data<char16_t>(), text.size() / width, width, {{0, width}});
    decode_column(page, 0, column, notation);
    return 0;
  }
  if (!simdutf::validate_utf8(text)) return 0;
  buffer.append(text.data(), text.size());
  const std::uint32_t end = text.size();
  const std::size_t columns = data[2] % 3 + 1;
  if (page.assign_lines(buffer.data<char>(), {&end, 1}, columns, (flags & 128) != 0 ? "¦" : "`")) {
    decode_column(page, columns - 1, column, notation);
  }
  return 0;
}
