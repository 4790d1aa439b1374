#include "pipeline/compare/verify.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "pipeline/changes/dates.hpp"
#include "pipeline/load.hpp"
#include "pipeline/remask.hpp"
#include "pipeline/withheld_rows.hpp"
#include "transform/columns.hpp"

namespace spile::pipeline {
namespace {

using RowAction = Comparison::RowAction;
using Kind = Difference::Kind;

RowDifference to_row_difference(const KeyEncoder& keys, const Difference& difference) {
  RowDifference row{.kind = difference.kind, .values = difference.values};
  for (auto& value : decode_key(difference.key))
    row.key.emplace_back(keys.fields()[row.key.size()]->name, std::move(value));
  return row;
}

/// Rereads the differing keys on both sides, with their values.
class DiffRecheck {
 public:
  DiffRecheck(CopyContext& context, const std::vector<std::string>& fields)
      : context_(context), comparison_(context, fields, true) {}

  void add(const Difference& difference) {
    if (difference.is_collision) {
      collisions_.add(difference.key);
      return;
    }
    keys_.add(difference.key);
    differing_keys_.add(difference.key);
    if (difference.kind == Kind::Extra) {
      extra_.add(difference.key);
    } else if (difference.key.contains("\uFFFD")) {
      unselectable_.emplace_back(difference.kind, difference.key);
    }
  }

  void run(const std::function<void(const Difference&)>& report) {
    for (auto cursor = collisions_.read(); const auto key = cursor.next();)
      report({.kind = Kind::Missing, .key = *key, .is_collision = true});
    if (keys_.empty()) return;
    // A row that exists in SAP but cannot be read is not Extra.
    KeySet unreadable;
    const KeyLookup lookup(context_, context_.where());
    for_each_chunk(keys_, [&](const std::vector<std::string>& chunk) {
      const auto rejects = make_silent_rejects();
      comparison_.add_sap(lookup.make_exact_condition(chunk), rejects, {}, &chunk);
      if (rejects->rejected() == 0) return;
      for (const auto& key : lookup.find_existing(chunk)) unreadable.add(key);
    });
    comparison_.add_copy({}, [&](std::string_view key, const auto&) {
      return differing_keys_.contains(key) ? RowAction::Include : RowAction::Skip;
    });
    comparison_.for_each_difference([&](const Difference& difference) {
      if (!differing_keys_.contains(difference.key) ||
          (difference.kind == Kind::Extra && unreadable.contains(difference.key)))
        return;
      if (!difference.key.contains("\uFFFD") || extra_.contains(difference.key)) report(difference);
    });
    for (const auto& [kind, key] : unselectable_) report({kind, key});
  }

