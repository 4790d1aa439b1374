#include "targets/file/parquet/value_decoder.hpp"

#include <fmt/format.h>

#include "common/buffer.hpp"
#include "targets/file/parquet/unpacking.hpp"

namespace spile::pages {
namespace {

constexpr const char* too_few_values = "a page has too few values";

class PlainFixedDecoder final : public ValueDecoder {
 public:
  PlainFixedDecoder(Bytes encoded, std::size_t width) : input_(encoded), width_(width) {}

  StoredValues read(std::size_t count) override { return {count, input_.read_bytes(count * width_).data()}; }

 private:
  ByteCursor input_;
  std::size_t width_;
};

class PlainArrayDecoder final : public ValueDecoder {
 public:
  explicit PlainArrayDecoder(Bytes encoded) : input_(encoded) {}

  StoredValues read(std::size_t count) override {
    ByteCursor input = input_;  // a copy that no store can alias
    require_valid(count <= input.get_remaining().size() / sizeof(std::uint32_t), too_few_values);
    if (arrays_.size() < count) arrays_.resize(count);
    const auto arrays = std::span(arrays_).first(count);
    for (std::string_view& array : arrays) array = to_string_view(input.read_length_prefixed());
    input_ = input;
    return {.count = count, .arrays = arrays};
  }

 private:
  ByteCursor input_;
  std::vector<std::string_view> arrays_;
};

/// PLAIN, or RLE after a length.
class BooleanDecoder final : public ValueDecoder {
 public:
  BooleanDecoder(Bytes encoded, Encoding encoding) : bits_(encoded) {
    if (encoding == Encoding::Rle) runs_.emplace(ByteCursor(encoded).read_length_prefixed(), 1);
  }

  StoredValues read(std::size_t count) override {
    require_valid(runs_ || index_ + count <= 8 * bits_.size(), too_few_values);
    numbers_.resize(count);
    runs_ ? runs_->read(std::span(numbers_)) : unpack_bits(bits_.data(), 1, index_, std::span(numbers_));
    index_ += count;
    values_.resize(count);
    std::ranges::copy(numbers_, values_.data());
    return {count, values_.data()};
  }

 private:
  Bytes bits_;
  std::optional<RleDecoder> runs_;
  std::size_t index_ = 0;
  std::vector<std::uint16_t> numbers_;
  Buffer values_;
};

class DeltaIntegerDecoder final : public ValueDecoder {
 public:
  DeltaIntegerDecoder(Bytes encoded, std::size_t width) : decoder_(encoded), width_(width) {}

  StoredValues read(std::size_t count) override {
    wide_.resize(count * sizeof(std::uint64_t));
    const std::span numbers(wide_.data<std::uint64_t>(), count);
    decoder_.read(numbers);
    if (width_ == sizeof(std::uint64_t)) return {count, wide_.data()};
    narrow_.resize(count * sizeof(std::uint32_t));
    std::ranges::copy(numbers, narrow_.data<std::uint32_t>());
    return {count, narrow_.data()};
  }

 private:
  DeltaDecoder decoder_;
  std::size_t width_;
  Buffer wide_;
  Buffer narrow_;
};

class DeltaLengthDecoder final : public ValueDecoder {
 public:
  explicit DeltaLengthDecoder(Bytes encoded)
      : length_decoder_(encoded), input_(length_decoder_.find_remainder()) {}

  StoredValues read(std::size_t count) override {
    lengths_.resize(count);
    arrays_.resize(count);
    length_decoder_.read(lengths_);
    for (std::size_t i = 0; i < count; ++i)
      arrays_[i] = to_string_view(input_.read_bytes(static_cast<std::uint32_t>(lengths_[i])));
    return {.count = count, .arrays = arrays_};
  }

 private:
  DeltaDecoder length_decoder_;
  ByteCursor input_;
  std::vector<std::uint64_t> lengths_;
  std::vector<std::string_view> arrays_;
};

/// Each value is a prefix of the previous one and a suffix.
class DeltaArrayDecoder final : public ValueDecoder {
 public:
  DeltaArrayDecoder(Bytes encoded, std::size_t width)
      : prefix_decoder_(encoded), suffix_decoder_(prefix_decoder_.find_remainder()), width_(width) {}

