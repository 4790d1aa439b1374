#include "sandbox/net/lzh.hpp"

#include <bit>

namespace spile::sandbox {
namespace {

constexpr std::size_t window_bytes = 16'122;
constexpr std::size_t long_run = 16;  // units; inflaters copy slowly from a distance of two bytes
constexpr std::size_t max_match_units = 129;
constexpr int symbol_count = 286, end_of_block = 256;

constexpr std::uint32_t reverse_bits(std::uint32_t code, int length) {
  std::uint32_t result = 0;
  for (; length > 0; --length, code >>= 1) result = result << 1 | (code & 1);
  return result;
}

/// These add up to a complete code.
constexpr int code_length(int symbol) {
  if (symbol == 0) return 2;
  if (symbol >= '0' && symbol <= '9') return 5;
  if (symbol == ' ' || symbol == '.') return 6;
  if (symbol > end_of_block || (symbol >= 'A' && symbol <= 'Z') || (symbol >= 'a' && symbol <= 'z')) return 8;
  return symbol >= 0xF0 && symbol <= 0xFF ? 12 : 11;
}

std::uint64_t load_four_units(const char16_t* at) {
  std::uint64_t units = 0;
  std::memcpy(&units, at, sizeof units);
  return units;
}

/// Counts equal leading units, four at a time, so the result may exceed `max_count` by up to three.
std::size_t count_matching_units(const char16_t* one, const char16_t* other, std::size_t max_count) {
  std::size_t count = 0;
  for (; count < max_count; count += 4) {
    if (const auto differ = load_four_units(one + count) ^ load_four_units(other + count))
      return count + std::countr_zero(differ) / 16;
  }
  return count;
}

}  // namespace

struct LzhWriter::Codes {
  std::array<Bits, symbol_count> symbols{};
  std::array<Bits, 256> latin{};                    // a byte and the zero after it
  std::array<Bits, max_match_units + 1> lengths{};  // by units

  constexpr Codes() {
    std::uint32_t next = 0;
    for (int length = 1; length <= 12; ++length, next <<= 1) {
      for (int symbol = 0; symbol < symbol_count; ++symbol) {
        if (code_length(symbol) == length)
          symbols[symbol] = {reverse_bits(next++, length), std::uint32_t(length)};
      }
    }
    for (std::uint32_t units = 2; units < max_match_units; ++units) {
      const std::uint32_t excess = 2 * units - 3, extra = std::max(std::bit_width(excess), 3) - 3;
      const Bits code = symbols[257 + 4 * extra + (excess >> extra)];
      lengths[units] = {code.value | (excess & ((1 << extra) - 1)) << code.count, code.count + extra};
    }
    lengths[max_match_units] = symbols[285];
    for (int byte = 0; byte < 256; ++byte) {
      latin[byte] = {symbols[byte].value | symbols[0].value << symbols[byte].count,
                     symbols[byte].count + symbols[0].count};
    }
  }
};

/// Appends up to `max_count` bytes to the stream, keeping its state in registers meanwhile.
class LzhWriter::Output {
 public:
  static constexpr Codes codes{};
  static constexpr Bits near{0, 1};

  Output(LzhWriter& writer, std::size_t max_count)
      : writer_(writer),
        at_(writer.stream_.extend(max_count)),
        bits_(writer.pending_.value),
        count_(writer.pending_.count) {}
  ~Output() {
    writer_.stream_.resize(at_ - writer_.stream_.data());
    writer_.pending_ = {static_cast<std::uint32_t>(bits_), count_};
  }

  void put(Bits first, Bits second = {0, 0}) {
    bits_ |= (first.value | std::uint64_t{second.value} << first.count) << count_;
    count_ += first.count + second.count;
    std::memcpy(at_, &bits_, sizeof bits_);
    at_ += count_ / 8;
    bits_ >>= count_ & ~7U;
    count_ &= 7;
  }
  void write_literal(char16_t unit) {
    if (unit <= 0xFF) [[likely]] {
      put(codes.latin[unit]);
    } else {
      put(codes.symbols[unit & 0xFF], codes.symbols[unit >> 8]);
    }
  }
  void write_match(std::size_t units, Bits distance) {
    while (units > max_match_units) {
      const std::size_t part = std::min(max_match_units, units - 2);
      put(codes.lengths[part], distance);
      units -= part;
    }
    put(codes.lengths[units], distance);
  }

