#pragma once

#include "scan/batch_source.hpp"
#include "scan/request.hpp"
#include "scan/scheduler.hpp"
#include "spile/figures.hpp"

namespace spile::scan {

enum class Change;

/// One read of a table, by several workers. The constructor plans it, and the first next() starts it. The
/// destructor cancels its calls in SAP.
class Scan final : public BatchSource {
 public:
  Scan(std::shared_ptr<Catalog> catalog, Request request);
  ~Scan() override;

  const Plan& plan() const { return prepared_.plan; }
  const ScanSettings& settings() const { return prepared_.settings; }
  const std::vector<decode::Column>& columns() const { return prepared_.columns; }
  Schema schema() const override { return decode::make_schema(*plan().table, columns()); }
  std::string explain() const override;

  /// Returns an empty Batch after the last one. Call next() or next_chunk() from one thread at a time.
  Batch next() override;
  /// The index of the condition that selected the last batch.
  std::size_t selection() const override { return current_.selection; }

  /// All rows of some partitions; there may be none. Nothing after the last.
  std::optional<std::vector<Batch>> next_chunk() override;

  /// Serializes partitions for restore_checkpoint(), also in another process.
  std::string save(std::span<const ScanPartition> partitions) const;
  /// The partitions that next_chunk() has not yet returned.
  std::vector<ScanPartition> remaining() { return scheduler_.remaining(); }
  /// False if their bounds are values of a masked field, and there is no key to encrypt them with.
  bool can_save_bounds() const { return !plan().key.mask_value || encrypts_bounds(); }
  std::string save_checkpoint() override { return can_save_bounds() ? save(remaining()) : ""; }
  /// Restricts the read to the saved partitions; call it before the first rows. Returns false, and changes
  /// nothing, if they were saved for another key or other conditions. The fields may differ.
  bool restore_checkpoint(std::string_view saved) override;

  /// These four are thread-safe.
  void cancel() override { context_.stop.request_stop(); }
  Figures figures() const override;
  std::int64_t get_scanned_row_count() const override { return context_.scanned_rows; }
  Rejects& rejects() const override { return *prepared_.rejects; }

 private:
  void run_worker();
  void observe(Change change, KeyView key);
  std::string fingerprint() const;
  bool encrypts_bounds() const { return plan().key.mask_value && settings().masks.read_key; }

  std::shared_ptr<Catalog> catalog_;
  PreparedScan prepared_;
  ScanContext context_;
  OutputFilter output_filter_;
  std::mutex output_mutex_;
  std::array<std::atomic<std::int64_t>, 3> changes_{};
  std::atomic<std::int64_t> converting_microseconds_;
  TaskResult current_;
  std::size_t taken_ = 0;
  ScanScheduler scheduler_;  ///< declared last, so that its workers are joined first
};

}  // namespace spile::scan
