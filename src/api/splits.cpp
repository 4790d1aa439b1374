// Partitions a read among processes. Sampled keys only balance the splits; any split points cover the keys
// exactly.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "api/scan_request.hpp"
#include "scan/scan.hpp"
#include "scan/values.hpp"
#include "spile/spile.hpp"
#include "transform/stage.hpp"
#include "transform/value_texts.hpp"

namespace spile {
namespace {

using Kind = scan::Bound::Kind;
using scan::KeyRange;
using scan::KeyView;

constexpr std::size_t max_split_count = 10'000;
/// Fewer rows are read in less time than a task takes to start.
constexpr std::int64_t min_rows_per_split = 50'000;
constexpr std::size_t min_sample_count = 4096;
constexpr std::size_t samples_per_split = 64;
/// A split point may move by 1/`tolerance_divisor` of a split if it then needs fewer key fields.
constexpr std::size_t tolerance_divisor = 20;

/// Every n-th key, sorted, and the total row count.
struct Sample {
  std::vector<std::u16string> keys;
  std::int64_t rows = 0;
};

ScanSettings make_key_scan_settings(const scan::Scan& read) {
  ScanSettings settings = read.settings();
  settings.selection.fields = settings.selection.excluded_fields = Names();
  for (const auto& part : read.plan().key.parts | std::views::take(read.plan().key.split_parts))
    settings.selection.fields.push_back(part.field->name);
  settings.values.text_fields.append_range(settings.selection.fields);
  // Bad rows are reported by the split that reads them.
  settings.values.rejects_path.clear();
  settings.masks.applies_to_values = false;
  settings.values.max_errors = -1;
  return settings;
}

Sample sample_keys(const std::shared_ptr<Catalog>& catalog, const scan::Scan& read, std::size_t min_samples) {
  const scan::KeyLayout& layout = read.plan().key;
  scan::Scan key_scan(catalog, {read.plan().table->name, make_key_scan_settings(read)});
  Sample sample;
  std::int64_t stride = 1;
  std::int64_t next = 0;
  while (const Batch batch = key_scan.next()) {
    for (; next < sample.rows + batch->length; next += stride) {
      if (sample.keys.size() == 2 * min_samples) {
        sample.keys = sample.keys | std::views::stride(2) | std::ranges::to<std::vector>();
        stride *= 2;
      }
      std::u16string& key = sample.keys.emplace_back();
      for (std::size_t part = 0; part < layout.split_parts; ++part)
        key += layout.parts[part].encode(scan::get_text_cell(*batch->children[part], next - sample.rows));
    }
    sample.rows += batch->length;
  }
  std::ranges::sort(sample.keys);
  return sample;
}

/// Divides the key space into ranges, each time by a condition and its negation, and assigns them to
/// partitions.
class KeyPartitioner {
 public:
  struct SplitRanges {
    std::vector<KeyRange> key_ranges;
    std::size_t samples = 0;
  };

  KeyPartitioner(const scan::KeyLayout& layout, std::span<const std::u16string> keys, std::size_t count)
      : layout_(layout), keys_(keys), splits_(count) {}

  std::vector<SplitRanges> split_range(const KeyRange& whole) && {
    split_range(whole, 0, 0, keys_.size());
    return std::move(splits_);
  }

 private:
  /// The keys at indexes [`first`, `last`) lie in `rest`, and are equal in all key parts before `part`.
  void split_range(KeyRange rest, std::size_t part, std::size_t first, std::size_t last) {
    const std::size_t tolerance = keys_.size() / splits_.size() / tolerance_divisor;
    const auto get_value = [&](KeyView key) { return layout_.part(key, part); };
    for (std::size_t split_number = 1; split_number < splits_.size() && part < layout_.split_parts;
         ++split_number) {
      std::size_t key_index = split_number * keys_.size() / splits_.size();
      if (key_index <= first + tolerance) continue;
      while (key_index < last && !layout_.can_send(part, get_value(keys_[key_index]))) ++key_index;
      if (key_index >= last) break;
      if (layout_.nullable && !rest.mentions(part)) {
        assign_range(rest.with(part, Kind::Null), first, first);
        rest = rest.with(part, Kind::NotNull);
      }
      const KeyView value = get_value(keys_[key_index]);
      const auto run = std::ranges::equal_range(keys_.subspan(first, last - first), value, {}, get_value);
      const std::size_t start = run.begin() - keys_.begin();
      assign_range(rest.with(part, Kind::Below, value), first, start);
      if (key_index - start <= tolerance) {
        rest = rest.with(part, Kind::From, value);
        first = start;
      } else {
        split_range(rest.with(part, Kind::Equal, value), part + 1, start, start + run.size());
        rest = rest.with(part, Kind::Above, value);
        first = start + run.size();
      }
    }
    assign_range(std::move(rest), first, last);
  }

