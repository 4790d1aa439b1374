#include "publication/shared_scans.hpp"

#include <condition_variable>
#include <deque>
#include <set>
#include <thread>

#include "spile/error.hpp"
#include "spile/text.hpp"
#include "targets/lake/spill_file.hpp"

namespace spile::publication {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::int64_t max_buffered_bytes = 32'000'000;
/// After its first rows. It bounds how much older than its query a result can be.
constexpr auto max_join_delay = 2s;
/// One more than is being consumed, so that the end of a short read shows at once.
constexpr std::size_t prefetch_count = 2;
/// A scan whose rows are filtered here may read for long without delivering any.
constexpr auto budget_interval = 100ms;

}  // namespace

/// A read on a thread of its own, as fast as its fastest subscriber.
class SharedScan {
 public:
  using Position = std::multiset<std::size_t>::iterator;

  SharedScan(std::unique_ptr<scan::BatchSource> source, std::stop_source stop)
      : source_(std::move(source)),
        stop_(std::move(stop)),
        import_(source_->schema()),
        spill_file_(import_.layout()) {}
  ~SharedScan() {
    stop_.request_stop();
    source_->cancel();
  }

  scan::BatchSource& get_source() const { return *source_; }

  /// Nothing if it is too late.
  std::optional<Position> join() {
    const std::scoped_lock lock(mutex_);
    if (!is_joinable()) return std::nullopt;
    if (!producer_.joinable()) producer_ = std::jthread([this] { produce(); });
    changed_.notify_all();
    return positions_.insert(0);
  }
  void leave(Position position) {
    const std::scoped_lock lock(mutex_);
    positions_.erase(position);
  }

  /// The next batch, which is empty at the end. Nothing if none has come within the interval.
  std::optional<Batch> take(Position& position, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const std::size_t index = *position;
    const bool is_ready =
        changed_.wait_for(lock, stop, budget_interval, [&] { return index < get_end() || is_finished_; });
    if (stop.stop_requested()) throw Cancelled();
    if (!is_ready) return std::nullopt;
    if (index == get_end() && error_) std::rethrow_exception(error_);
    if (index == get_end()) return Batch();
    const Item item = items_[index - first_index_];
    positions_.erase(position);
    position = positions_.insert(index + 1);
    changed_.notify_all();
    lock.unlock();
    return to_batch(import_.layout(), item.rows ? *item.rows : spill_file_.read(item.extent));
  }

 private:
  struct Item {
    std::optional<RecordBatch> rows;  ///< unless they are spilled
    lake::SpillFile::Extent extent;
  };

  std::size_t get_end() const { return first_index_ + items_.size(); }
  bool is_joinable() const {
    return !is_finished_ && first_index_ == 0 &&
           (items_.empty() || Clock::now() - first_rows_at_ < max_join_delay);
  }

  void produce() {
    std::unique_lock lock(mutex_);
    try {
      const auto has_demand = [&] {
        return !positions_.empty() && get_end() < *positions_.rbegin() + prefetch_count;
      };
      while (changed_.wait(lock, stop_.get_token(), has_demand)) {
        lock.unlock();
        Batch batch = source_->next();
        if (!batch) break;
        RecordBatch rows = import_(std::move(batch));
        lock.lock();
        if (get_end() == 0) first_rows_at_ = Clock::now();
        buffered_bytes_ += rows.bytes(import_.layout());
        items_.push_back({std::move(rows)});
        changed_.notify_all();
        release_memory(lock);
      }
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      error_ = std::current_exception();
    }
    if (!lock.owns_lock()) lock.lock();
    is_finished_ = true;
    changed_.notify_all();
  }

  void release_memory(std::unique_lock<std::mutex>& lock) {
    if (positions_.empty() || (is_joinable() && buffered_bytes_ <= max_buffered_bytes)) return;
    for (; first_index_ < *positions_.begin(); ++first_index_) {
      if (items_.front().rows) buffered_bytes_ -= items_.front().rows->bytes(import_.layout());
      items_.pop_front();
    }
    spill_index_ = std::max(spill_index_, first_index_);
    for (; buffered_bytes_ > max_buffered_bytes && spill_index_ + prefetch_count < get_end();
         ++spill_index_) {
      Item& item = items_[spill_index_ - first_index_];
      lock.unlock();
      const auto extent = spill_file_.write(*item.rows);
      lock.lock();
      buffered_bytes_ -= item.rows->bytes(import_.layout());
      item = {.extent = extent};
    }
  }

