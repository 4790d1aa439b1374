#pragma once

#include <optional>
#include <vector>

#include "spile/batch.hpp"
#include "spile/figures.hpp"
#include "spile/rejects.hpp"

namespace spile::scan {

/// The rows of a table, a function's result or a query. Call next() or next_chunk() from one thread at a
/// time.
class BatchSource {
 public:
  virtual ~BatchSource() = default;

  virtual Schema schema() const = 0;
  virtual std::string explain() const = 0;

  /// Returns an empty Batch after the last one.
  virtual Batch next() = 0;
  /// The index of the condition that selected the last batch or chunk.
  virtual std::size_t selection() const { return 0; }

  /// The batches up to the next position at which a checkpoint can be saved. Nothing after the last.
  virtual std::optional<std::vector<Batch>> next_chunk() {
    Batch batch = next();
    if (!batch) return std::nullopt;
    std::vector<Batch> batches;
    batches.push_back(std::move(batch));
    return batches;
  }
  /// Serializes the work that next_chunk() has not yet returned.
  virtual std::string save_checkpoint() { return ""; }
  /// Restricts the read to `saved`; call it before the first rows. Returns false, and changes nothing, if
  /// `saved` belongs to another read.
  virtual bool restore_checkpoint(std::string_view /*saved*/) { return false; }

  /// The remaining members are thread-safe.
  virtual void cancel() = 0;
  virtual Figures figures() const = 0;
  /// The rows received so far, without those of further calls for the same rows.
  virtual std::int64_t get_scanned_row_count() const { return figures().rows_received; }
  virtual Rejects& rejects() const = 0;
};

}  // namespace spile::scan
