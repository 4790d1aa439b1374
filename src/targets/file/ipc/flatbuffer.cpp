#include "targets/file/ipc/flatbuffer.hpp"

#include <algorithm>

#include "targets/file/format_error.hpp"

namespace spile::ipc {
namespace {

constexpr int offset_bytes = 4;
/// A vtable starts with its own size and that of its table.
constexpr int vtable_header_entries = 2;

/// Pads `buffer` so that what follows a prefix of `prefix_bytes` is aligned.
std::size_t align_end(std::string& buffer, std::size_t alignment, std::size_t prefix_bytes = 0) {
  buffer.append((alignment - (buffer.size() + prefix_bytes) % alignment) % alignment, '\0');
  return buffer.size();
}

template <class T>
void store_value(std::string& buffer, std::size_t position, std::size_t value) {
  const auto narrowed = static_cast<T>(value);
  std::memcpy(&buffer[position], &narrowed, sizeof narrowed);
}

void store_offset(std::string& buffer, std::size_t position, std::size_t target) {
  store_value<std::uint32_t>(buffer, position, target - position);
}

}  // namespace

std::string_view slice_bytes(std::string_view bytes, std::int64_t offset, std::int64_t size) {
  if (offset < 0 || size < 0 || size > std::ssize(bytes) - offset)
    throw FormatError("its Arrow metadata has an offset or length that is out of bounds");
  return bytes.substr(offset, size);
}

FlatTable::FlatTable(std::string_view buffer, std::int64_t position) : buffer_(buffer), position_(position) {
  const std::int64_t vtable_position = position - load_value<std::int32_t>(buffer, position);
  vtable_ = slice_bytes(buffer, vtable_position, load_value<std::uint16_t>(buffer, vtable_position));
}

std::optional<std::int64_t> FlatTable::find_field(int slot) const {
  const std::int64_t entry = std::int64_t{2} * (vtable_header_entries + slot);
  const int offset = entry < std::ssize(vtable_) ? load_value<std::uint16_t>(vtable_, entry) : 0;
  return offset == 0 ? std::nullopt : std::optional(position_ + offset);
}

std::int64_t FlatTable::follow_offset(std::int64_t position) const {
  return position + load_value<std::uint32_t>(buffer_, position);
}

std::string_view FlatTable::get_vector_bytes(int slot, std::int64_t element_bytes) const {
  const auto field = find_field(slot);
  if (!field) return {};
  const std::int64_t position = follow_offset(*field);
  return slice_bytes(buffer_, position + offset_bytes,
                     load_value<std::uint32_t>(buffer_, position) * element_bytes);
}

std::optional<FlatTable> FlatTable::find_table(int slot) const {
  const auto field = find_field(slot);
  return field ? std::optional(FlatTable(buffer_, follow_offset(*field))) : std::nullopt;
}

FlatTable FlatTable::get_table(int slot) const {
  if (const auto table = find_table(slot)) return *table;
  throw FormatError("its Arrow metadata lacks a required table");
}

std::vector<FlatTable> FlatTable::get_tables(int slot) const {
  const std::string_view offsets = get_vector_bytes(slot, offset_bytes);
  std::vector<FlatTable> tables;
  for (std::size_t i = 0; i < offsets.size(); i += offset_bytes)
    tables.push_back({buffer_, follow_offset(&offsets[i] - buffer_.data())});
  return tables;
}

FlatTableBuilder& FlatTableBuilder::add_vector(int slot, std::string_view bytes, std::size_t element_count) {
  Field& field = add_field(slot, Kind::Vector);
  field.bytes = bytes;
  field.element_count = element_count;
  return *this;
}

FlatTableBuilder& FlatTableBuilder::add_table(int slot, FlatTableBuilder table) {
  add_field(slot, Kind::Table).tables.push_back(std::move(table));
  return *this;
}

FlatTableBuilder& FlatTableBuilder::add_tables(int slot, std::vector<FlatTableBuilder> tables) {
  add_field(slot, Kind::TableVector).tables = std::move(tables);
  return *this;
}

std::string FlatTableBuilder::serialize() const {
  std::string buffer(offset_bytes, '\0');
  store_offset(buffer, 0, append_table(buffer));
  align_end(buffer, 8);
  return buffer;
}

// Offsets are unsigned, so a table precedes all that it refers to.
std::size_t FlatTableBuilder::append_table(std::string& buffer) const {
  std::size_t entry_count = vtable_header_entries;
  for (const Field& field : fields_)
    entry_count = std::max<std::size_t>(entry_count, vtable_header_entries + field.slot + 1);
  const std::size_t vtable = align_end(buffer, 2);
  const auto store_entry = [&](std::size_t index, std::size_t value) {
    store_value<std::uint16_t>(buffer, vtable + 2 * index, value);
  };
  buffer.append(2 * entry_count, '\0');
  const std::size_t table = align_end(buffer, offset_bytes);
  append_value(buffer, static_cast<std::int32_t>(table - vtable));

  std::vector<std::size_t> positions;
  for (const Field& field : fields_) {
    const std::string bytes = field.kind == Kind::Scalar ? field.bytes : std::string(offset_bytes, '\0');
    positions.push_back(align_end(buffer, bytes.size()));
    store_entry(vtable_header_entries + field.slot, positions.back() - table);
    buffer += bytes;
  }
  store_entry(0, 2 * entry_count);
  store_entry(1, buffer.size() - table);
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    if (fields_[i].kind != Kind::Scalar)
      store_offset(buffer, positions[i], append_referenced(buffer, fields_[i]));
  }
  return table;
}

std::size_t FlatTableBuilder::append_referenced(std::string& buffer, const Field& field) {
  if (field.kind == Kind::Table) return field.tables.front().append_table(buffer);

  const std::size_t position = align_end(buffer, 8, offset_bytes);
  if (field.kind == Kind::Vector) {
    append_value(buffer, static_cast<std::uint32_t>(field.element_count));
    buffer += field.bytes;
    buffer += '\0';  // a string needs it
    return position;
  }
  append_value(buffer, static_cast<std::uint32_t>(field.tables.size()));
  buffer.append(offset_bytes * field.tables.size(), '\0');
  for (std::size_t i = 0; i < field.tables.size(); ++i)
    store_offset(buffer, position + offset_bytes * (i + 1), field.tables[i].append_table(buffer));
  return position;
}

}  // namespace spile::ipc