  StoredValues read(std::size_t count) override {
    prefix_lengths_.resize(count);
    prefix_decoder_.read(prefix_lengths_);
    const auto suffixes = suffix_decoder_.read(count).arrays;
    std::uint64_t total_bytes = 0;
    for (std::size_t i = 0, length = last_value_.size(); i < count; ++i, total_bytes += length) {
      prefix_lengths_[i] = static_cast<std::uint32_t>(prefix_lengths_[i]);
      require_valid(prefix_lengths_[i] <= length, "a prefix is longer than the previous value");
      length = prefix_lengths_[i] + suffixes[i].size();
      require_valid(width_ == 0 || length == width_, "a value does not have the length of its type");
    }
    check_batch_bytes(total_bytes);
    values_.resize(total_bytes);
    arrays_.resize(count);
    char* out = values_.data<char>();
    std::string_view previous = last_value_;
    for (std::size_t i = 0; i < count; ++i, out += previous.size()) {
      char* suffix = std::ranges::copy(previous.substr(0, prefix_lengths_[i]), out).out;
      previous = arrays_[i] = {out, std::ranges::copy(suffixes[i], suffix).out};
    }
    last_value_ = previous;
    return {count, values_.data(), arrays_};
  }

 private:
  DeltaDecoder prefix_decoder_;
  DeltaLengthDecoder suffix_decoder_;
  std::size_t width_;
  std::vector<std::uint64_t> prefix_lengths_;
  std::string last_value_;
  Buffer values_;
  std::vector<std::string_view> arrays_;
};

class ByteStreamSplitDecoder final : public ValueDecoder {
 public:
  ByteStreamSplitDecoder(Bytes encoded, std::size_t width)
      : streams_(encoded.data()), width_(width), stream_bytes_(encoded.size() / width) {
    require_valid(encoded.size() % width == 0, "the streams of a BYTE_STREAM_SPLIT page differ in size");
  }

  StoredValues read(std::size_t count) override {
    require_valid(count <= stream_bytes_ - index_, too_few_values);
    values_.resize(count * width_);
    const std::uint8_t* first = streams_ + std::exchange(index_, index_ + count);
    // Constant widths let the compiler vectorize.
    if (width_ == 4) {
      interleave(first, values_.data(), count, std::integral_constant<std::size_t, 4>());
    } else if (width_ == 8) {
      interleave(first, values_.data(), count, std::integral_constant<std::size_t, 8>());
    } else {
      interleave(first, values_.data(), count, width_);
    }
    return {count, values_.data()};
  }

 private:
  void interleave(const std::uint8_t* __restrict first, std::uint8_t* __restrict out, std::size_t count,
                  auto width) const {
    const std::size_t stride = stream_bytes_;
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t byte = 0; byte < width; ++byte) out[i * width + byte] = first[byte * stride + i];
    }
  }

  const std::uint8_t* streams_;
  std::size_t width_;
  std::size_t stream_bytes_;
  std::size_t index_ = 0;
  Buffer values_;
};

}  // namespace

std::unique_ptr<ValueDecoder> make_value_decoder(Encoding encoding, const StoredType& type, Bytes encoded) {
  using enum Encoding;
  if (type.physical == PhysicalType::Boolean) {
    if (encoding == Plain || encoding == Rle) return std::make_unique<BooleanDecoder>(encoded, encoding);
  } else if (encoding == Plain) {
    if (type.width == 0) return std::make_unique<PlainArrayDecoder>(encoded);
    return std::make_unique<PlainFixedDecoder>(encoded, type.width);
  } else if (encoding == DeltaBinaryPacked &&
             (type.physical == PhysicalType::Int32 || type.physical == PhysicalType::Int64)) {
    return std::make_unique<DeltaIntegerDecoder>(encoded, type.width);
  } else if (encoding == DeltaLengthByteArray && type.width == 0) {
    return std::make_unique<DeltaLengthDecoder>(encoded);
  } else if (encoding == DeltaByteArray && type.is_byte_array()) {
    return std::make_unique<DeltaArrayDecoder>(encoded, type.width);
  } else if (encoding == ByteStreamSplit && type.width > 0) {
    return std::make_unique<ByteStreamSplitDecoder>(encoded, type.width);
  }
  throw FormatError(fmt::format("the Parquet encoding {} is not supported for the {} column {}",
                                get_name(encoding), get_name(type.physical), type.column.name));
}

void check_batch_bytes(std::uint64_t bytes) {
  if (!std::in_range<std::int32_t>(bytes)) throw FormatError("one batch holds over 2 GB in one column");
}

}  // namespace spile::pages
