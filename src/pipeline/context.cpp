#include "pipeline/context.hpp"

#include <fmt/format.h>

#include <ranges>

#include "common/figures.hpp"
#include "common/text.hpp"
#include "config/stored_settings.hpp"
#include "pipeline/masked_conditions.hpp"
#include "pipeline/shared/source.hpp"
#include "pipeline/state/checkpoint.hpp"
#include "pipeline/target_fields.hpp"
#include "pipeline/versions.hpp"
#include "scan/call/pager.hpp"
#include "spile/text.hpp"
#include "targets/rows/currency_decimals.hpp"
#include "transform/columns.hpp"
#include "transform/stage.hpp"

namespace spile::pipeline {
namespace {

/// Planning a read with these needs no authorization for TCURX.
ScanSettings with_stored_amounts(ScanSettings settings) {
  settings.values.amounts = AmountMode::Stored;
  settings.values.currency_overrides.clear();
  return settings;
}

}  // namespace

CopyContext::CopyContext(TargetSetup setup, std::shared_ptr<Catalog> catalog)
    : setup_(std::move(setup)), catalog_(std::move(catalog)) {
  const ValueSettings& values = request().scan.values;
  rejects_ = std::make_shared<Rejects>(values.max_errors,
                                       request().run_mode == RunMode::Execute ? values.rejects_path : "");
  if (request().is_stateful()) rejects_->ignore_repeated_rows();
  if (request().is_function()) {
    function_ = call::Pager(catalog_, request().source.text, with_stored_amounts(request().scan),
                            request().call, request().windows, rejects_)
                    .get_result_table();
  } else {
    table_ = &catalog_->table(request().source.text);
  }
  incoming_ = {
      .identity = System(catalog_).identity(), .table = table_, .is_function = request().is_function()};
  setup_.report.figures.table = table_->name;
  adds_columns_ = fit_to_columns(setup_.request, *table_, target(), get_guard().get_provenance().names,
                                 setup_.report.target.notes);
  check_masked_conditions();
  if (has_no_conditions()) return;
  if (!get_guard().has_record()) find_scale_in_state();
  setup_.apply_scales(table_);
  plan_read();
  check_text_columns();
  get_guard().check_scales(incoming_);
  if (!request().is_stateful()) return;
  scopes_ = list_equivalent_scopes(make_scope());
  if (!request().is_function()) plan_subqueries();
}

CopyContext::CopyContext(TargetSetup setup, std::unique_ptr<scan::BatchSource> source, IncomingRows rows,
                         std::shared_ptr<Rejects> rejects)
    : setup_(std::move(setup)),
      rejects_(std::move(rejects)),
      planned_source_(std::move(source)),
      incoming_(std::move(rows)) {
  hides_conditions_ =
      std::ranges::any_of(incoming_.query_fields, [](const auto& field) { return !field.form.empty(); });
  get_guard().check_scales(incoming_);
}

void CopyContext::check_text_columns() {
  const RecordLayout texts = transform::select_text_columns(layout());
  const auto missing = texts.columns.empty() ? Names() : list_missing_columns(target(), texts);
  if (missing.empty()) return;
  adds_columns_ = true;
  if (request().target.adds_fields) return;
  throw UsageError({fmt::format("{} has no column for {}", target().name(), join(missing, ", ")),
                    "load it with --add-fields, or leave these fields out of --value-texts"});
}

void CopyContext::plan_subqueries() {
  static_where_ = scan::parse_static_where(catalog_, *table_, request().scan);
  if (static_where_ && each_) static_where_ = filter::all({*static_where_, filter::any(*each_)});
  owns_all_rows_ = static_where_ && get_guard().owns_all_rows();
  // If every run deletes the rows that leave a subquery, its pass over the keys fetches those that enter it.
  // The watermark is then valid for any result.
  if (owns_all_rows_ && request().changes.tracks_deletes() && !request().changes.delete_interval)
    scopes_.insert(scopes_.begin(), Scope(scopes_.front()))->static_where = static_where_;
}

void CopyContext::plan_read() {
  if (!request().is_function()) {
    common_where_ = scan::parse_where(catalog_, *table_, request().scan);
    if (setup_.each) each_ = scan::parse_each(catalog_, *table_, setup_.each->conditions, request().scan);
    if (request().is_stateful())
      where_ = each_ ? filter::all({common_where_, filter::any(*each_)}) : common_where_;
  }
  planned_source_.reset();
  planned_source_ = open_source({}, std::nullopt, request().windows.today);
  incoming_.layout = read_layout_ = to_record_layout(planned_source_->schema());
  if (setup_.each)
    incoming_.layout =
        setup_.each->append_passed_columns(read_layout_, request().scan.selection.keeps_duplicates);
  setup_.report.figures = planned_source_->figures();
}

Scope CopyContext::make_scope() const {
  return {incoming_.identity, table_, where_, remove_currency_decimals(read_layout_), request()};
}

bool CopyContext::may_repeat_rows_on_resume() const {
  return request().state.resumes && each_ && each_->size() > 1 && !request().scan.selection.keeps_duplicates;
}

// Version 0.1.0 recorded the scale only as part of the hash of a watermark or checkpoint.
void CopyContext::find_scale_in_state() {
  const SyncStateKeys& keys = get_guard().get_state_keys();
  const StateSettings& state = request().state;
  if (!request().is_stateful() || !std::ranges::contains(table_->fields, "CURR", &Field::type)) return;
  const std::string identity = get_target_identity(target(), request().target);
  const auto directory =
      state.checkpoint_directory.empty()
          ? find_checkpoint_directory(state, hash_checkpoint_name(identity, *table_, request()))
          : state.checkpoint_directory;
  const std::string checkpoint = state.resumes ? read_checkpoint_fingerprint(directory, state) : "";
  if (keys.scopes.empty() && checkpoint.empty()) return;

  const ScanSettings user_settings = std::exchange(setup_.request.scan, with_stored_amounts(request().scan));
  plan_read();
  Scope scope = make_scope();
  setup_.request.scan = user_settings;
  // `verify` has no `changed-by`.
  if (scope.request.changes.date_fields.empty() && checkpoint.empty())
    scope.request.changes.date_fields = keys.dates;
  const auto has_state = [&](const std::vector<std::string>& amount_texts) {
    return std::ranges::any_of(scope.list_variants(amount_texts), [&](const Scope& variant) {
      return keys.scopes.contains(variant.hash_state_key()) ||
             variant.hash_checkpoint(identity) == checkpoint;
    });
  };
  const bool is_real = has_state({"TRUE"});
  if (is_real == has_state({"", "FALSE"})) return;
  AmountScales scales = get_amount_scales(layout());
  for (auto& [name, scale] : scales) {
    if (is_real && layout().columns[transform::find_field_column(layout(), name)].type != ColumnType::Text)
      scale = AmountScale::Real;
  }
  get_guard().assume_scales(scales);
}

void CopyContext::require_key(std::string_view purpose) {
  if (layout().get_key_indices().empty()) {
    throw UsageError(
        {.problem = fmt::format("{} needs the whole key of {} in the copy", purpose, table_->name),
         .remedy = "read all key fields, mask them only by hash, or name the fields that tell the rows of a "
                   "view apart with --key"});
  }
  const RecordLayout key = layout().select(layout().get_key_indices());
  keys_.emplace(*catalog_, *table_, key, target().make_converter(key, {}).layout());
}

void CopyContext::detect_soft_delete() {
  if (keeps_history()) {
    has_soft_delete_column_ = true;
  } else if (const auto columns = target().get_columns()) {
    has_soft_delete_column_ = match_columns({soft_delete_column}, *columns)[0] >= 0;
  } else if (target_exists()) {
    try {
      has_soft_delete_column_ = target().read(append_end_column({})) != nullptr;
    } catch (const UsageError&) {  // NOLINT(bugprone-empty-catch): it has no such column
    }
  }
  uses_soft_delete_ = has_soft_delete_column_ || request().changes.deletes == ChangeSettings::Deletes::Mark;
}

bool CopyContext::holds_field(const Field& field) const {
  const int index = transform::find_field_column(layout(), field.name);
  return index >= 0 && table_->find(field.name) == &field && !transform::is_masked(layout().columns[index]);
}

std::vector<std::string> CopyContext::get_column_names(std::vector<std::string> fields) const {
  const auto& recorded_names = get_guard().get_provenance().names;
  for (std::string& name : fields) {
    if (const int index = transform::find_field_column(layout(), upper(name)); index >= 0) {
      if (layout().columns[index].name != upper(name)) name = layout().columns[index].name;
    } else if (recorded_names.contains(name)) {
      name = recorded_names.at(name);
    }
  }
  return fields;
}

RecordLayout CopyContext::get_target_layout() const {
  RecordLayout columns = layout();
  if (keeps_history()) columns.columns.push_back(make_valid_from_column());
  return uses_soft_delete_ || keeps_history() ? append_end_column(std::move(columns)) : columns;
}

void CopyContext::require_copied(const filter::Condition& condition) const {
  std::vector<const Field*> fields;
  condition.collect_fields(fields);
  for (const Field* field : fields) {
    if (holds_field(*field)) continue;
    throw UsageError({.problem = fmt::format("the copy does not hold {} as SAP does, so it cannot be told "
                                             "which of its rows meet the condition",
                                             field->name),
                      .remedy = "copy that field too, without a mask, or leave it out of the condition"});
  }
}

RecordLayout CopyContext::append_end_column(RecordLayout layout) const {
  layout.columns.push_back(keeps_history()
                               ? make_valid_to_column()
                               : Column{.name = soft_delete_column,
                                        .type = ColumnType::Timestamp,
                                        .zone = "UTC",
                                        .description = "When the row was found to be gone from SAP"});
  return layout;
}

bool CopyContext::target_exists() {
  if (!exists_) {
    // An empty file counts as missing. The first column may be one that the load adds to a file.
    const Target::Kind kind = target().get_kind();
    const bool is_file = kind == Target::Kind::TextFile || kind == Target::Kind::TypedFile;
    const auto indices = keys_ ? layout().get_key_indices() : std::vector<int>(is_file ? 0 : 1, 0);
    exists_ =
        target().updates_in_place() ? target().exists() : target().read(layout().select(indices)) != nullptr;
  }
  return *exists_;
}

std::unique_ptr<scan::BatchSource> CopyContext::open_source(const filter::Condition& condition,
                                                            const std::optional<Window>& window, Day today) {
  if (planned_source_ && condition.is_always_true() && !window && today == request().windows.today)
    return std::move(planned_source_);
  if (!request().is_function()) return open_scan(condition);
  WindowSettings windows = request().windows;
  windows.today = today;
  if (window)
    std::tie(windows.from, windows.until) =
        std::pair(format_iso_date(window->first), format_iso_date(window->last));
  const ReadKey key{
      .settings = {windows.from.value_or(""), windows.until.value_or(""), format_iso_date(today)}};
  return open_shared_source(request(), {.key = key, .rejects = rejects_}, [&](auto rejects) {
    return transform::open_function_rows(
        catalog_,
        std::make_unique<call::Pager>(catalog_, table_->name, request().scan, request().call, windows,
                                      std::move(rejects)),
        request().scan);
  });
}

scan::Request CopyContext::make_scan_request(filter::Condition condition,
                                             const std::vector<std::string>& fields,
                                             const std::shared_ptr<Rejects>& rejects,
                                             std::optional<int> limit) const {
  scan::Request scan{.table = table_->name,
                     .settings = request().scan,
                     .condition = std::move(condition),
                     .rejects = rejects ? rejects : rejects_};
  SelectionSettings& selection = scan.settings.selection;
  selection.where.clear();
  selection.parameters.clear();
  if (!fields.empty()) std::tie(selection.fields, selection.excluded_fields) = std::pair(fields, Names());
  if (!fields.empty()) scan.settings.transform.value_text_fields.clear();
  if (limit) std::tie(selection.limit, scan.settings.load.max_snapshot_passes) = std::pair(limit, 0);
  return scan;
}

std::unique_ptr<scan::BatchSource> CopyContext::open_scan(filter::Condition condition,
                                                          const std::vector<std::string>& fields,
                                                          const std::shared_ptr<Rejects>& rejects,
                                                          std::optional<int> limit) const {
  scan::Request scan =
      make_scan_request(filter::all({common_where_, std::move(condition)}), fields, rejects, limit);
  scan.each = each_;
  return open_shared_scan(request(), catalog_, std::move(scan), false);
}

std::unique_ptr<scan::BatchSource> CopyContext::open_unrestricted_scan(
    filter::Condition condition, const RecordLayout& columns, const std::shared_ptr<Rejects>& rejects,
    bool appends_clear_key) const {
  scan::Request scan =
      make_scan_request(std::move(condition), transform::list_field_names(columns), rejects, {});
  scan.settings.transform.value_text_fields =
      transform::list_field_names(transform::select_text_columns(columns));
  scan.settings.load.max_snapshot_passes = 0;
  scan.appends_clear_key = appends_clear_key;
  return open_shared_scan(request(), catalog_, std::move(scan), true);
}

void CopyContext::add_note(std::string message) {
  auto& notes = setup_.report.target.notes;
  if (!std::ranges::contains(notes, message)) notes.push_back(std::move(message));
}

void CopyContext::add_progress(std::int64_t rows) {
  loaded_row_count_ += rows;
  if (run().on_progress) run().on_progress(loaded_row_count_);
}

void CopyContext::accumulate_stats(const scan::BatchSource& batch_source) {
  Figures more = batch_source.figures();
  if (!is_snapshot())
    more.notes.clear();  // the run has those of its whole read, and not those of each lookup
  add_figures(setup_.report.figures, more);
}

void CopyContext::accumulate_stats(const TargetFigures& report) {
  TargetFigures& total = setup_.report.target;
  total.rows += report.rows;
  total.bytes += report.bytes;
  total.updated_rows += report.updated_rows;
  total.replaced_rows =
      report.replaced_rows.transform([&](auto count) { return count + total.replaced_rows.value_or(0); });
  total.deleted_rows += report.deleted_rows;
  total.writing_seconds += report.writing_seconds;
  total.deleting_seconds += report.deleting_seconds;
  total.files = report.files;
  for (const auto& message : report.notes) add_note(message);
}

void CopyContext::check_masked_conditions() {
  if (request().is_function()) {
    hides_conditions_ = !scan::FieldMasks(*table_, request().scan.masks).empty();
    return;
  }
  MaskedFieldFinder finder(*catalog_, *table_, request().scan.masks);
  hides_conditions_ = !finder.find_masked_name(request().scan.selection.where).empty();
  if (!setup_.each) return;
  const EachSettings::Pass pass = request().each.passed_columns;
  for (const auto& [index, condition] : std::views::enumerate(setup_.each->conditions)) {
    std::string name;
    try {
      name = finder.find_masked_name(condition);
    } catch (const UsageError&) {  // NOLINT(bugprone-empty-catch): the parser reports it, with its number
    }
    if (name.empty()) continue;
    hides_conditions_ = true;
    if (pass != EachSettings::Pass::All && pass != EachSettings::Pass::Used) return;
    throw UsageError(
        {fmt::format("condition {} names the masked field {}, so --pass would write its clear values",
                     index + 1, name),
         "give --pass unused, which leaves out the column of the conditions"});
  }
}

RunReport CopyContext::finish() {
  RunReport& report = setup_.report;
  if (setup_.field_list && !has_no_conditions()) {
    const TargetFigures list = write_field_list(*setup_.field_list, *table_, read_layout_, get_stop_token());
    report.target.files.append_range(list.files);
    add_note(fmt::format("{} listed in {}", format_count(list.rows, "field"), list.target));
  }
  report.target.target = target().name();
  report.figures.rows = report.target.rows;
  report.identity = incoming_.identity;
  report.rejects = rejects_;
  report.options = get_effective_options(request());
  if (hides_conditions_) {
    if (!report.figures.condition.empty()) report.figures.condition = scan::hidden_condition;
    report.options = hide_conditions(std::move(report.options));
    std::ranges::fill(report.conditions, scan::hidden_condition);
  }
  report.seconds = std::chrono::duration<double>(std::chrono::system_clock::now() - report.started).count();
  return std::move(report);
}

}  // namespace spile::pipeline
