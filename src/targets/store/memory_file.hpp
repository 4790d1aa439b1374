#pragma once

#include <algorithm>
#include <string_view>

#include "targets/store/input_file.hpp"

namespace spile {

/// Borrows `bytes`.
class MemoryFile final : public InputFile {
 public:
  MemoryFile(std::string name, std::string_view bytes) : InputFile(std::move(name)), bytes_(bytes) {}

  std::int64_t get_size() const override { return std::ssize(bytes_); }
  void read_at(std::int64_t offset, std::span<char> destination) const override {
    check_range(offset, std::ssize(destination));
    std::ranges::copy(bytes_.substr(offset, destination.size()), destination.begin());
  }

 private:
  std::string_view bytes_;
};

}  // namespace spile
