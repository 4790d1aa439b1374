#pragma once

// The subset of FlatBuffers that Arrow's metadata uses. A slot is the index of a field in its table's
// definition, where a union takes two slots: its type, then its value.

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spile::ipc {

static_assert(std::endian::native == std::endian::little);

/// `size` bytes at `offset` of `bytes`. Throws FormatError if they are not inside.
std::string_view slice_bytes(std::string_view bytes, std::int64_t offset, std::int64_t size);

template <class T>
T load_value(std::string_view bytes, std::int64_t offset) {
  T value;
  const std::string_view stored = slice_bytes(bytes, offset, sizeof value);
  std::memcpy(&value, stored.data(), stored.size());
  return value;
}

template <class T>
void append_value(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// A table in a borrowed buffer. Every access is bounds-checked, and throws FormatError. An absent string or
/// vector is empty.
class FlatTable {
 public:
  /// The root table of `buffer`.
  explicit FlatTable(std::string_view buffer) : FlatTable(buffer, load_value<std::uint32_t>(buffer, 0)) {}

  template <class T>
  T get_scalar(int slot, T default_value = {}) const {
    const auto position = find_field(slot);
    return position ? load_value<T>(buffer_, *position) : default_value;
  }
  bool get_bool(int slot) const { return get_scalar<std::uint8_t>(slot) != 0; }
  std::string_view get_string(int slot) const { return get_vector_bytes(slot, 1); }
  template <class T>
  std::vector<T> get_structs(int slot) const {
    const std::string_view bytes = get_vector_bytes(slot, sizeof(T));
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!bytes.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }
  std::optional<FlatTable> find_table(int slot) const;
  /// Throws if it is absent.
  FlatTable get_table(int slot) const;
  std::vector<FlatTable> get_tables(int slot) const;

 private:
  FlatTable(std::string_view buffer, std::int64_t position);

  std::optional<std::int64_t> find_field(int slot) const;
  std::int64_t follow_offset(std::int64_t position) const;
  std::string_view get_vector_bytes(int slot, std::int64_t element_bytes) const;

  std::string_view buffer_;
  std::int64_t position_;
  std::string_view vtable_;
};

/// Collects the fields of a table. Structs are aligned to 8 bytes.
class FlatTableBuilder {
 public:
  template <class T>
  FlatTableBuilder& add_scalar(int slot, T value) {
    append_value(add_field(slot, Kind::Scalar).bytes, value);
    return *this;
  }
  template <class T>
  FlatTableBuilder& add_structs(int slot, const std::vector<T>& values) {
    return add_vector(slot, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)},
                      values.size());
  }
  FlatTableBuilder& add_string(int slot, std::string_view text) {
    return add_vector(slot, text, text.size());
  }
  FlatTableBuilder& add_table(int slot, FlatTableBuilder table);
  FlatTableBuilder& add_tables(int slot, std::vector<FlatTableBuilder> tables);

  /// A buffer with this table as its root, padded to a multiple of 8 bytes.
  std::string serialize() const;

 private:
  enum class Kind { Scalar, Vector, Table, TableVector };
  struct Field {
    int slot = 0;
    Kind kind = Kind::Scalar;
    std::string bytes;
    std::size_t element_count = 0;
    std::vector<FlatTableBuilder> tables;
  };

  Field& add_field(int slot, Kind kind) { return fields_.emplace_back(slot, kind); }
  FlatTableBuilder& add_vector(int slot, std::string_view bytes, std::size_t element_count);
  /// These return the position that an offset must point to.
  std::size_t append_table(std::string& buffer) const;
  static std::size_t append_referenced(std::string& buffer, const Field& field);

  std::vector<Field> fields_;
};

}  // namespace spile::ipc
