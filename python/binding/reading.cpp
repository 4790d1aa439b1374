#include "reading.hpp"

namespace spile::python {
namespace {

std::string get_label(const Figures& figures) { return figures.table.empty() ? "SQL" : figures.table; }

}  // namespace

ReadSource::ReadSource(const Planner& plan, bool shows_progress, const std::stop_token& stop)
    : state_(make_process_local<State>(plan, shows_progress, plan(stop))) {}

Read ReadSource::latest() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->latest;
}

Read ReadSource::take(const std::stop_token& stop) const {
  if (const std::scoped_lock lock(state_->mutex); !std::exchange(state_->taken, true)) return state_->latest;
  Read read = state_->plan(stop);
  const std::scoped_lock lock(state_->mutex);
  return state_->latest = std::move(read);
}

ReadCursor::~ReadCursor() {
  if (read_ && read_->is_owner_process()) (*read_)->cancel();
}

Batch ReadCursor::next() try {
  if (ended_) return {};
  if (!read_) {
    if (source_.shows_progress()) progress_.emplace();
    read_ = make_process_local<Read>(
        run_interruptibly([&](const std::stop_token& stop) { return source_.take(stop); }));
  }
  Batch batch;
  const auto fetch = [&batch, &read = **read_](const std::stop_token& stop) {
    const std::stop_callback cancel_read(stop, [&] { read.cancel(); });
    batch = read.next();
  };
  if (interruptible_ && !is_python_thread()) {
    (watch_ ? *watch_ : watch_.emplace()).run(fetch);
  } else {
    run_and_wait(fetch, [&] { show_progress(); });
  }
  if (batch) return batch;
  ended_ = true;
  watch_.reset();
  warning_ = format_rejects_warning(get_label((*read_)->figures()), (*read_)->rejects());
  progress_.reset();
  return {};
} catch (...) {
  // A batch may have been lost with the failure, so the read must not go on.
  if (read_ && read_->is_owner_process()) (*read_)->cancel();
  progress_.reset();
  throw;
}

void ReadCursor::show_progress() {
  if (!progress_ || !progress_->is_update_due()) return;
  const Figures figures = (*read_)->figures();
  progress_->update(get_label(figures), figures.rows);
}

}  // namespace spile::python
