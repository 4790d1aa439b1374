#include "pipeline/remask.hpp"

#include <fmt/format.h>

#include <ranges>

#include "common/text.hpp"
#include "pipeline/state/lakehouse_sync_state.hpp"
#include "scan/result/columns.hpp"
#include "targets/db/database.hpp"
#include "targets/rows/row_buffer.hpp"
#include "targets/rows/scalar.hpp"
#include "transform/columns.hpp"
#include "transform/display_form.hpp"

namespace spile::pipeline {
namespace {

bool is_mask(const std::string& form) { return !form.empty() && form != transform::display_form; }

bool is_exempted(const CopyContext& context, const std::string& name) {
  const MaskSettings& masks = context.request().scan.masks;
  const Field* field = context.table().find(name);
  // The column of a query may have any name.
  if (field == nullptr) return std::ranges::contains(masks.rules, MaskMethod::None, &MaskRule::method);
  return scan::find_mask_rule(context.table(), *field, masks) != nullptr;
}

/// The copy's value texts that the run does not deliver. That of a masked field would disclose its value.
std::vector<std::string> list_dropped_texts(const CopyContext& context) {
  std::vector names(std::from_range, context.get_guard().get_provenance().text_columns);
  std::erase_if(names, [&](const std::string& name) { return context.layout().find(name) >= 0; });
  return names;
}

/// Whether `text` is a hash, and no value of `field`.
bool is_hash(const Field& field, std::string_view text) {
  constexpr int hash_length = 64;
  return field.length > 0 && field.length < hash_length && field.kind != FieldKind::Raw &&
         text.size() == hash_length && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// `stored` has the cells of `field` in the target's type, and `masked` is the column of the result.
ColumnArray mask_cells(const decode::Mask& mask, const Field& field, const Column& stored,
                       const ColumnArray& cells, const Column& masked, std::int64_t row_count) {
  if (mask.get_method() == MaskMethod::Null) return make_constant_array(masked, {}, row_count);
  ColumnArrayBuilder out(masked);
  for (std::int64_t row = 0; row < row_count; ++row) {
    std::string text;
    append_stored(text, field, stored, cells, row);
    // Hashing again would double each key of a copy whose record is lost.
    if (is_hash(field, text) && mask.get_method() == MaskMethod::Hash) {
      out.add_bytes(text);
      continue;
    }
    // A null date is an initial one, which a read masks as empty text.
    cells.is_null(row) && field.kind != FieldKind::Date ? out.add_null()
                                                        : out.add_bytes(mask.apply(field, text));
  }
  return std::move(out).finish();
}

/// A hash is that of the stored text. `cells` are text in `form`.
ColumnArray restore_stored_form(const transform::DisplayForm& form, const Column& column,
                                const ColumnArray& cells, std::int64_t row_count) {
  ColumnArrayBuilder out(column);
  for (std::int64_t row = 0; row < row_count; ++row)
    cells.is_null(row) ? out.add_null() : out.add_bytes(form.to_stored(cells.bytes(row)));
  return std::move(out).finish();
}

}  // namespace

MaskChange::MaskChange(CopyContext& context) : context_(context) {
  Target& target = context.target();
  const auto& forms = context.get_guard().get_provenance().forms;
  for (const Column& column : context.layout().columns) {
    const std::string field = transform::get_field_name(column);
    const std::string old_form = forms.contains(field) ? forms.at(field) : "";
    if (!transform::is_field_column(column) || old_form == describe_form(column) || !target.exists())
      continue;
    if (is_mask(old_form) && !transform::is_masked(column) && !is_exempted(context, field)) {
      throw UsageError(
          {fmt::format("{} holds {} masked, and this run has no mask for it", target.name(), field),
           fmt::format("give --mask {0}={1}, or --mask {0}=none to store clear values", field,
                       split(old_form, ' ')[0])});
    }
    if (is_mask(old_form) || transform::is_masked(column)) changes_.push_back({column, field, old_form});
  }
  context.get_guard().check_query_masks(context.get_incoming_rows());
  context.get_guard().check_display_forms(context.get_incoming_rows());
}

std::string MaskChange::list_fields() const {
  return join(changes_ | std::views::transform(&ChangedColumn::field) | std::ranges::to<std::vector>(), ", ");
}

void MaskChange::require_none() const {
  const auto holds_values = [&](const ChangedColumn& change) {
    return context_.get_guard().holds_values(context_.layout(), change.column);
  };
  if (std::ranges::none_of(changes_, holds_values)) return;
  throw UsageError({fmt::format("{} holds {} with another mask or key than this run has",
                                context_.target().name(), list_fields()),
                    "give the --mask and the key of its last load"});
}

bool MaskChange::needs_rewrite() const { return !changes_.empty() && context_.target().has_retained_rows(); }

/// A hash cannot be turned into that of another key, so the old rows cannot be matched with SAP's.
bool MaskChange::needs_replace() const {
  return std::ranges::any_of(
      changes_, [](const auto& change) { return change.column.key && !change.old_form.empty(); });
}

std::string MaskChange::explain() const {
  if (!needs_rewrite()) return "";
  return fmt::format("masks: those of {} have changed, so first the copy is {}\n", list_fields(),
                     needs_replace() ? "replaced" : "rewritten");
}

RunReport MaskChange::run_replace(const std::function<RunReport(CopyContext&)>& run) const {
  CopyRequest request = context_.get_user_request();
  const std::string cause = fmt::format("the mask of the key of {} has changed, so its rows are replaced",
                                        context_.target().name());
  if (request.target.mode != WriteMode::Merge) {
    throw DataError({fmt::format("the mask of the key of {} has changed, so the rows that this load retains "
                                 "could no longer be matched with SAP's",
                                 context_.target().name()),
                     "give the --mask and the key of its last load, load a new target, or replace all rows"});
  }
  if (context_.keeps_history() && !request.target.max_deletes)
    throw DataError(
        {cause + ", and its history would be lost", "use the old key, or give --max-deletes 100%"});
  request.target.mode = WriteMode::Replace;
  request.changes.ignores_watermark = true;
  if (!request.target.max_deletes)
    request.target.max_deletes = request.changes.deletes == ChangeSettings::Deletes::Remove ? "10%" : "0";
  try {
    CopyContext replace({std::move(request), context_.run()}, context_.catalog());
    return run(replace);
  } catch (const DataError& error) {
    throw DataError({cause + ": " + error.problem(), error.remedy()});
  }
}

/// All columns of the copy, with a type that holds their present values.
RecordLayout MaskChange::get_stored_layout() const {
  Target& target = context_.target();
  context_.detect_soft_delete();
  RecordLayout layout = context_.get_target_layout();
  const auto missing = list_missing_columns(target, layout);
  std::erase_if(layout.columns,
                [&](const Column& column) { return std::ranges::contains(missing, column.name); });
  for (const ChangedColumn& change : changes_) {
    const int index = layout.find(change.column.name);
    if (index < 0) continue;
    const Field& field = context_.table().field(change.field);
    Column& column = layout.columns[index] = {.name = change.column.name, .key = change.column.key};
    // As text, these would have the target's spelling.
    if (change.old_form.empty() && field.kind == FieldKind::Date &&
        !scan::is_requested_as_text(field, context_.request().scan.values))
      column.type = ColumnType::Date;
  }
  const auto stored =
      target.get_columns().or_else([&] { return target.read_stored_layout(); }).value_or(RecordLayout{});
  auto names = get_column_names(layout);
  names.append_range(list_dropped_texts(context_));
  const auto matches = match_columns(names, stored);
  for (int i = 0; i < std::ssize(stored.columns); ++i) {
    if (!std::ranges::contains(matches, i)) layout.columns.emplace_back(stored.columns[i]).key = false;
  }
  return layout;
}

void MaskChange::rewrite_rows() const {
  const RecordLayout requested = get_stored_layout();
  auto copy = context_.target().read(requested);
  const RecordLayout stored = copy->layout();
  RecordLayout layout = stored;
  layout.table = requested.table;
  layout.description = requested.description;
  layout.metadata = requested.metadata;
  for (const auto& [column, original] : std::views::zip(layout.columns, requested.columns)) {
    column.key = original.key;
    const auto change =
        std::ranges::find(changes_, original.name, [](const auto& each) { return each.column.name; });
    if (change != changes_.end() && transform::is_masked(change->column)) column = change->column;
  }
  // A database cannot be read while it is loaded.
  RowBuffer masked_rows(layout);
  const scan::FieldMasks masks(context_.table(), context_.request().scan.masks);
  std::map<std::string, transform::DisplayForm> display_forms;
  for (const ChangedColumn& change : changes_) {
    if (change.old_form != transform::display_form) continue;
    if (auto form = transform::DisplayForm::find(*context_.catalog(), context_.table().field(change.field)))
      display_forms.emplace(change.field, std::move(*form));
  }
  while (auto rows = copy->next()) {
    throw_if_stopped(context_.get_stop_token());
    for (const ChangedColumn& change : changes_) {
      const Field& field = context_.table().field(change.field);
      const int index = requested.find(change.column.name);
      if (index < 0 || !masks.find(field)) continue;
      if (const auto form = display_forms.find(change.field);
          form != display_forms.end() && stored.columns[index].type == ColumnType::Text) {
        rows->columns[index] =
            restore_stored_form(form->second, stored.columns[index], rows->columns[index], rows->count);
      }
      rows->columns[index] =
          mask_cells(*masks.find(field), change.old_form.empty() ? field : make_field(field.name, "STRING"),
                     stored.columns[index], rows->columns[index], change.column, rows->count);
    }
    masked_rows.add(std::move(*rows));
  }
  copy.reset();

  CopyRequest request = context_.request();
  request.target.mode = WriteMode::Replace;
  request.target.delete_where.reset();
  request.target.max_deletes = "0";  // a row that another writer adds meanwhile
  request.target.bad_values_are_null = request.target.blank_is_null = false;
  const std::shared_ptr target =
      open_target(request.target, context_.table().name, context_.get_stop_token());
  const auto store = open_provenance_store(target, request);
  store->read();
  LoadHooks hooks;
  store->attach(layout, hooks, true, [&](const std::optional<Provenance>& stored_record) {
    Provenance record = stored_record.value_or(context_.get_guard().get_provenance());
    if (record.history_time != context_.get_guard().get_provenance().history_time)
      throw ConcurrentLoadError(*target);
    for (const std::string& name : list_dropped_texts(context_)) record.text_columns.erase(name);
    for (const ChangedColumn& change : changes_) {
      record.forms.erase(change.field);
      if (!transform::get_form(change.column).empty())
        record.forms[change.field] = describe_form(change.column);
    }
    return record;
  });
  const auto transaction = begin_transaction(target, layout, std::move(hooks));
  while (const auto rows = masked_rows.next()) transaction->write(*rows);
  transaction->commit();
}

RunReport MaskChange::run_with_rewrite(const std::function<RunReport(CopyContext&)>& run) const {
  if (context_.catalog() == nullptr) {
    throw UsageError({fmt::format("{} holds {} with another mask or key, and a query cannot rewrite its rows",
                                  context_.target().name(), list_fields()),
                      "load a new target, or replace all rows with --mode replace"});
  }
  if (needs_replace()) return run_replace(run);
  context_.check_origin();
  rewrite_rows();
  RunReport rewrite;
  finish(rewrite);
  CopyContext next({context_.get_user_request(), context_.run()}, context_.catalog());
  if (MaskChange(next).needs_rewrite()) {
    throw TargetError({"the masks of " + context_.target().name() + " cannot be recorded",
                       "grant the privileges on SPILE_STATE"});
  }
  for (std::string& note : rewrite.target.notes) next.add_note(std::move(note));
  return run(next);
}

void MaskChange::finish(RunReport& report) const {
  if (changes_.empty()) return;
  Target& target = context_.target();
  std::string note = fmt::format("the copy is rewritten, since the masks of {} have changed", list_fields());
  Database* database = target.database();
  if (target.get_kind() == Target::Kind::LakehouseTable) {
    discard_stale_watermarks(target);
    note +=
        "; its older versions and their statistics hold the old values until `spile vacuum --retention 0s` "
        "removes them";
  } else if (database != nullptr && database->dialect().name == "sqlite") {
    database->execute("VACUUM");
  } else if (database != nullptr) {
    note += "; the database's free pages, logs and backups may still hold the old values";
  }
  report.target.notes.push_back(std::move(note));
}

}  // namespace spile::pipeline
