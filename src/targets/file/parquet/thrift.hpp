#pragma once

#include <optional>
#include <vector>

#include "common/buffer.hpp"
#include "targets/file/parquet/byte_cursor.hpp"
#include "targets/file/parquet/packing.hpp"

/// Thrift's compact protocol. A struct lists its members in `visit_fields(self, field)`, which calls
/// `field(id, self.member)` for ascending IDs below 64. A member is required unless it is a std::optional.
namespace spile::pages::thrift {

enum WireType : std::uint8_t { Stop, True, False, I8, I16, I32, I64, Double, Binary, List, Set, Map, Struct };

/// In the 4 bits of a list's size, this says that a varint follows.
inline constexpr std::size_t long_list_marker = 15;
inline constexpr int max_id_delta = 15;

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

template <class T>
constexpr WireType get_wire_type() {
  if constexpr (std::is_same_v<T, bool>) return True;
  if constexpr (std::is_same_v<T, std::int8_t>) return I8;
  if constexpr (std::is_same_v<T, std::int32_t> || std::is_enum_v<T>) return I32;
  if constexpr (std::is_same_v<T, std::int64_t>) return I64;
  if constexpr (std::is_same_v<T, std::string>) return Binary;
  return is_instance<T, std::vector> ? List : Struct;
}

inline void write_zigzag(Buffer& out, std::int64_t value) {
  write_varint(out, static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63));
}

template <class T>
void write_value(Buffer& out, const T& value);

template <class T>
void write_field(Buffer& out, int& last_id, int id, const T& value) {
  if constexpr (is_instance<T, std::optional>) {
    if (value) write_field(out, last_id, id, *value);
  } else {
    WireType type = get_wire_type<T>();
    if constexpr (std::is_same_v<T, bool>) type = value ? True : False;
    const int delta = id - std::exchange(last_id, id);
    *out.extend(1) = (delta <= max_id_delta ? delta << 4 : 0) | type;
    if (delta > max_id_delta) write_zigzag(out, id);
    if constexpr (!std::is_same_v<T, bool>) write_value(out, value);
  }
}

template <class T>
void write_value(Buffer& out, const T& value) {
  constexpr WireType type = get_wire_type<T>();
  if constexpr (type == I8) {
    *out.extend(1) = value;
  } else if constexpr (type == I32 || type == I64) {
    write_zigzag(out, static_cast<std::int64_t>(value));
  } else if constexpr (type == Binary) {
    write_varint(out, value.size());
    out.append(value.data(), value.size());
  } else if constexpr (type == List) {
    *out.extend(1) = std::min(value.size(), long_list_marker) << 4 | get_wire_type<typename T::value_type>();
    if (value.size() >= long_list_marker) write_varint(out, value.size());
    for (const auto& element : value) write_value(out, element);
  } else {
    int last_id = 0;
    T::visit_fields(value, [&](int id, const auto& member) { write_field(out, last_id, id, member); });
    *out.extend(1) = Stop;
  }
}

/// Returns the element type and the size.
std::pair<WireType, std::uint64_t> read_list_header(ByteCursor& input);
/// Updates `id`, and returns Stop at the end of a struct.
WireType read_field_header(ByteCursor& input, std::int64_t& id);
void skip_field(ByteCursor& input, WireType type, int depth = 0);

/// Throws FormatError.
template <class T>
void read_value(ByteCursor& input, WireType found, T& value);

template <class T>
void read_struct(ByteCursor& input, T& value) {
  std::uint64_t found_ids = 0;
  std::int64_t found_id = 0;
  while (const WireType type = read_field_header(input, found_id)) {
    bool is_known = false;
    T::visit_fields(value, [&]<class Member>(int id, Member& member) {
      if (id != found_id) return;
      is_known = true;
      found_ids |= std::uint64_t{1} << id;
      if constexpr (is_instance<Member, std::optional>) {
        read_value(input, type, *(member = typename Member::value_type{}));
      } else {
        read_value(input, type, member);
      }
    });
    if (!is_known) skip_field(input, type);
  }
  T::visit_fields(value, [&]<class Member>(int id, const Member&) {
    require_valid(is_instance<Member, std::optional> || (found_ids >> id & 1) != 0,
                  "a required Thrift field is missing");
  });
}

template <class T>
void read_value(ByteCursor& input, WireType found, T& value) {
  constexpr WireType type = get_wire_type<T>();
  require_valid(found == type || (type == True && found == False), "a Thrift field has an unexpected type");
  if constexpr (type == True) {
    value = found == True;
  } else if constexpr (type == I8) {
    value = input.read_number<std::int8_t>();
  } else if constexpr (type == I32 || type == I64) {
    const std::int64_t number = input.read_zigzag();
    require_valid(type == I64 || std::in_range<std::int32_t>(number), "a Thrift integer exceeds 32 bits");
    value = static_cast<T>(number);
  } else if constexpr (type == Binary) {
    value = to_string_view(input.read_bytes(input.read_varint()));
  } else if constexpr (type == List) {
    // The size is not trusted for an allocation.
    const auto [element_type, size] = read_list_header(input);
    for (std::uint64_t i = 0; i < size; ++i) read_value(input, element_type, value.emplace_back());
  } else {
    read_struct(input, value);
  }
}

}  // namespace spile::pages::thrift
