#include "scan/rows/assembler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "scan/rows/long_texts.hpp"

namespace spile::scan {
namespace {

constexpr int max_read_attempts = 6;
/// Beyond this fraction of a page's rows, reading the page anew is cheaper than reading them by key.
constexpr std::size_t max_unmatched_fraction = 6;
constexpr std::size_t min_unmatched_count = 16;

[[noreturn]] void throw_mismatch(LayoutMismatch mismatch) {
  throw mismatch;  // NOLINT(bugprone-std-exception-baseclass): it never leaves the scan
}

}  // namespace

Assembler::Assembler(ScanContext& context, bool frozen, Observer observer)
    : context_(context), frozen_(frozen), observer_(std::move(observer)), recovery_(context) {}

PageResponse& Assembler::next_page() {
  if (used_ == pages_.size()) pages_.emplace_back();
  return pages_[used_++];
}

/// If all groups but the last are equal before and after the last was read, the joined row existed at that
/// time.
void Assembler::recheck(const Rowset& rowset, const ReadScope& scope, Changes& changes) {
  const Plan& plan = context_.plan;
  for (std::size_t group = 0; group < scope.layout.groups.size() && !rowset.rows.empty(); ++group) {
    if (!scope.layout.needs_recheck(group)) continue;
    fetch(context_, scope.layout.groups[group], scope.pass, scope.range, recheck_response_);
    const auto matched_indexes =
        match_rows(*rowset.pages.front(), rowset.rows, recheck_response_, plan.key.unique).matched_rows;
    for (const std::uint32_t row : rowset.rows) {
      if (matched_indexes[row] == no_row) {
        changes.emplace(rowset.key(row), Change::Vanished);
      } else if (!rowset.pages[group]->page.is_same_row(rowset.row_in(group, row), recheck_response_.page,
                                                        matched_indexes[row])) {
        changes.emplace(rowset.key(row), Change::Changed);
      }
    }
  }
}

void Assembler::fetch_group(const Rowset& rowset, const ReadScope& scope, std::size_t group,
                            PageResponse& into) {
  const RowLayout& layout = scope.layout;
  if (group + 1 < layout.groups.size() || !layout.is_sparse())
    return fetch(context_, layout.groups[group], scope.pass, scope.range, into);
  try {
    fetch(context_, layout.groups[group],
          {filter::all({scope.pass.condition, layout.initial_condition}), scope.pass.row_limit,
           scope.pass.sorted},
          scope.range, into);
  } catch (const ServerError& error) {
    if (classify_resource_error(error) != ResourceErrorKind::None) throw;
    throw_mismatch({.is_rejected = true});
  }
  const std::size_t unmatched_count = rowset.rows.size() - std::min(rowset.rows.size(), into.keys.size());
  if (unmatched_count > std::max(rowset.rows.size() / max_unmatched_fraction, min_unmatched_count))
    throw_mismatch({});
}

Rowset Assembler::join(const PageResponse& first, std::vector<std::uint32_t> rows, const ReadScope& scope,
                       const std::function<bool(KeyView, bool among_rows)>& belongs, Changes& changes,
                       Changes& unmatched) {
  const Plan& plan = context_.plan;
  Rowset rowset{.layout = &scope.layout, .pages = {&first}, .rows = std::move(rows)};
  const auto drop_changed = [&] {
    if (changes.empty()) return;
    std::erase_if(rowset.rows, [&](std::uint32_t row) { return changes.contains(rowset.key(row)); });
  };
  std::unordered_set<KeyView> differing;
  const auto check_duplicate_keys = [&](const RowMatching& matching) {
    for (const std::uint32_t row : matching.differing_duplicates) {
      if (differing.insert(rowset.key(row)).second) continue;
      throw UsageError(
          {.problem = fmt::format(
               "rows of {} need {} calls, and several have the key [{}], so their parts cannot be joined",
               plan.table->name, scope.layout.groups.size(), plan.key.describe(rowset.key(row))),
           .remedy = "name fields that tell them apart with --key A,B, or read fewer --fields"});
    }
  };
  for (std::size_t group = 1; group < scope.layout.groups.size() && !rowset.rows.empty(); ++group) {
    if (group == 1) check_duplicate_keys(match_rows(first, rowset.rows, first, plan.key.unique));
    PageResponse& other = next_page();
    if (plan.long_text_reader && group + 1 == scope.layout.groups.size()) {
      plan.long_text_reader->read(context_, rowset, other);
    } else {
      fetch_group(rowset, scope, group, other);
    }
    RowMatching matching = match_rows(first, rowset.rows, other, plan.key.unique);
    check_duplicate_keys(matching);
    const bool has_initial_condition = scope.layout.is_sparse() && group + 1 == scope.layout.groups.size();
    std::uint32_t last_matched_row = 0;
    for (const std::uint32_t row : rowset.rows) {
      if (matching.matched_rows[row] == no_row) {
        (has_initial_condition ? unmatched : changes).emplace(rowset.key(row), Change::Vanished);
      } else {
        last_matched_row = std::max(last_matched_row, matching.matched_rows[row]);
      }
    }
    for (const std::uint32_t row : matching.unmatched_rows) {
      if (belongs(other.keys[row], row < last_matched_row))
        changes.emplace(other.keys[row], Change::Appeared);
    }
    if (has_initial_condition)
      std::erase_if(rowset.rows, [&](std::uint32_t row) { return matching.matched_rows[row] == no_row; });
    rowset.pages.push_back(&other);
    rowset.matched_rows.push_back(std::move(matching.matched_rows));
  }
  drop_changed();
  if (!rowset.rows.empty()) {
    for (const std::uint32_t row : recovery_.recover(rowset, scope))
      changes.emplace(rowset.key(row), Change::Changed);
  }
  if (!frozen_) recheck(rowset, scope, changes);
  drop_changed();
  return rowset;
}

void Assembler::reread_keys(Changes requested, const ReadScope& scope, int reported_attempt,
                            std::vector<Rowset>& rowsets) {
  const Plan& plan = context_.plan;
  const ReadScope full_scope{scope.selection, scope.range, plan.layout, {}};
  for (int reading = 1; !requested.empty(); ++reading) {
    std::vector<KeyView> keys;
    for (const auto& [key, change] : requested) {
      if (reading == reported_attempt) observer_(change, key);
      keys.emplace_back(key);
    }
    Changes still_changing;
    // A split list is only on immutable fields, so the keys imply it.
    KeyedCallBatcher calls(
        context_, full_scope, scope.selection.sent,
        [&](const filter::Condition& condition, auto lookup_indexes) {
          const auto own = std::span(keys).subspan(lookup_indexes.front(), lookup_indexes.size());
          const auto belongs = [&](KeyView key, bool) { return std::ranges::binary_search(own, key); };
          const ReadScope narrow{scope.selection, scope.range, plan.layout, {condition}};
          PageResponse& first = next_page();
          fetch(context_, plan.layout.groups.front(), narrow.pass, scope.range, first);
          std::vector<std::uint32_t> rows;
          for (std::uint32_t row = 0; row < first.keys.size(); ++row) {
            if (belongs(first.keys[row], true)) rows.push_back(row);
          }
          // A key may arrive in a form that no literal matches, so only its range can show that a row is
          // gone.
          if (reading < reported_attempt && rows.size() < own.size()) throw_mismatch({});
          Changes changes;
          Rowset& rowset = rowsets.emplace_back(join(first, rows, narrow, belongs, changes, changes));
          for (const std::uint32_t row : rows) {
            if (reading < max_read_attempts || !changes.contains(first.keys[row])) continue;
            rowset.rows.push_back(row);
            rowset.failures[row] =
                fmt::format("it changed each of the {} times that it was read", max_read_attempts);
          }
          if (reading < max_read_attempts) still_changing.merge(changes);
        });
    for (std::size_t i = 0; i < keys.size(); ++i) calls.add_lookup(i, keys[i]);
    calls.flush();
    requested = std::move(still_changing);
  }
}

std::vector<Rowset> Assembler::complete(const PageResponse& first, std::size_t kept_row_count, bool complete,
                                        const ReadScope& scope) {
  std::vector<std::uint32_t> rows(kept_row_count);
  std::ranges::iota(rows, 0);
  Changes changes;
  Changes unmatched;
  std::vector<Rowset> rowsets;
  // A new key after the last of a sorted page may be the next page's.
  rowsets.push_back(join(
      first, std::move(rows), scope, [&](KeyView, bool among_rows) { return complete || among_rows; },
      changes, unmatched));
  std::erase_if(unmatched, [&](const auto& entry) { return changes.contains(entry.first); });
  // Absence from the last group proves no change, so these keys count only if their own calls show one.
  reread_keys(std::move(unmatched), scope, 2, rowsets);
  reread_keys(std::move(changes), scope, 1, rowsets);
  return rowsets;
}

std::vector<Rowset> Assembler::read_keys(const Keys& keys, const ReadScope& scope) {
  Changes requested;
  for (std::size_t row = 0; row < keys.size(); ++row) requested.emplace(keys[row], Change::Appeared);
  std::vector<Rowset> rowsets;
  reread_keys(std::move(requested), scope, 0, rowsets);
  return rowsets;
}

}  // namespace spile::scan
