#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "scan/batch_source.hpp"
#include "targets/rows/record_batch.hpp"

namespace spile::pipeline {

/// Delivers each chunk and bad row of one source to several subscribers. It buffers at most two chunks, so
/// the slowest subscriber sets the pace. Thread-safe once all have subscribed.
class SharedStream {
 public:
  struct Chunk {
    const RecordLayout* layout = nullptr;  ///< owned by the stream
    std::vector<RecordBatch> batches;
    std::size_t selection = 0;
    std::string checkpoint;
  };

  /// Returns the subscriber's index. `rejects` receives the source's bad rows and notices.
  std::size_t subscribe(std::shared_ptr<Rejects> rejects, bool needs_checkpoints);
  void unsubscribe(std::size_t subscriber);
  /// Call it after the last subscribe(). `source_rejects` must have no limit.
  static void forward_rejects(const std::shared_ptr<SharedStream>& stream, Rejects& source_rejects);

  /// Null after the last chunk. Throws what `source` or the subscriber's rejects have thrown.
  std::shared_ptr<const Chunk> take_chunk(std::size_t subscriber, scan::BatchSource& source);

 private:
  struct Subscriber {
    std::shared_ptr<Rejects> rejects;  ///< null after unsubscribe()
    std::size_t next_index = 0;
    std::exception_ptr error;
  };

  std::shared_ptr<const Chunk> read_chunk(scan::BatchSource& source);
  void release_chunks();
  void for_each_rejects(const std::function<void(Rejects&)>& add_record);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Subscriber> subscribers_;
  bool needs_checkpoints_ = false;
  std::optional<BatchImporter> importer_;
  std::deque<std::shared_ptr<const Chunk>> chunks_;
  std::size_t first_index_ = 0;
  bool is_reading_ = false;
  bool is_ended_ = false;
  std::exception_ptr error_;
};

}  // namespace spile::pipeline