  std::unique_ptr<scan::BatchSource> source_;
  std::stop_source stop_;
  BatchImporter import_;
  lake::SpillFile spill_file_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::multiset<std::size_t> positions_;  ///< the index of each subscriber's next batch
  std::deque<Item> items_;                ///< only the producer changes them
  std::size_t first_index_ = 0;
  std::size_t spill_index_ = 0;
  std::int64_t buffered_bytes_ = 0;
  Clock::time_point first_rows_at_;
  bool is_finished_ = false;
  std::exception_ptr error_;
  std::jthread producer_;
};

namespace {

class Subscriber final : public scan::BatchSource {
 public:
  Subscriber(std::shared_ptr<SharedScan> scan, SharedScan::Position position,
             std::shared_ptr<RowBudget> budget, bool has_opened)
      : scan_(std::move(scan)), position_(position), budget_(std::move(budget)), has_opened_(has_opened) {}
  ~Subscriber() override { scan_->leave(position_); }

  Schema schema() const override { return scan_->get_source().schema(); }
  std::string explain() const override { return scan_->get_source().explain(); }
  Batch next() override {
    while (true) {
      auto batch = scan_->take(position_, stop_.get_token());
      const std::int64_t read_count = scan_->get_source().get_scanned_row_count();
      budget_->spend(read_count - std::exchange(spent_count_, read_count));
      if (!batch) continue;
      if (*batch) row_count_ += (*batch)->length;
      return std::move(*batch);
    }
  }
  void cancel() override { stop_.request_stop(); }
  Figures figures() const override {
    Figures figures = has_opened_ ? scan_->get_source().figures() : Figures{.plan = "shared"};
    figures.rows = row_count_;
    return figures;
  }
  Rejects& rejects() const override { return scan_->get_source().rejects(); }

 private:
  std::shared_ptr<SharedScan> scan_;
  SharedScan::Position position_;
  std::shared_ptr<RowBudget> budget_;
  bool has_opened_;
  std::stop_source stop_;
  std::int64_t spent_count_ = 0;
  std::atomic<std::int64_t> row_count_ = 0;
};

}  // namespace

void RowBudget::spend(std::int64_t row_count) {
  if (row_count_.fetch_add(row_count) + row_count <= max_rows_) return;
  throw UsageError({"the query reads more than " + format_count(max_rows_, "row") + " from SAP",
                    "narrow it with a condition or LIMIT, or have the server's --max-sap-rows raised"});
}

std::unique_ptr<scan::BatchSource> SharedScans::subscribe(Key key, const Opener& open,
                                                          std::shared_ptr<RowBudget> budget,
                                                          const std::stop_token& stop) {
  // Declared before the lock, since the end of a scan waits for its calls.
  std::vector<std::shared_ptr<SharedScan>> candidates;
  std::shared_ptr<SharedScan> opened;
  while (true) {
    std::unique_lock lock(mutex_);
    std::erase_if(scans_, [](const auto& entry) { return entry.second.expired(); });
    for (const auto& [other_key, other] : scans_) {
      const auto scan = other_key == key ? candidates.emplace_back(other.lock()) : nullptr;
      const auto position = scan ? scan->join() : std::nullopt;
      if (position) return std::make_unique<Subscriber>(scan, *position, std::move(budget), false);
    }
    if (opened) {
      scans_.emplace_back(std::move(key), opened);
      return std::make_unique<Subscriber>(opened, opened->join().value(), std::move(budget), true);
    }
    lock.unlock();
    std::stop_source scan_stop;
    {
      const std::stop_callback stop_planning(stop, [&] { scan_stop.request_stop(); });
      opened = std::make_shared<SharedScan>(open(scan_stop.get_token()), scan_stop);
    }
    if (scan_stop.stop_requested()) throw Cancelled();
  }
}

}  // namespace spile::publication
