#include "scan/rows/recovery.hpp"

#include <algorithm>
#include <map>

#include "filter/nulls.hpp"

namespace spile::scan {
namespace {

using filter::Condition;
using filter::Op;

constexpr std::size_t sampled_rows = 64;

/// Whether one more pass over all rows is cheaper than `count` lookups by key.
bool is_full_pass_cheaper(std::size_t count, const Rowset& rowset) {
  return count > std::max<std::size_t>(rowset.rows.size() / 4, 16);
}

/// A NULL arrives as zero, which does not fit every slot.
Condition accept_null_as_zero(const ScanContext& context, Condition condition) {
  return filter::add_null_tests(std::move(condition), *context.plan.table);
}

}  // namespace

std::vector<Recovery::Row> Recovery::find_truncated_numbers(Rowset& rowset) const {
  const Plan& plan = context_.plan;
  std::map<std::uint32_t, std::vector<Cell>> found;
  std::vector<const Source*> may_truncate;
  for (const auto& [name, source] : rowset.layout->sources) {
    if (source.may_truncate) may_truncate.push_back(&source);
  }
  constexpr std::size_t prefetch_rows = 4;  // a page is far larger than the cache
  for (const std::uint32_t row : rowset.rows) {
    for (const Source* candidate_source : may_truncate) {
      const Source& source = *candidate_source;
      const decode::Page& page = rowset.pages[source.group]->page;
      if (const std::size_t later_row = rowset.row_in(source.group, row) + prefetch_rows;
          later_row < page.size())
        __builtin_prefetch(page.units(later_row, source.column).data());
      const std::u16string_view cell = page.units(rowset.row_in(source.group, row), source.column);
      if (cell.front() == u' ' && source.field->kind == FieldKind::Packed) continue;
      const auto truncated = TruncatedNumber::of(*source.field, plan.generation, cell);
      if (!truncated) continue;
      if (source.key) {
        const auto part = std::ranges::find(plan.key.parts, source.field, &KeyPart::field);
        rowset.recovered[&source][row] = part->stored(rowset.key(row).substr(part->offset, part->width));
      } else if (plan.key.dialect.can_name(*source.field) && plan.key.dialect.table == plan.table) {
        found[row].push_back({&source, *truncated});
      } else {
        rowset.failures[row] =
            source.field->name + " does not fit its slot, and this reader takes no condition on it";
      }
    }
  }
  std::unordered_map<KeyView, int> counts;
  if (!found.empty()) {
    for (const std::uint32_t row : rowset.rows) ++counts[rowset.key(row)];
  }
  std::vector<Row> rows;
  for (auto& [row, cells] : found) {
    if (counts[rowset.key(row)] == 1) {
      rows.push_back({row, std::move(cells)});
    } else {
      rowset.failures[row] =
          cells.front().source->field->name +
          " does not fit its slot, and other rows have the same key; name a fuller one with --key";
    }
  }
  return rows;
}

std::vector<std::uint32_t> Recovery::fetch_matches(const Rowset& rowset, std::span<const std::uint32_t> rows,
                                                   const ColumnGroup& group, const ReadScope& scope,
                                                   const CallParams& pass) {
  fetch(context_, group, pass, scope.range, reply_);
  return match_rows(*rowset.pages.front(), rows, reply_, false).matched_rows;
}

bool Recovery::is_unchanged(const Rowset& rowset, std::uint32_t row, std::uint32_t in_reply) const {
  const std::size_t last = rowset.pages.size() - 1;
  return in_reply != no_row &&
         rowset.pages[last]->page.is_same_row(rowset.row_in(last, row), reply_.page, in_reply);
}

/// `rows` have one candidate in each cell. A row meets `bands` if these are its values, and `any_truncated`
/// if it needs recovery at all.
void Recovery::confirm_guesses(const Rowset& rowset, const ReadScope& scope, std::span<Row> rows,
                               std::vector<Condition> bands, Condition any_truncated) {
  bands.insert(bands.begin(),
               {scope.pass.condition, scope.layout.initial_condition, std::move(any_truncated)});
  Condition condition = filter::all(std::move(bands));
  const bool prefers_range =
      is_full_pass_cheaper(rows.size(), rowset) || rows.size() > KeyedCallBatcher::max_alternatives;
  if (!prefers_range || condition.value_count() > context_.max_values + filter::safe_value_count)
    return confirm_each(rowset, scope, rows);
  std::vector<std::uint32_t> numbers;
  for (const Row& row : rows) numbers.push_back(row.number);
  const auto matched_indexes = fetch_matches(rowset, numbers, scope.layout.groups.back(), scope,
                                             {std::move(condition), scope.pass.row_limit, scope.pass.sorted});
  for (Row& row : rows) row.confirmed = is_unchanged(rowset, row.number, matched_indexes[row.number]);
}

/// Tries the most frequent prefix of each field, then the second, and so on.
void Recovery::confirm_frequent_prefixes(const Rowset& rowset, const ReadScope& scope, std::span<Row> rows) {
  std::map<const Source*, std::vector<Int128>> prefixes;
  std::size_t round_count = 0;
  for (const Row& row : rows) {
    for (const auto& [source, truncated] : row.cells) {
      if (!truncated.is_common() || prefixes.contains(source)) continue;
      auto& frequent = prefixes[source] = context_.prefix_history.get_frequent_prefixes(*source->field);
      if (const auto likely = truncated.get_likely_candidate(); likely && frequent.empty())
        frequent.push_back(*likely);
      round_count = std::max(round_count, frequent.size());
    }
  }
  for (std::size_t round = 0; round < round_count; ++round) {
    const auto get_guess = [&](const Cell& cell) {
      const auto& frequent = prefixes[cell.source];
      return frequent[round < frequent.size() ? round : 0];
    };
    const auto has_guess = [&](const Cell& cell) {
      return cell.truncated.is_common() && !prefixes[cell.source].empty() &&
             get_guess(cell) >= cell.truncated.low && get_guess(cell) <= cell.truncated.high;
    };
    const auto has_new_guess = [&](const Cell& cell) { return round < prefixes[cell.source].size(); };
    std::vector<Row> guessed_rows;
    std::vector<const Source*> sources;
    std::vector<Condition> bands;
    std::vector<Condition> truncations;
    for (const Row& row : rows) {
      if (row.confirmed || !std::ranges::all_of(row.cells, has_guess) ||
          std::ranges::none_of(row.cells, has_new_guess))
        continue;
      for (Cell& cell : guessed_rows.emplace_back(row).cells) {
        const Int128 guess = get_guess(cell);
        if (!std::ranges::contains(sources, cell.source)) {
          sources.push_back(cell.source);
          bands.push_back(accept_null_as_zero(context_, cell.truncated.exclude_other_candidates(guess)));
          truncations.push_back(cell.truncated.require_truncation());
        }
        cell.truncated.low = cell.truncated.high = guess;
      }
    }
    confirm_guesses(rowset, scope, guessed_rows, std::move(bands), filter::any(std::move(truncations)));
    for (Row& row : guessed_rows) {
      if (row.confirmed) *std::ranges::lower_bound(rows, row.number, {}, &Row::number) = std::move(row);
    }
  }
}

/// Halves the candidates of one cell in each row. Returns false if every cell already has one candidate.
bool Recovery::bisect(const Rowset& rowset, const ReadScope& scope, std::span<Row> rows) {
  struct Lookup {
    std::uint32_t row;
    TruncatedNumber* truncated;
    Int128 middle;
  };
  std::map<std::pair<const Source*, std::string>, std::vector<Lookup>> by_condition;
  for (Row& row : rows) {
    const auto cell =
        std::ranges::find_if(row.cells, [](const Cell& c) { return c.truncated.low < c.truncated.high; });
    if (cell == row.cells.end()) continue;
    const Int128 middle = cell->truncated.low + (cell->truncated.high - cell->truncated.low + 1) / 2;
    by_condition[{cell->source, cell->truncated.floor(middle)}].push_back(
        {row.number, &cell->truncated, middle});
  }
  const auto answer = [&](std::span<const Lookup> lookups, const CallParams& pass) {
    std::vector<std::uint32_t> numbers;
    for (const Lookup& lookup : lookups) numbers.push_back(lookup.row);
    const auto matched_indexes = fetch_matches(rowset, numbers, scope.layout.key_group, scope, pass);
    for (const auto& [row, truncated, middle] : lookups) {
      (matched_indexes[row] != no_row ? truncated->low : truncated->high) =
          matched_indexes[row] != no_row ? middle : middle - 1;
    }
  };
  std::vector<Lookup> singles;
  KeyedCallBatcher calls(
      context_, scope, {}, [&](const Condition& condition, std::span<const std::size_t> lookup_indexes) {
        answer(std::span(singles).subspan(lookup_indexes.front(), lookup_indexes.size()), {condition});
      });
  for (const auto& [bound, lookups] : by_condition) {
    const Condition at_least =
        accept_null_as_zero(context_, filter::compare(*bound.first->field, Op::Ge, bound.second));
    if (is_full_pass_cheaper(lookups.size(), rowset)) {
      answer(lookups,
             {filter::all({scope.pass.condition, at_least}), scope.pass.row_limit, scope.pass.sorted});
      continue;
    }
    for (const Lookup& lookup : lookups) {
      singles.push_back(lookup);
      calls.add_lookup(singles.size() - 1, rowset.key(lookup.row), at_least);
    }
  }
  calls.flush();
  return !by_condition.empty();
}

void Recovery::confirm_each(const Rowset& rowset, const ReadScope& scope, std::span<Row> rows) {
  KeyedCallBatcher calls(context_, scope, filter::all({scope.selection.sent, scope.layout.initial_condition}),
                         [&](const Condition& condition, std::span<const std::size_t> lookup_indexes) {
                           std::vector<std::uint32_t> numbers;
                           for (const std::size_t index : lookup_indexes)
                             numbers.push_back(rows[index].number);
                           const auto matched_indexes =
                               fetch_matches(rowset, numbers, scope.layout.groups.back(), scope, {condition});
                           for (const std::size_t index : lookup_indexes) {
                             rows[index].confirmed = is_unchanged(rowset, rows[index].number,
                                                                  matched_indexes[rows[index].number]);
                           }
                         });
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (rows[index].confirmed) continue;
    std::vector<Condition> values;
    for (const auto& [source, truncated] : rows[index].cells) {
      values.push_back(accept_null_as_zero(
          context_, filter::compare(*source->field, Op::Eq, truncated.value(truncated.low))));
    }
    calls.add_lookup(index, rowset.key(rows[index].number), filter::all(std::move(values)));
  }
  calls.flush();
}