 private:
  CopyContext& context_;
  Comparison comparison_;
  ExternalSorter keys_;
  ExternalSorter collisions_;
  KeySet differing_keys_;
  KeySet extra_;
  std::vector<std::pair<Kind, std::string>> unselectable_;  ///< no condition can select these
};

/// Lets the watermarks outlive a repair, unless it leaves columns of the rows that it inserts empty.
std::unique_ptr<SyncStateStore> open_state_for_repair(CopyContext& context) {
  Target& target = context.target();
  const SyncStateKeys keys = read_state_keys(target, context.request());
  if (keys.scopes.empty()) return nullptr;
  std::vector<std::string> unread_fields;
  for (const Field& field : context.table().fields) {
    if (transform::find_field_column(context.layout(), field.name) < 0) unread_fields.push_back(field.name);
  }
  unread_fields = context.get_column_names(std::move(unread_fields));
  if (!unread_fields.empty()) {
    const auto columns = target.get_columns().or_else([&] { return target.read_stored_layout(); });
    if (!columns || std::ranges::max(match_columns(unread_fields, *columns)) >= 0) return nullptr;
  }
  return open_state_store(target, {*keys.scopes.begin()}, keys.dates, context.request());
}

}  // namespace

RunReport verify(CopyContext& context, const std::function<void(const RowDifference&)>& on_difference) {
  const CopyRequest& request = context.request();
  if (context.has_no_conditions())
    throw UsageError(
        {"there are no conditions, so there is nothing to verify", "check --each or --each-query"});
  MaskChange(context).require_none();
  context.require_key("verifying");
  context.detect_soft_delete();
  // JSON Lines without rows are an empty file, which a load treats as missing.
  const bool is_text_file = context.target().get_kind() == Target::Kind::TextFile;
  if (!(is_text_file ? context.target().exists() : context.target_exists())) {
    throw TargetError({.problem = context.target().name() + " does not exist",
                       .remedy = "give --to and --table as for the read that made it"});
  }
  if (request.verify.repairs) context.check_origin();
  const auto fields = request.verify.compares_keys_only ? std::vector<std::string>()
                                                        : transform::list_field_names(context.layout());
  filter::Condition range;
  if (!request.windows.field.empty()) {
    const auto days = request.windows.make_windows();
    range = DateField(context.table(), request.windows.field, "window")
                .make_window_condition({days.front().first, days.back().last});
  }

  VerifyFigures result{.keys_only = request.verify.compares_keys_only};
  std::int64_t unreadable_rows = 0;
  Reconciliation reconciliation(context, range);
  ScopeCheck& scope_check = reconciliation.prepare_deletes();
  DiffRecheck recheck(context, fields);
  ExternalSorter extra_keys;
  {
    Comparison comparison(context, fields);
    result.sap_rows = comparison.add_sap(range, context.shared_rejects(), context.run().on_progress);
    unreadable_rows = context.rejects().rejected();
    comparison.add_copy({&context.where(), &context.get_static_where(), &range},
                        [&](std::string_view key, const CopyRow& row) {
                          if (!reconciliation.is_owned(row)) return RowAction::Skip;
                          ++reconciliation.copy_row_count;
                          if (!reconciliation.add_if_in_range(key, row)) return RowAction::Skip;
                          ++result.copy_rows;
                          return RowAction::Include;
                        });
    reconciliation.require_ownership();
    comparison.for_each_difference([&](const Difference& difference) {
      difference.kind == Kind::Extra ? extra_keys.add(difference.key) : recheck.add(difference);
    });
  }
  reconciliation.for_each_orphan([&](std::string_view key) {
    ++result.copy_rows;
    extra_keys.add(key);
  });
  for_each_chunk(extra_keys, [&](std::vector<std::string>& keys) {
    const auto candidate_count = std::ssize(keys);
    scope_check.remove_foreign_keys(keys);
    result.copy_rows -= candidate_count - std::ssize(keys);
    for (const std::string& key : keys) recheck.add({Kind::Extra, key});
  });
  std::int64_t unverifiable_rows = 0;
  recheck.run([&](const Difference& difference) {
    if (difference.kind == Kind::Extra && may_miss_rows(context)) return void(++unverifiable_rows);
    ++result.counts[static_cast<int>(difference.kind)];
    if (on_difference) on_difference(to_row_difference(context.keys(), difference));
    if (difference.is_collision && request.verify.repairs) throw_key_collision(context, difference.key);
    if (difference.kind == Kind::Repeated) reconciliation.duplicate_keys.add(difference.key);
    (difference.kind == Kind::Extra ? reconciliation.delete_candidates : reconciliation.fetch_keys)
        .add(difference.key);
  });
  if (unverifiable_rows > 0) throw_unverifiable_rows(context, unverifiable_rows);
  if (request.verify.repairs && !result.is_equal()) {
    const auto state_store = open_state_for_repair(context);
    run_load(context, {.reconciliation = &reconciliation, .state_store = state_store.get()});
    result.repaired = context.rejects().rejected() == unreadable_rows;
  }
  RunReport report = context.finish();
  report.verification = result;
  return report;
}

}  // namespace spile::pipeline
