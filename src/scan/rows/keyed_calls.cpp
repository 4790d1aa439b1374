#include "scan/rows/keyed_calls.hpp"

#include <algorithm>

namespace spile::scan {
namespace {

using filter::Condition;

/// An upper bound of the length of its text.
std::size_t count_characters(const Condition& condition) {
  constexpr std::size_t punctuation = 12;
  std::size_t count = condition.parts.empty() ? 0 : punctuation;
  for (const Field* field : condition.fields) count += field->name.size() + punctuation;
  for (const std::string& value : condition.values) count += value.size() + std::ranges::count(value, '\'');
  for (const Condition& part : condition.parts) count += count_characters(part);
  return count;
}

}  // namespace

KeyedCallBatcher::KeyedCallBatcher(const ScanContext& context, const ReadScope& scope, Condition common,
                                   Send send)
    : context_(context), scope_(scope), common_(std::move(common)), send_(std::move(send)) {}

void KeyedCallBatcher::add_lookup(std::size_t lookup, KeyView key, Condition condition) {
  const KeyLayout& key_layout = context_.plan.key;
  bool exact = true;
  Condition key_condition = key_layout.condition(key, exact);
  if (!exact) {
    // A widened key may match another row, which must not satisfy this lookup through its own condition.
    flush();
    key_condition = filter::all({std::move(key_condition), scope_.range.condition(key_layout)});
  }
  const std::size_t used_lines = scope_.selection.sent_lines + scope_.layout.initial_condition_lines;
  const std::size_t spare_lines =
      key_layout.dialect.max_lines - std::min(key_layout.dialect.max_lines, used_lines);
  // Lines are at least half full. The remainder is for the conditions that callers add.
  const std::size_t max_characters = spare_lines * key_layout.dialect.line_width * 2 / 5;
  if (common_.value_count() + value_count_ + key_condition.value_count() + condition.value_count() >
          context_.max_values ||
      character_count_ + count_characters(key_condition) + count_characters(condition) > max_characters ||
      runs_.size() >= max_alternatives)
    flush();

  // Only keys of a single field merge into an IN list. Other alternatives stay plain conjunctions.
  const bool extends_run = !runs_.empty() && runs_.back().condition == condition &&
                           key_condition.kind == Condition::Kind::In &&
                           runs_.back().keys.front().kind == Condition::Kind::In;
  if (!extends_run) {
    value_count_ += condition.value_count();
    character_count_ += count_characters(condition);
    runs_.push_back({.condition = std::move(condition)});
  }
  value_count_ += key_condition.value_count();
  character_count_ += count_characters(key_condition);
  runs_.back().keys.push_back(std::move(key_condition));
  lookups_.push_back(lookup);
  if (!exact) flush();
}

void KeyedCallBatcher::flush() {
  if (lookups_.empty()) return;
  std::vector<Condition> alternatives;
  alternatives.reserve(runs_.size());
  for (Run& run : runs_)
    alternatives.push_back(filter::all({filter::any(std::move(run.keys)), std::move(run.condition)}));
  const KeyLayout& key = context_.plan.key;
  // A non-unique key may also match rows of another range: NULLs, or the rest of a truncated GUID.
  send_(filter::all({common_, key.unique ? Condition{} : scope_.range.condition(key),
                     filter::any(std::move(alternatives))}),
        lookups_);
  runs_.clear();
  lookups_.clear();
  value_count_ = character_count_ = 0;
}

}  // namespace spile::scan