 private:
  LzhWriter& writer_;
  std::uint8_t* at_;
  std::uint64_t bits_;
  std::uint32_t count_;
};

LzhWriter::LzhWriter(std::size_t width)
    : width_(width),
      previous_row_in_window_(width > 2 && 2 * width <= window_bytes),
      previous_row_(width + 8, u' '),
      row_(previous_row_) {
  const std::uint32_t excess = 2 * (previous_row_in_window_ ? width : long_run) - 1,
                      extra = std::bit_width(excess) - 2;
  const std::uint32_t far_symbol = 2 * extra + (excess >> extra);
  far_ = {1 | (excess & ((1 << extra) - 1)) << 1, 1 + extra};

  stream_.append("\0\0\0\0\x12\x1f\x9d\x02", 8);
  Output out(*this, 256);
  out.put({0, 2}, {0b101, 3});  // no padding bits; the last block, with a code of its own
  out.put({symbol_count - 257, 5}, {far_symbol, 5});  // how many symbols and distances
  out.put({15, 4}, {0, 9});  // code lengths are written in four bits, without repeats
  for (int i = 0; i < 16; ++i) out.put({4, 3});
  for (int symbol = 0; symbol < symbol_count; ++symbol) out.put({reverse_bits(code_length(symbol), 4), 4});
  for (std::uint32_t i = 0; i <= far_symbol; ++i)
    out.put({reverse_bits(i == 1 || i == far_symbol ? 1 : 0, 4), 4});
}

void LzhWriter::add(std::u16string_view row) {
  previous_row_.swap(row_);
  std::ranges::copy(row, row_.begin());
  const char16_t *units = row_.data(), *previous_row = previous_row_.data();
  const bool use_previous_row = previous_row_in_window_ && rows_ > 0;
  ++rows_;
  const std::size_t used = row.size(), width = width_;
  const Bits far = far_;
  Output out(*this, 3 * used + width / 16 + 32);
  for (std::size_t at = 0; at < width;) {
    // A match that extends past `used` continues to the end of the row, because both sides are space-padded.
    const auto repeats = [&](const char16_t* source) {
      const std::size_t count = count_matching_units(units + at, source, used + 1 - std::min(at, used + 1));
      return at + count > used ? width - at : count;
    };
    std::size_t count = use_previous_row ? repeats(previous_row + at) : 0;
    if (count >= 3) {
      out.write_match(count, far);
    } else if (count = at > 0 ? repeats(units + at - 1) : 0; count < 3) {
      // Mismatches occur in runs. The shift compares only the next three units.
      const char16_t* next = units + at;
      const char16_t* source = use_previous_row ? previous_row + at + 1 : next;
      do {
        out.write_literal(*next++);
      } while (next < units + used && (load_four_units(next) ^ load_four_units(source++)) << 16 != 0 &&
               (load_four_units(next) ^ load_four_units(next - 1)) << 16 != 0);
      count = next - units - at;
    } else if (previous_row_in_window_ || count < long_run + 2) {
      out.write_match(count, Output::near);
    } else {
      out.write_match(long_run, Output::near);
      out.write_match(count - long_run, far);
    }
    at += count;
  }
}

const Buffer& LzhWriter::finish() {
  Output(*this, 16).put(Output::codes.symbols[end_of_block], {0, 15});  // inflaters read a byte ahead
  const auto size = static_cast<std::uint32_t>(2 * width_ * rows_);
  std::memcpy(stream_.data(), &size, sizeof size);
  return stream_;
}

}  // namespace spile::sandbox
