#include "targets/store/input_file.hpp"

#include <fmt/format.h>

#include "spile/error.hpp"

namespace spile {

std::string InputFile::read_range(std::int64_t offset, std::int64_t size) const {
  check_range(offset, size);
  std::string bytes(static_cast<std::size_t>(size), '\0');
  read_at(offset, bytes);
  return bytes;
}

void InputFile::check_range(std::int64_t offset, std::int64_t size) const {
  if (offset >= 0 && size >= 0 && size <= get_size() - offset) return;
  throw TargetError({.problem = fmt::format("cannot read {}: {} bytes at offset {} are outside its {} bytes",
                                            name_, size, offset, get_size())});
}

}  // namespace spile
