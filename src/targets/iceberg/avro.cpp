#include "targets/iceberg/avro.hpp"

#include <libdeflate.h>
#include <snappy-c.h>
#include <zstd.h>

#include <bit>
#include <cstring>

#include "spile/error.hpp"
#include "targets/address.hpp"

namespace spile::iceberg {
namespace {

constexpr std::string_view magic = "Obj\1";
constexpr std::size_t marker_bytes = 16;
constexpr std::size_t max_block_bytes = std::size_t{1} << 28;
constexpr int max_depth = 16;

struct MalformedFile : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string get_key(const Json& field) {
  return field.contains("field-id") ? field["field-id"].dump() : field.at("name").get<std::string>();
}

const std::string& get_type_name(const Json& type) {
  return (type.is_string() ? type : type.at("type")).get_ref<const std::string&>();
}

class Decoder {
 public:
  explicit Decoder(std::string_view input) : input_(input) {}

  bool is_at_end() const { return input_.empty(); }

  std::string_view read_fixed(std::size_t size) {
    if (size > input_.size()) throw MalformedFile("it is truncated");
    return std::exchange(input_, input_.substr(size)).substr(0, size);
  }

  std::int64_t read_long() {
    std::uint64_t bits = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(read_fixed(1)[0]);
      bits |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return static_cast<std::int64_t>(bits >> 1 ^ -(bits & 1));
    }
    throw MalformedFile("a number is too long");
  }

  std::string_view read_bytes() { return read_fixed(read_long()); }

  /// Of an array or map.
  void read_items(const std::function<void()>& read_item) {
    while (const std::int64_t count = read_long()) {
      if (count < 0) read_long();  // the size in bytes
      auto remaining = count < 0 ? -static_cast<std::uint64_t>(count) : count;
      if (remaining > input_.size()) throw MalformedFile("it is truncated");
      while (remaining-- > 0) read_item();
    }
  }

  Json read_value(const Json& type, const std::map<std::string, Json>& named_types, int depth = 0) {
    if (depth > max_depth) throw MalformedFile("its schema is nested too deeply");
    const auto read_inner = [&](const Json& inner) { return read_value(inner, named_types, depth + 1); };
    if (type.is_array()) return read_inner(type.at(read_long()));
    const std::string& name = get_type_name(type);
    if (name == "int" || name == "long" || name == "enum") return read_long();
    if (name == "null") return nullptr;
    if (name == "bytes") return to_binary(read_bytes());
    if (name == "string") return read_bytes();
    if (name == "boolean") return read_fixed(1)[0] != 0;
    if (name == "float" || name == "double") return to_binary(read_fixed(name == "float" ? 4 : 8));
    if (name == "fixed") return to_binary(read_fixed(type.at("size")));
    Json value = name == "array" ? Json::array() : Json::object();
    if (name == "record") {
      for (const Json& field : type.at("fields")) value[get_key(field)] = read_inner(field.at("type"));
    } else if (name == "array") {
      read_items([&] { value.push_back(read_inner(type.at("items"))); });
    } else if (named_types.contains(name)) {
      return read_inner(named_types.at(name));
    } else {
      throw MalformedFile("its schema has the type " + name);
    }
    return value;
  }

 private:
  std::string_view input_;
};

/// Records each `fixed`, which a later field may refer to by name.
void collect_named_types(const Json& schema, std::map<std::string, Json>& types, int depth = 0) {
  if (!schema.is_structured() || depth > max_depth) return;
  if (schema.is_object() && schema.value("type", Json()) == "fixed") types[schema.at("name")] = schema;
  for (const Json& child : schema) collect_named_types(child, types, depth + 1);
}

void write_long(std::string& out, std::int64_t value) {
  auto bits = static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63);
  for (; bits >= 0x80; bits >>= 7) out += static_cast<char>(bits | 0x80);
  out += static_cast<char>(bits);
}

void write_bytes(std::string& out, std::string_view bytes) {
  write_long(out, std::ssize(bytes));
  out += bytes;
}

void write_value(std::string& out, const Json& type, const Json& value) {
  if (type.is_array()) {
    const int branch = (type[0] == "null") == value.is_null() ? 0 : 1;
    write_long(out, branch);
    return write_value(out, type.at(branch), value);
  }
  const std::string& name = get_type_name(type);
  if (name == "int" || name == "long") return write_long(out, value);
  if (name == "string") return write_bytes(out, value.get_ref<const std::string&>());
  if (name == "bytes") return write_bytes(out, get_bytes(value));
  if (name == "boolean") {
    out += static_cast<char>(value.get<bool>());
  } else if (name == "record") {
    static const Json null;
    for (const Json& field : type["fields"]) {
      const auto member = value.find(get_key(field));
      write_value(out, field["type"], member == value.end() ? null : *member);
    }
  } else if (name == "array") {
    if (!value.empty()) write_long(out, std::ssize(value));
    for (const Json& item : value) write_value(out, type["items"], item);
    write_long(out, 0);
  } else if (name != "null") {
    out += get_bytes(value);  // fixed, float or double
  }
}

