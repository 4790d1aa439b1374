#pragma once

#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "platform/file.hpp"

namespace spile::pipeline {

[[noreturn]] void throw_temporary_file_error(const std::system_error& error);

/// Sorts any number of strings bytewise, using a temporary file. Throws TargetError.
class ExternalSorter {
 public:
  /// Returns the strings in order. It must not outlive the sorter.
  class Cursor {
   public:
    /// The view is valid until the next call.
    std::optional<std::string_view> next();

   private:
    friend class ExternalSorter;
    struct Run {
      std::int64_t offset;
      std::int64_t end;
      std::string buffer;
      std::size_t consumed_bytes = 0;
      std::string_view text;
    };
    std::string_view consume_bytes(Run& run, std::size_t bytes) const;
    bool advance(Run& run) const;

    const platform::File* file_ = nullptr;
    std::vector<std::unique_ptr<Run>> heap_;
    bool started_ = false;
  };

  explicit ExternalSorter(std::size_t memory_bytes = std::size_t{8} << 20) : memory_bytes_(memory_bytes) {}

  void add(std::string_view text);
  std::int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Cursor read();

 private:
  void spill();

  std::size_t memory_bytes_;
  std::string memory_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> spans_;  ///< offset and size
  std::shared_ptr<platform::File> file_;
  std::vector<std::int64_t> run_ends_;
  std::int64_t size_ = 0;
};

}  // namespace spile::pipeline