void Recovery::record_prefixes(const Row& row) {
  for (const auto& [source, truncated] : row.cells) {
    if (truncated.is_common()) context_.prefix_history.add_prefix(*source->field, truncated.low);
  }
}

/// A sample shows the digits that most rows have lost, which spares the others the search.
void Recovery::sample_prefixes(const Rowset& rowset, const ReadScope& scope, std::span<const Row> rows) {
  const auto is_new = [&](const Cell& cell) {
    return cell.truncated.is_common() && !cell.truncated.get_likely_candidate() &&
           !context_.prefix_history.has_field(*cell.source->field);
  };
  if (std::ranges::none_of(rows.front().cells, is_new)) return;
  const std::scoped_lock lock(context_.prefix_history.sampling_mutex);
  if (std::ranges::none_of(rows.front().cells, is_new)) return;
  std::vector<Row> sample;
  for (std::size_t index = 0; index < rows.size(); index += rows.size() / sampled_rows + 1)
    sample.push_back(rows[index]);
  while (bisect(rowset, scope, sample)) {
  }
  for (const Row& row : sample) record_prefixes(row);
}

std::vector<std::uint32_t> Recovery::recover(Rowset& rowset, const ReadScope& scope) {
  std::vector<Row> rows = find_truncated_numbers(rowset);
  if (rows.empty()) return {};
  if (rows.size() > sampled_rows) sample_prefixes(rowset, scope, rows);
  confirm_frequent_prefixes(rowset, scope, rows);
  while (bisect(rowset, scope, rows)) {
  }
  confirm_each(rowset, scope, rows);
  std::vector<std::uint32_t> changed;
  for (const Row& row : rows) {
    if (!row.confirmed) {
      changed.push_back(row.number);
      continue;
    }
    record_prefixes(row);
    for (const auto& [source, truncated] : row.cells)
      rowset.recovered[source][row.number] = truncated.value(truncated.low);
    context_.recovered_values += std::ssize(row.cells);
  }
  return changed;
}

}  // namespace spile::scan