std::string decompress_block(std::string_view block, const std::string& codec) {
  if (codec == "null") return std::string(block);
  if (codec != "deflate" && codec != "zstandard" && codec != "snappy")
    throw MalformedFile("its codec is " + codec);
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  constexpr std::size_t checksum_bytes = 4;
  if (codec == "snappy") block.remove_suffix(std::min(checksum_bytes, block.size()));
  // The size of the output is not always stored.
  for (std::string out(8 * block.size() + 1024, '\0'); out.size() <= max_block_bytes;
       out.resize(4 * out.size())) {
    std::size_t size = 0;
    const auto* input = reinterpret_cast<const std::uint8_t*>(block.data());
    auto* output = reinterpret_cast<std::uint8_t*>(out.data());
    if (codec == "deflate") {
      if (libdeflate_deflate_decompress(inflater.get(), input, block.size(), output, out.size(), &size) ==
          LIBDEFLATE_SUCCESS)
        return out.substr(0, size);
    } else if (codec == "zstandard") {
      if (size = ZSTD_decompress(output, out.size(), input, block.size()); ZSTD_isError(size) == 0)
        return out.substr(0, size);
    } else if (size = out.size();
               snappy_uncompress(block.data(), block.size(), out.data(), &size) == SNAPPY_OK) {
      return out.substr(0, size);
    }
  }
  throw MalformedFile("a block cannot be decompressed");
}

std::string compress_block(const std::string& block) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> deflater(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  std::string out(libdeflate_deflate_compress_bound(deflater.get(), block.size()), '\0');
  out.resize(libdeflate_deflate_compress(deflater.get(), block.data(), block.size(), out.data(), out.size()));
  return out;
}

}  // namespace

Json to_binary(std::string_view bytes) {
  return Json::binary(std::vector<std::uint8_t>(bytes.begin(), bytes.end()));
}

std::string_view get_bytes(const Json& binary) {
  return {reinterpret_cast<const char*>(binary.get_binary().data()), binary.get_binary().size()};
}

AvroHeader read_avro(std::string_view content, const std::string& name,
                     const std::function<void(Json&)>& visit) try {
  Decoder file(content);
  if (file.read_fixed(magic.size()) != magic) throw MalformedFile("it is not an Avro file");
  AvroHeader header;
  file.read_items([&] {
    const std::string key(file.read_bytes());
    header.metadata[key] = file.read_bytes();
  });
  header.schema = Json::parse(header.metadata["avro.schema"]);
  const std::string codec = header.metadata.try_emplace("avro.codec", "null").first->second;
  std::erase_if(header.metadata, [](const auto& pair) { return pair.first.starts_with("avro."); });
  std::map<std::string, Json> named_types;
  collect_named_types(header.schema, named_types);
  const std::string_view marker = file.read_fixed(marker_bytes);
  while (!file.is_at_end()) {
    std::int64_t count = file.read_long();
    const std::string block = decompress_block(file.read_bytes(), codec);
    if (file.read_fixed(marker_bytes) != marker || count > std::ssize(block))
      throw MalformedFile("a block is damaged");
    for (Decoder records(block); count > 0; --count) {
      Json record = records.read_value(header.schema, named_types);
      visit(record);
    }
  }
  return header;
} catch (const MalformedFile& error) {
  throw TargetError({.problem = "cannot read " + name + ": " + error.what()});
} catch (const Json::exception& error) {
  throw TargetError({.problem = "cannot read " + name + ": " + error.what()});
}

std::string write_avro(const AvroHeader& header, std::size_t record_count,
                       const std::function<Json(std::size_t)>& get_record) {
  constexpr std::size_t block_records = 256;
  auto metadata = header.metadata;
  metadata["avro.schema"] = header.schema.dump();
  metadata["avro.codec"] = "deflate";
  std::string out(magic);
  write_long(out, std::ssize(metadata));
  for (const auto& [key, value] : metadata) {
    write_bytes(out, key);
    write_bytes(out, value);
  }
  write_long(out, 0);
  const std::string marker = generate_random_id();
  out += marker;
  for (std::size_t first = 0; first < record_count; first += block_records) {
    const std::size_t count = std::min(block_records, record_count - first);
    std::string block;
    for (std::size_t i = 0; i < count; ++i) write_value(block, header.schema, get_record(first + i));
    write_long(out, static_cast<std::int64_t>(count));
    write_bytes(out, compress_block(block));
    out += marker;
  }
  return out;
}

}  // namespace spile::iceberg
