#include "pipeline/compare/external_sorter.hpp"

#include <algorithm>
#include <system_error>

#include "spile/error.hpp"

namespace spile::pipeline {
namespace {

constexpr std::size_t read_bytes = std::size_t{16} << 10;
constexpr std::size_t write_bytes = std::size_t{64} << 10;

}  // namespace

void throw_temporary_file_error(const std::system_error& error) {
  throw TargetError({.problem = "cannot compare keys in a temporary file: " + error.code().message(),
                     .remedy = "point TMPDIR at a file system with free space"});
}

void ExternalSorter::add(std::string_view text) {
  spans_.emplace_back(memory_.size(), text.size());
  memory_ += text;
  ++size_;
  if (memory_.size() + spans_.size() * sizeof spans_[0] >= memory_bytes_) spill();
}

void ExternalSorter::spill() try {
  if (spans_.empty()) return;
  if (!file_) file_ = std::make_shared<platform::File>(platform::File::create_temporary());
  const auto text = [&](const auto& span) {
    return std::string_view(memory_.data() + span.first, span.second);
  };
  // Keys arrive in long ascending runs, for which merge sort is fast.
  std::ranges::stable_sort(spans_, {}, text);
  std::int64_t end = run_ends_.empty() ? 0 : run_ends_.back();
  std::string block;
  for (const auto& span : spans_) {
    block.append(reinterpret_cast<const char*>(&span.second), sizeof span.second).append(text(span));
    if (block.size() < write_bytes && &span != &spans_.back()) continue;
    file_->write(block);
    end += std::ssize(block);
    block.clear();
  }
  run_ends_.push_back(end);
  memory_.clear();
  spans_.clear();
} catch (const std::system_error& error) {
  throw_temporary_file_error(error);
}

ExternalSorter::Cursor ExternalSorter::read() {
  spill();
  Cursor cursor;
  std::int64_t start = 0;
  for (const std::int64_t end : run_ends_) {
    cursor.file_ = file_.get();
    cursor.advance(*cursor.heap_.emplace_back(std::make_unique<Cursor::Run>(std::exchange(start, end), end)));
  }
  return cursor;
}

std::string_view ExternalSorter::Cursor::consume_bytes(Run& run, std::size_t bytes) const {
  if (run.buffer.size() - run.consumed_bytes < bytes) {
    run.buffer.erase(0, std::exchange(run.consumed_bytes, 0));
    const std::size_t buffered_size = run.buffer.size();
    const auto read_size =
        std::min<std::int64_t>(static_cast<std::int64_t>(std::max(bytes, read_bytes)), run.end - run.offset);
    run.buffer.resize(buffered_size + read_size);
    try {
      file_->read_at(run.offset, std::span(run.buffer).subspan(buffered_size));
    } catch (const std::system_error& error) {
      throw_temporary_file_error(error);
    }
    run.offset += read_size;
  }
  return std::string_view(run.buffer)
      .substr(std::exchange(run.consumed_bytes, run.consumed_bytes + bytes), bytes);
}

bool ExternalSorter::Cursor::advance(Run& run) const {
  if (run.offset == run.end && run.consumed_bytes == run.buffer.size()) return false;
  std::uint32_t size = 0;
  consume_bytes(run, sizeof size).copy(reinterpret_cast<char*>(&size), sizeof size);
  run.text = consume_bytes(run, size);
  return true;
}

std::optional<std::string_view> ExternalSorter::Cursor::next() {
  const auto is_greater = [](const auto& a, const auto& b) { return a->text > b->text; };
  if (!std::exchange(started_, true)) {
    std::ranges::make_heap(heap_, is_greater);
  } else if (!heap_.empty()) {
    std::ranges::pop_heap(heap_, is_greater);
    if (advance(*heap_.back())) {
      std::ranges::push_heap(heap_, is_greater);
    } else {
      heap_.pop_back();
    }
  }
  return heap_.empty() ? std::nullopt : std::optional(heap_.front()->text);
}

}  // namespace spile::pipeline
