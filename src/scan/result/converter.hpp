#pragma once

#include "scan/result/currencies.hpp"
#include "spile/rejects.hpp"

namespace spile::scan {

struct Converted {
  Batch batch;                                          ///< with a null for each fault
  std::map<std::size_t, std::vector<BadValue>> faults;  ///< by position
  std::vector<std::pair<std::size_t, Notice>> notices;
};

/// Converts complete rows to a batch, in chunks that fit the CPU cache. One per worker.
class Converter {
 public:
  Converter(const ScanContext& context, std::span<const decode::Column> columns,
            const Currencies* currencies);

  Converted convert(const Rowset& rowset, std::span<const std::uint32_t> rows, std::int64_t first_number);

 private:
  void patch(const Rowset& rowset, const Source& source, std::span<const std::uint32_t> rows);

  const ScanContext& context_;
  std::span<const decode::Column> columns_;
  const Currencies* currencies_;
  std::size_t chunk_rows_;
  std::vector<decode::Chunk> chunks_;
  std::vector<std::string_view> cells_;
  Buffer patches_;
};

}  // namespace spile::scan
