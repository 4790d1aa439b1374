#include "scan/scan.hpp"

#include <fmt/format.h>

#include "common/cipher.hpp"
#include "common/hash.hpp"
#include "scan/layout/layout_selector.hpp"
#include "scan/plan/explain.hpp"
#include "scan/ranges/serialization.hpp"
#include "scan/worker.hpp"

namespace spile::scan {
namespace {

constexpr std::string_view change_names[] = {"changed", "appeared", "vanished"};

void add_to_hash(Fnv1aHash& hash, const filter::Condition& condition) {
  hash.add(fmt::format("{} {} {} {}", static_cast<int>(condition.kind), static_cast<int>(condition.op),
                       condition.negated, condition.parts.size()));
  for (const Field* field : condition.fields) hash.add(field->name);
  for (const auto& value : condition.values) hash.add(value);
  for (const auto& part : condition.parts) add_to_hash(hash, part);
}

}  // namespace

Scan::Scan(std::shared_ptr<Catalog> catalog, Request request)
    : catalog_(std::move(catalog)),
      prepared_(catalog_, std::move(request)),
      context_(*catalog_, prepared_.plan),
      output_filter_(context_, columns(), *prepared_.currencies, prepared_.masks, settings(), rejects()),
      scheduler_(context_, output_filter_, settings(), [this] { run_worker(); }) {}

Scan::~Scan() = default;

std::string Scan::explain() const {
  return scan::explain(*catalog_, plan(), settings(), scheduler_.page_rows());
}

void Scan::observe(Change change, KeyView key) {
  const std::string_view name = change_names[static_cast<int>(change)];
  ++changes_[static_cast<int>(change)];
  const ChangePolicy policy = settings().values.on_change[static_cast<int>(change)];
  const std::string text = fmt::format("it {} between the calls of its row", name);
  if (policy == ChangePolicy::Log)
    rejects().note({.key = plan().key.describe(key), .text = text + ", and was read anew"});
  if (policy == ChangePolicy::Fail) {
    throw DataError({.problem = fmt::format("the row {}: {}", plan().key.describe(key), text),
                     .remedy = fmt::format("read while nothing writes to {}, or leave out --on-{} fail",
                                           plan().table->name, name)});
  }
}

void Scan::run_worker() try {
  Assembler assembler(context_, settings().load.is_frozen,
                      [this](Change change, KeyView key) { observe(change, key); });
  Converter converter(context_, columns(), prepared_.currencies.get());
  while (auto task = scheduler_.take()) {
    std::optional<std::vector<Rowset>> rowsets;
    try {
      rowsets = read_task(context_, scheduler_, output_filter_, assembler, *task);
    } catch (const TruncatedKey& truncated_key) {
      scheduler_.retry(*task, &truncated_key);
      continue;
    } catch (const LayoutMismatch& mismatch) {
      LayoutSelector& selector = scheduler_.get_layout_selector();
      mismatch.is_rejected ? selector.disable_sparse_layouts() : selector.discard_sample();
      scheduler_.retry(*task);
      continue;
    } catch (const Error& error) {
      if (!scheduler_.recover(*task, error)) throw;
      continue;
    }
    if (!rowsets) {
      scheduler_.retry(*task);
      continue;
    }
    const auto output_lock = output_filter_.needs_serial_access() ? std::unique_lock(output_mutex_)
                                                                  : std::unique_lock<std::mutex>();
    const auto start = std::chrono::steady_clock::now();
    std::vector<Batch> batches;
    for (Rowset& rowset : *rowsets) output_filter_.pass(rowset, task->request, converter, batches);
    converting_microseconds_ += (std::chrono::steady_clock::now() - start) / std::chrono::microseconds(1);
    scheduler_.finish(*task, std::move(batches));
  }
} catch (...) {
  scheduler_.fail(std::current_exception());
}

Batch Scan::next() {
  while (taken_ == current_.batches.size()) {
    auto result = scheduler_.next();
    if (!result) return {};
    current_ = std::move(*result);
    taken_ = 0;
  }
  return std::move(current_.batches[taken_++]);
}

std::optional<std::vector<Batch>> Scan::next_chunk() {
  return scheduler_.next().transform([&](TaskResult&& result) {
    current_.selection = result.selection;
    return std::move(result.batches);
  });
}

std::string Scan::fingerprint() const {
  Fnv1aHash hash;
  hash.add(plan().table->name);
  for (const KeyPart& part : plan().key.parts)
    hash.add(fmt::format("{} {} {}", part.field->name, part.field->type, part.width));
  for (const auto& selection : plan().selections) {
    for (const auto* condition : {&selection.widened, &selection.list, &selection.local})
      add_to_hash(hash, *condition);
  }
  return fmt::format("{:016x}", hash.value);
}

std::string Scan::save(std::span<const ScanPartition> partitions) const {
  const std::string saved = save_partitions(partitions, fingerprint());
  return encrypts_bounds() ? encrypt_text(saved, settings().masks.read_key()) : saved;
}

bool Scan::restore_checkpoint(std::string_view saved) {
  const auto text = encrypts_bounds() ? decrypt_text(saved, settings().masks.read_key()) : std::string(saved);
  if (!text || text->empty()) return false;
  auto partitions = load_partitions(*text, fingerprint(), plan().key, settings().load.allows_any_order);
  const auto fits = [&](const ScanPartition& partition) {
    if (partition.selection >= plan().selections.size() || partition.first > partition.last) return false;
    // A reader that is not strict may have saved a bound that this one would dump on.
    for (const Bound& bound : partition.range.bounds()) {
      const bool is_literal = bound.kind <= Bound::Kind::From && bound.part < plan().key.split_parts;
      if (is_literal && !plan().key.can_send(bound.part, bound.value)) return false;
    }
    const filter::Condition& list = plan().selections[partition.selection].list;
    return partition.last <= (list.is_always_true() ? 0 : list.tuple_count());
  };
  if (!partitions || !std::ranges::all_of(*partitions, fits)) return false;
  scheduler_.replace_partitions(std::move(*partitions));
  return true;
}

Figures Scan::figures() const {
  constexpr double per_second = 1e6;
  return {.table = plan().table->name,
          .condition = prepared_.condition_text,
          .reader = plan().reader_name(),
          .plan = plan().summary() + scheduler_.get_layout_selector().describe_layouts(),
          .column_groups = static_cast<int>(plan().layout.groups.size()),
          .row_width = static_cast<int>(plan().row_width),
          .rows = output_filter_.delivered(),
          .rows_received = context_.rows_received,
          .calls = context_.call_stats.calls,
          .retries = context_.call_stats.retries,
          .bytes = context_.call_stats.bytes,
          .recovered_values = context_.recovered_values,
          .changed_keys = changes_[0],
          .appeared_keys = changes_[1],
          .vanished_keys = changes_[2],
          .sap_seconds = static_cast<double>(context_.call_stats.microseconds) / per_second,
          .converting_seconds = static_cast<double>(converting_microseconds_) / per_second,
          .notes = plan().notes};
}

}  // namespace spile::scan
