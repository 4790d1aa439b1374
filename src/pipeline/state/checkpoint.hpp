#pragma once

#include <atomic>

#include "common/days.hpp"
#include "pipeline/changes/clock.hpp"
#include "pipeline/state/spool.hpp"
#include "spile/rejects.hpp"
#include "targets/serial_executor.hpp"

namespace spile::pipeline {

/// The progress of a run, and the rows that it has read but not committed. A background thread writes it, and
/// the files are always consistent. Use it from one thread at a time.
class Checkpoint {
 public:
  /// The position at which a load resumes.
  struct Position {
    std::size_t part = 0;
    std::string remaining;  ///< from that part's BatchSource::save_checkpoint()
  };

  /// Resumes from `directory` if its checkpoint is recent enough and has one of `fingerprints`;
  /// otherwise clears it. It is saved with `fingerprints[0]`.
  Checkpoint(std::filesystem::path directory, const std::vector<std::string>& fingerprints,
             const StateSettings& settings, Day today);
  /// Finishes writing.
  ~Checkpoint();

  bool resumed() const { return resumed_; }
  /// The attempt ID, date and clock are those of the first attempt.
  const std::string& attempt() const { return saved_.attempt; }
  Day today() const { return saved_.today; }
  SapClock clock(const std::function<SapClock()>& read);
  const std::filesystem::path& directory() const { return directory_; }

  /// The index of the window that was started last.
  std::int64_t window() const { return saved_.window; }
  /// Starts a load. Returns the saved position if the spooled rows have the same `label`.
  std::optional<Position> begin(std::int64_t window, std::string label, const RecordLayout& layout);
  /// Call replay() or discard_rows() before the first add().
  void replay(const std::function<void(const RecordBatch&)>& consume) const;
  void discard_rows();

  /// `position` is where to resume after `rows`.
  void add(std::vector<RecordBatch> rows, Position position, const Rejects& rejects);
  /// Blocks until all added rows are durable.
  void flush() { writer_.finish(); }

  /// Adds to `rejects` the bad rows of earlier attempts that it does not contain yet.
  void restore_bad_rows(Rejects& rejects);
  /// Whether an earlier attempt rejected a row.
  bool had_rejects() const { return had_rejects_; }

  /// Discards the spooled rows and the bad rows of the current load.
  void discard_load();
  /// Deletes the checkpoint after a successful run.
  void remove();

 private:
  struct Saved {
    std::string fingerprint;
    std::string attempt;
    Timestamp started;
    Day today;
    std::optional<SapClock> clock;
    std::int64_t window = 0;
    std::string label;
    std::optional<Position> position;
    std::vector<std::int64_t> lengths;  ///< of each attempt's spool
    std::vector<BadRow> bad_rows;
    bool rejected = false;
  };
  bool load(const std::vector<std::string>& fingerprints, const StateSettings& settings);
  void save() const;
  std::filesystem::path get_spool_path(std::size_t index) const;

  std::filesystem::path directory_;
  FileLock lock_;
  Saved saved_;
  bool resumed_ = false;
  bool had_rejects_ = false;
  std::vector<BadRow> earlier_bad_rows_;
  RecordLayout layout_;
  std::optional<SpoolWriter> spool_;
  std::atomic<int> queued_count_ = 0;
  std::chrono::steady_clock::time_point saved_at_;
  SerialExecutor writer_;
};

/// Empty unless `directory` holds a checkpoint that is recent enough to be resumed. It changes nothing.
std::string read_checkpoint_fingerprint(const std::filesystem::path& directory,
                                        const StateSettings& settings);

/// The directory that prepare_checkpoint_directory() returns, without creating or removing anything.
std::filesystem::path find_checkpoint_directory(const StateSettings& settings, const std::string& name);

/// Returns the directory for the checkpoint `name`, and deletes abandoned checkpoints.
std::filesystem::path prepare_checkpoint_directory(const StateSettings& settings, const std::string& name);

}  // namespace spile::pipeline
