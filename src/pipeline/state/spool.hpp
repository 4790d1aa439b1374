#pragma once

#include <filesystem>

#include "targets/rows/record_batch.hpp"

namespace spile::pipeline {

/// An Arrow stream on disk, readable up to any length that sync() has returned. Throws TargetError.
class SpoolWriter {
 public:
  SpoolWriter(const std::filesystem::path& path, RecordLayout layout);
  ~SpoolWriter();

  void write(const RecordBatch& rows);
  /// Makes all rows durable, and returns the length.
  std::int64_t sync();

 private:
  struct Stream;
  RecordLayout layout_;
  std::unique_ptr<Stream> stream_;
};

std::unique_ptr<RowSource> read_spool(const std::filesystem::path& path, std::int64_t bytes);

}  // namespace spile::pipeline
