#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "common/buffer.hpp"
#include "platform/file.hpp"

namespace spile::pipeline {

/// Holds the records of two sides in a temporary file, and drops most of those that both sides have, without
/// a sort. Each key belongs to a bucket, which keeps the difference of the sides' sums of record hashes.
/// Throws TargetError.
class MismatchFilter {
 public:
  /// `record` is a key of `key_size` bytes, a byte that is not compared, and a value.
  void add(std::string_view record, std::size_t key_size, bool is_first_side);
  /// Visits all records of each key for which the sides differ, and those of some other keys.
  void for_each_candidate(const std::function<void(std::string_view record)>& visit);

 private:
  static constexpr std::size_t bucket_count = 8192;  ///< their sums stay in the cache

  struct Header {
    std::uint32_t size;
    std::uint32_t bucket;
  };

  std::vector<std::uint64_t> hash_sums_ = std::vector<std::uint64_t>(bucket_count);
  Buffer block_;  ///< records, each after its Header
  std::optional<platform::File> file_;
  std::vector<std::size_t> block_sizes_;  ///< in the file
};

}  // namespace spile::pipeline
