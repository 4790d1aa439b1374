#include "pipeline/compare/mismatch_filter.hpp"

#include "pipeline/compare/external_sorter.hpp"
#include "targets/rows/digest.hpp"

namespace spile::pipeline {

void MismatchFilter::add(std::string_view record, std::size_t key_size, bool is_first_side) try {
  constexpr std::size_t block_bytes = std::size_t{256} << 10;
  constexpr std::hash<std::string_view> hash_bytes;
  std::uint64_t hash = hash_bytes(record.substr(0, key_size));
  const Header header{static_cast<std::uint32_t>(record.size()),
                      static_cast<std::uint32_t>(hash % bucket_count)};
  if (record.size() > key_size + 1) add_to_digest(hash, hash_bytes(record.substr(key_size + 1)));
  // Mixed again, since the keys of one bucket share the low bits of their hashes.
  add_to_digest(hash, record.size());
  hash_sums_[header.bucket] += is_first_side ? hash : -hash;
  block_.append(&header, sizeof header);
  block_.append(record.data(), record.size());
  if (block_.size() < block_bytes) return;
  if (!file_) file_ = platform::File::create_temporary();
  file_->write({block_.data<char>(), block_.size()});
  block_sizes_.push_back(block_.size());
  block_.clear();
} catch (const std::system_error& error) {
  throw_temporary_file_error(error);
}

void MismatchFilter::for_each_candidate(const std::function<void(std::string_view)>& visit) {
  if (std::ranges::none_of(hash_sums_, std::identity())) return;
  const auto visit_block = [&](const Buffer& block) {
    for (std::size_t offset = 0; offset < block.size();) {
      Header header{};
      std::memcpy(&header, block.data() + offset, sizeof header);
      if (hash_sums_[header.bucket] != 0) visit({block.data<char>() + offset + sizeof header, header.size});
      offset += sizeof header + header.size;
    }
  };
  Buffer stored;
  std::int64_t offset = 0;
  for (const std::size_t size : block_sizes_) {
    stored.resize(size);
    try {
      file_->read_at(std::exchange(offset, offset + size), {stored.data<char>(), size});
    } catch (const std::system_error& error) {
      throw_temporary_file_error(error);
    }
    visit_block(stored);
  }
  visit_block(block_);
}

}  // namespace spile::pipeline
