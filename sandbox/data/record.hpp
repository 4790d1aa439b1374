#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace spile::sandbox {

// A row is stored as one blob of length-prefixed canonical values.

constexpr unsigned char null_cell = 254;
constexpr unsigned char long_cell = 255;

inline void append_cell(std::string& record, std::string_view value) {
  if (value.size() < null_cell) [[likely]] {
    record += static_cast<char>(value.size());
  } else {
    const auto size = static_cast<std::uint32_t>(value.size());
    record += static_cast<char>(long_cell);
    record.append(reinterpret_cast<const char*>(&size), sizeof size);
  }
  record += value;
}

inline void append_null(std::string& record) { record += static_cast<char>(null_cell); }

/// Walks over the cells of a record.
class RecordCursor {
 public:
  explicit RecordCursor(const char* record) : at_(record) {}

  /// NULL is a view whose data() is null.
  std::string_view next() {
    std::uint32_t size = static_cast<unsigned char>(*at_++);
    if (size >= null_cell) [[unlikely]] {
      if (size == null_cell) return {};
      std::memcpy(&size, at_, sizeof size);
      at_ += sizeof size;
    }
    at_ += size;
    return {at_ - size, size};
  }

  std::string_view skip_and_read(std::size_t skipped) {
    for (; skipped > 0; --skipped) next();
    return next();
  }

  const char* get_position() const { return at_; }

 private:
  const char* at_;
};

}  // namespace spile::sandbox