  void assign_range(KeyRange key_range, std::size_t first, std::size_t last) {
    if (key_range.is_empty()) return;
    SplitRanges& split =
        splits_[std::min(splits_.size() - 1, (first + last) * splits_.size() / (2 * keys_.size()))];
    split.key_ranges.push_back(std::move(key_range));
    split.samples += last - first;
  }

  const scan::KeyLayout& layout_;
  std::span<const std::u16string> keys_;
  std::vector<SplitRanges> splits_;
};

bool can_partition(const scan::Scan& read) {
  const ScanSettings& settings = read.settings();
  const bool depends_on_row_position =
      settings.selection.limit || settings.selection.skip || read.columns().front().field == nullptr;
  return read.plan().key.split_parts > 0 && read.can_save_bounds() && !depends_on_row_position &&
         settings.load.max_snapshot_passes == 0;
}

}  // namespace

int System::connections(std::string_view table, const Options& options) const {
  const int requested = parse_load_settings(resolve_options(table, options)).connections;
  return std::min(requested, catalog_->pool().limit());
}

std::vector<Split> System::splits(std::string_view table, std::size_t count, const Options& options) const {
  if (count > max_split_count) {
    throw UsageError(
        {.problem = fmt::format("{} splits are too many", count), .remedy = "ask for at most 10,000"});
  }
  const auto view = catalog();
  scan::Request request = make_scan_request(*this, table, options);
  request.rejects = std::make_shared<Rejects>();
  scan::Scan read(view, std::move(request));
  const std::vector<scan::ScanPartition> whole = read.remaining();
  const std::size_t max_count = count > 0 ? count : connections(table, options);
  if (max_count == 1 || whole.empty() || !can_partition(read)) return {{.ranges = read.save(whole)}};

  const Sample sample = sample_keys(view, read, std::max(min_sample_count, max_count * samples_per_split));
  if (count == 0) count = std::clamp<std::size_t>(sample.rows / min_rows_per_split, 1, max_count);
  count = std::min(count, sample.keys.size());
  if (count <= 1) return {{.rows = sample.rows, .ranges = read.save(whole)}};

  std::vector<Split> splits;
  for (const auto& split :
       KeyPartitioner(read.plan().key, sample.keys, count).split_range(whole.front().range)) {
    std::vector<scan::ScanPartition> partitions;
    for (const auto& [partition, key_range] :
         std::views::cartesian_product(whole, split.key_ranges | std::views::reverse))
      partitions.push_back({partition.selection, partition.first, partition.last, key_range});
    if (partitions.empty()) continue;
    splits.push_back(
        {.number = splits.size() + 1,
         .rows = sample.rows * static_cast<std::int64_t>(split.samples) / std::ssize(sample.keys),
         .ranges = read.save(partitions)});
  }
  return splits;
}

Read System::read_split(std::string_view table, const Split& split, const Options& options) const {
  scan::Request request = make_scan_request(*this, table, options);
  // Each split would truncate the same file.
  if (std::filesystem::path file = request.settings.values.rejects_path; !file.empty()) {
    request.settings.values.rejects_path =
        file.replace_extension(fmt::format(".{}{}", split.number, file.extension().string())).string();
  }
  const auto view = catalog();
  if (request.settings.load.max_snapshot_passes > 0)
    return Read(transform::open_table_rows(view, std::move(request)));
  const Names hidden_fields = transform::add_text_inputs(*view, request);
  auto scan = std::make_unique<scan::Scan>(view, std::move(request));
  if (!scan->restore_checkpoint(split.ranges)) {
    throw UsageError(
        {.problem = "this split of " + scan->plan().table->name +
                    " was planned for another key or condition, or a subquery's result has changed",
         .remedy = "plan the splits again, and read them with the same options"});
  }
  const scan::Scan& read = *scan;
  return Read(
      transform::transform_rows(std::move(scan), view, *read.plan().table, read.settings(), hidden_fields));
}

}  // namespace spile
