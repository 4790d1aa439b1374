// Splits for keys that cannot be sent as bounds, and for other collations. Each is exact in any collation.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/text.hpp"
#include "scan/ranges/splitter.hpp"
#include "scan/ranges/truncated_raw_key.hpp"
#include "spile/error.hpp"

namespace spile::scan {
namespace {

using Kind = Bound::Kind;

constexpr std::size_t max_bounds = 400;

bool is_alphanumeric(char16_t c) {
  return is_digit(c) || (c >= u'A' && c <= u'Z') || (c >= u'a' && c <= u'z');
}

}  // namespace

/// Isolates the keys that share the unsendable prefix of `value`, so that only they are searched without an
/// index.
bool RangeSplitter::isolate_prefix(const ScanPartition& partition, std::size_t part, KeyView value) {
  const KeyPart& key_part = layout_.parts[part];
  const FieldKind kind = key_part.field->kind;
  const bool has_digits = kind == FieldKind::Date || kind == FieldKind::Time || kind == FieldKind::Numc;
  if (!has_digits && (kind != FieldKind::Char || unpad(value).empty())) return false;
  const auto [low, high] = layout_.dialect.find_enclosing_bounds(*key_part.field, key_part.stored(value));
  for (const std::string& text : {high, low}) {
    const std::u16string pivot = key_part.encode(text);
    if (!layout_.can_send(part, pivot) || !partition.range.has_room_below(part, pivot) ||
        !partition.range.has_room_from(part, pivot)) {
      continue;
    }
    push(partition.with(part, Kind::From, pivot), pivot > value ? 0 : get_page_row_limit());
    push(partition.with(part, Kind::Below, pivot), get_page_row_limit());
    return true;
  }
  return false;
}

/// Splits on the first position at which the values differ: the WHERE validator accepts `LIKE '__7%'`.
bool RangeSplitter::split_by_pattern(const ScanPartition& partition, std::size_t part, const Sample& values) {
  const Field& field = *layout_.parts[part].field;
  for (std::size_t position = 0; position < values.front().size(); ++position) {
    std::set<char16_t> seen;
    for (const KeyView value : values) seen.insert(value[position]);
    if (seen.size() < 2) continue;
    ScanPartition others = partition;
    std::vector<ScanPartition> parts;
    for (const char16_t c : seen) {
      const std::u16string pattern = std::u16string(position, u'_') + c + u'%';
      const auto used = [&](const Bound& bound) { return bound.part == part && bound.value == pattern; };
      if (!is_alphanumeric(c) || std::ranges::any_of(partition.range.bounds(), used) ||
          !layout_.dialect.can_send(filter::like(field, to_utf8(pattern)))) {
        continue;
      }
      // Excluding the earlier patterns makes this exact even if LIKE ignores case.
      parts.push_back((c < u'a' ? partition : others).with(part, Kind::Like, pattern));
      others = others.with(part, Kind::NotLike, pattern);
    }
    if (parts.empty()) continue;
    push(std::move(others), get_page_row_limit());
    for (auto& each : parts) push(std::move(each), get_page_row_limit());
    return true;
  }
  return false;
}

void RangeSplitter::read_unsplit(const PageRequest& request, ScanPartition partition) {
  if (request.row_limit < get_page_row_limit() ||
      partition.range.bounds() != request.partition.range.bounds()) {
    push(std::move(partition), std::max(get_page_row_limit(), request.row_limit));
  } else if (request.row_limit < settings_.max_rows) {
    push(std::move(partition),
         std::min(settings_.max_rows, std::max<std::size_t>(request.row_limit * 16, 1024)));
  } else {
    throw UsageError(
        {.problem =
             fmt::format("over {} rows of {} cannot be told apart by a key that conditions can name, so "
                         "only a single call could read each of them once",
                         request.row_limit - 1, layout_.dialect.table->name),
         .remedy = "name fields that do not change and tell rows apart with --key A,B, or raise --memory"});
  }
}

void RangeSplitter::split_by_fallback(const PageRequest& request, ScanPartition partition,
                                      const Sample& keys) {
  const std::size_t level = partition.range.level();
  const std::size_t parts =
      std::min(layout_.split_parts, settings_.in_key_order ? level + 1 : layout_.split_parts);
  for (std::size_t part = level; part < parts && partition.range.bounds().size() < max_bounds; ++part) {
    if (partition.range.is_fixed(part)) continue;
    Sample values;
    for (const KeyView key : keys) values.push_back(layout_.part(key, part));
    std::ranges::sort(values);
    const bool varies = values.front() != values.back();
    Sample sendable = values;
    std::erase_if(sendable, [&](KeyView value) { return !layout_.can_send(part, value); });
    const bool mostly_unsendable = sendable.size() * 4 < values.size();
    if (varies || part == level) split_off_nulls(partition, part);
    if (mostly_unsendable && part == level) {
      const auto refused = std::ranges::find_if(
          values.rbegin(), values.rend(), [&](KeyView value) { return !layout_.can_send(part, value); });
      if (isolate_prefix(partition, part, *refused)) return;
    }
    if (mostly_unsendable && varies && !settings_.in_key_order && split_by_pattern(partition, part, values))
      return;
    if (sendable.empty() || (!varies && part > level && part + 1 < parts)) continue;
    split_off_nulls(partition, part);
    const KeyView pivot = sendable[sendable.size() / 2];
    push(partition.with(part, Kind::Above, pivot), get_page_row_limit());
    push(partition.with(part, Kind::Equal, pivot), get_page_row_limit());
    push(partition.with(part, Kind::Below, pivot), get_page_row_limit());
    return;
  }
  if (request.row_limit < get_page_row_limit() || partition.range.bounds().size() >= max_bounds)
    return read_unsplit(request, std::move(partition));
  const auto cuts = find_truncated_raw_split_points(layout_, partition.range, keys);
  if (cuts.empty()) return read_unsplit(request, std::move(partition));
  split_off_nulls(partition, layout_.split_parts);
  for (const auto& cut : cuts) {
    push(partition.with(layout_.split_parts, Kind::From, cut), get_page_row_limit());
    partition = partition.with(layout_.split_parts, Kind::Below, cut);
  }
  push(std::move(partition), get_page_row_limit());
}

}  // namespace spile::scan
