#include "pipeline/provenance/copy_guard.hpp"

#include <fmt/format.h>

#include "catalog/catalog.hpp"
#include "common/text.hpp"
#include "common/types.hpp"
#include "config/stored_settings.hpp"
#include "pipeline/versions.hpp"
#include "scan/result/columns.hpp"
#include "scan/result/field_masks.hpp"
#include "targets/db/existing_rows.hpp"
#include "transform/columns.hpp"

namespace spile::pipeline {
namespace {

const char* describe_scale(AmountScale scale) { return scale == AmountScale::Real ? "real" : "stored"; }

AmountScales get_incoming_scales(const IncomingRows& rows, const ValueSettings& values) {
  AmountScales scales = get_amount_scales(rows.layout);
  if (rows.table != nullptr || rows.identity.name.empty()) return scales;
  // A number that a query computes, such as sum(NETWR), has no metadata and may be an amount.
  for (const Column& column : rows.layout.columns) {
    if (!column.sap_type.empty() || (column.type != ColumnType::Decimal && column.type != ColumnType::Real))
      continue;
    scales[upper(column.name)] =
        values.get_amount_mode() == AmountMode::Stored ? AmountScale::Stored : AmountScale::Real;
  }
  return scales;
}

/// The column that holds the logon client in every row, if there is one.
const Column* find_client_column(const IncomingRows& rows) {
  const auto is_client = [&](const Column& column) {
    if (rows.table == nullptr || rows.is_function)
      return column.sap_type == "CLNT" && column.key && !rows.may_mix_clients;
    return is_client_dependent(*rows.table) &&
           transform::get_field_name(column) == rows.table->fields[0].name &&
           transform::is_field_column(column);
  };
  const auto found = std::ranges::find_if(rows.layout.columns, is_client);
  return found == rows.layout.columns.end() ? nullptr : &*found;
}

std::vector<std::string> list_unread_fields(const IncomingRows& rows, const Provenance& copy) {
  std::vector<std::string> names;
  const auto is_unread = [&](const std::string& name) { return rows.layout.find(name) < 0; };
  if (rows.table == nullptr) {
    std::ranges::copy_if(copy.query_columns, std::back_inserter(names), is_unread);
    return names;
  }
  std::ranges::copy_if(copy.text_columns, std::back_inserter(names), is_unread);
  for (const Field& field : rows.table->fields) {
    if (transform::find_field_column(rows.layout, field.name) >= 0) continue;
    const auto renamed = copy.names.find(field.name);
    const std::string& name = renamed == copy.names.end() ? field.name : renamed->second;
    if (rows.layout.find(name) < 0) names.push_back(name);
  }
  return names;
}

std::string hash_condition(const SelectionSettings& selection) {
  if (!upper(selection.where).contains("SELECT")) return "";
  return compute_fingerprint(std::array{selection.where, compute_fingerprint(selection.parameters)});
}

std::string hash_value_options(const CopyRequest& request) {
  const auto settings = get_hashed_settings(request).changed_values;
  return settings.empty() ? "" : compute_fingerprint(settings);
}

std::string describe_numc(int length) { return fmt::format("NUMC {}", length); }

bool is_date_or_time(const Field& field) {
  return field.kind == FieldKind::Date || field.kind == FieldKind::Time || field.kind == FieldKind::Utclong ||
         is_packed_timestamp(field);
}

bool has_non_null_value(Database& database, const TableName& table, const Column& column) {
  return has_matching_row(database, table, database.dialect().quote(column.name) + " IS NOT NULL");
}

/// `stored` is the column of a database table, whose type decides the format unless it is text.
std::string describe_value_format(const Field& field, const Column& column, const Column* stored,
                                  bool is_table) {
  if (field.kind == FieldKind::Numc)
    return stored == nullptr || stored->type == ColumnType::Text ? describe_numc(field.length) : "";
  const bool may_store_text = stored == nullptr || stored->type == ColumnType::Text;
  if (is_table && may_store_text && is_packed_timestamp(field))
    return column.type == ColumnType::Timestamp ? "a timestamp" : "digits";
  if (is_table || field.kind == FieldKind::Char || field.kind == FieldKind::String) return "";
  return column.type == ColumnType::Text        ? "text"
         : column.type == ColumnType::Timestamp ? "a timestamp"
                                                : "a typed value";
}

/// A target matches the aliases of a query in any letter case.
std::string find_recorded_form(const Provenance& copy, const std::string& field) {
  if (copy.forms.contains(field)) return copy.forms.at(field);
  const auto found =
      std::ranges::find(copy.forms, upper(field), [](const auto& entry) { return upper(entry.first); });
  return found == copy.forms.end() ? "" : found->second;
}

std::vector<transform::FieldMask> list_field_masks(const IncomingRows& rows, const MaskSettings& masks) {
  if (rows.table == nullptr) return rows.query_fields;
  std::vector<transform::FieldMask> fields;
  for (const Column& column : rows.layout.columns) {
    const Field* field = rows.table->find(transform::get_field_name(column));
    if (field == nullptr || !transform::is_field_column(column)) continue;
    fields.push_back({.table = rows.table->name,
                      .field = field->name,
                      .form = transform::is_masked(column) ? describe_form(column) : "",
                      .has_rule = scan::find_mask_rule(*rows.table, *field, masks) != nullptr});
  }
  return fields;
}

/// Nothing if the record does not tell.
std::optional<std::string> find_recorded_mask(const Provenance& copy, const transform::FieldMask& field) {
  const auto found = copy.query_masks.find(field.get_qualified_name());
  if (found != copy.query_masks.end()) return found->second;
  // The forms of a query's copy are by column name, which need not be that of a field.
  const std::string form = copy.query_columns.empty() ? find_recorded_form(copy, field.field) : "";
  return form.empty() || form == transform::display_form ? std::nullopt : std::optional(form);
}

}  // namespace

CopyGuard::CopyGuard(std::shared_ptr<Target> target, const CopyRequest& request)
    : target_(std::move(target)),
      request_(request),
      store_(open_provenance_store(target_, request)),
      condition_hash_(hash_condition(request.scan.selection)),
      value_options_hash_(hash_value_options(request)),
      keeps_bad_rows_(request.scan.values.bad_values_are_null) {
  if (!store_) return;
  exists_ = target_->exists();
  if (exists_ || target_->get_kind() == Target::Kind::Table) stored_ = store_->read();
  if (!exists_) return;
  record_ = stored_;
  copy_ = record_.value_or(Provenance{});
  if (record_) return;
  state_keys_ = read_state_keys(*target_, request_);
  if (!has_watermark() && request_.target.mode == WriteMode::Replace) return;
  if (const auto layout = target_->read_stored_layout()) copy_.scales = get_amount_scales(*layout);
}

void CopyGuard::assume_scales(const AmountScales& scales) { copy_.scales.insert_range(scales); }

bool CopyGuard::has_retained_rows() {
  if (!has_retained_rows_) has_retained_rows_ = exists_ && target_->has_retained_rows();
  return *has_retained_rows_;
}

bool CopyGuard::owns_all_rows() {
  return store_ && !condition_hash_.empty() &&
         (copy_.condition_hash == condition_hash_ || !has_retained_rows());
}

bool CopyGuard::is_recorded_owner() const {
  const auto record = open_provenance_store(target_, request_)->read();
  return record && record->condition_hash == condition_hash_;
}

std::optional<std::string> CopyGuard::apply_scales(ValueSettings& values, const Table* table) const {
  if (request_.scan.values.amounts) return std::nullopt;
  std::vector<std::string> stored;
  for (const auto& [name, scale] : copy_.scales) {
    if (scale == AmountScale::Stored) stored.push_back(name);
  }
  if (stored.empty()) return std::nullopt;
  const bool is_stored_mode = !record_ || record_->is_stored_mode;
  if (is_stored_mode && stored.size() == copy_.scales.size() &&
      request_.scan.values.currency_overrides.empty()) {
    values.amounts = AmountMode::Stored;
    return "amounts are as SAP stores them, which is the scale of this copy";
  }
  std::erase_if(stored, [&](const std::string& name) {
    const Field* field = table != nullptr ? table->find(name) : nullptr;
    return field == nullptr || field->type != "CURR";
  });
  for (const auto& name : stored) values.currency_overrides.push_back(name + "=stored");
  return std::nullopt;
}

void CopyGuard::require_same_scales(const AmountScales& copy_scales, bool retains_rows) const {
  if (!retains_rows && (request_.scan.values.amounts || !request_.scan.values.currency_overrides.empty()))
    return;
  for (const auto& [name, scale] : scales_) {
    const auto found = copy_scales.find(name);
    if (found == copy_scales.end() || found->second == scale) continue;
    const bool is_text = scan::is_requested_as_text({.name = name}, request_.scan.values);
    if (is_text && found->second == AmountScale::Real) {
      throw UsageError(
          {.problem = fmt::format("{} holds real amounts in {}, and --as-text reads stored amounts",
                                  target_->name(), name),
           .remedy = "to keep the scale, name only other fields in --as-text=A,B; to change it, load a new "
                     "target, or replace all rows in one run with --stored-amounts and without windows, "
                     "changes or deletes"});
    }
    const char* fix = found->second == AmountScale::Stored
                          ? "give --stored-amounts, or leave out --real-amounts and --currency"
                          : "leave out --stored-amounts, and name an undetermined currency with --currency";
    throw UsageError(
        {.problem = fmt::format("{} holds {} amounts in {}, and this run reads {} amounts", target_->name(),
                                describe_scale(found->second), name, describe_scale(scale)),
         .remedy =
             fmt::format("to keep the scale, {}; to change it, load a new target, or replace all rows in "
                         "one run with --{}-amounts and without windows, changes or deletes",
                         fix, describe_scale(scale))});
  }
}

bool CopyGuard::may_hold_values(const std::string& column_name) const {
  const auto columns = target_->get_columns().or_else([&] { return target_->read_stored_layout(); });
  if (!columns) return !record_;
  const int index = match_columns({column_name}, *columns)[0];
  Database* database = target_->database();
  if (index < 0 || database == nullptr || has_watermark()) return index >= 0;
  return has_non_null_value(*database, target_->table(), columns->columns[index]);
}

void CopyGuard::check_scales(const IncomingRows& rows) {
  ValueSettings applied = request_.scan.values;
  apply_scales(applied, rows.table);
  scales_ = get_incoming_scales(rows, applied);
  is_stored_mode_ = applied.get_amount_mode() == AmountMode::Stored;
  if (scales_.empty() || !exists_) return;
  require_same_scales(copy_.scales, has_retained_rows());
  if (request_.scan.values.amounts || !(has_retained_rows() || has_watermark())) return;

  for (const auto& [name, scale] : scales_) {
    const int index = transform::find_field_column(rows.layout, name);
    if (copy_.scales.contains(name) || copy_.forms.contains(name) ||
        !may_hold_values(index < 0 ? name : rows.layout.columns[index].name))
      continue;
    throw UsageError(
        {.problem =
             fmt::format("the scale of the amounts in {} of {} is unknown, so they could be mixed with "
                         "amounts of another scale",
                         name, target_->name()),
         .remedy = "say what it holds: --stored-amounts if 2,500 yen are 25.00 there, which was Spile's "
                   "default, or --real-amounts if they are 2500; the next load records it"});
  }
}

bool CopyGuard::holds_values(const RecordLayout& layout, const Column& column) const {
  if (std::ranges::contains(list_missing_columns(*target_, layout), column.name)) return false;
  Database* database = target_->database();
  const RecordLayout columns = target_->get_columns().value_or(RecordLayout{});
  const int index = match_columns({column.name}, columns)[0];
  return database == nullptr || index < 0 ||
         has_non_null_value(*database, target_->table(), columns.columns[index]);
}

std::string CopyGuard::describe_reload() const {
  return copy_.history_time != 0 ? "start a new history in another target"
                                 : "load a new target, or replace all rows in one run with --mode replace "
                                   "and without windows, changes or deletes";
}

void CopyGuard::check_display_forms(const IncomingRows& rows) {
  if (!exists_) return;
  for (const Column& column : rows.layout.columns) {
    const std::string field = transform::get_field_name(column);
    const std::string form = transform::get_form(column);
    const std::string old_form = find_recorded_form(copy_, field);
    const bool was_display = form.empty() && old_form == transform::display_form;
    // Without a record, only a key is assumed to be in its stored form.
    const bool was_stored = form == transform::display_form && old_form.empty() && (record_ || column.key);
    if (!(was_display || was_stored) || !has_retained_rows() || !holds_values(rows.layout, column)) continue;
    const bool has_option = request_.scan.transform.applies_conversion_exits;
    const std::string fix = was_stored
                                ? "leave out --conversion-exits, or exempt the field with --as-text=" + field
                            : has_option ? "read the field unchanged, and leave it out of --as-text"
                                         : "give --conversion-exits";
    throw DataError(
        {.problem = fmt::format("{} {} the {} {} in its {} form, and this run reads its {} form, so {}",
                                target_->name(), record_ ? "holds" : "has no record, and is assumed to hold",
                                column.key ? "key field" : "field", field, was_stored ? "stored" : "display",
                                was_stored ? "display" : "stored",
                                column.key ? "a merge would store each row twice" : "a load would mix them"),
         .remedy = fmt::format("to keep the form, {}; to change it, {}", fix, describe_reload())});
  }
}

void CopyGuard::check_query_masks(const IncomingRows& rows) {
  const bool is_query = rows.table == nullptr;
  // MaskChange checks the other columns.
  const bool has_computed_column =
      is_query && std::ranges::any_of(rows.layout.columns, [](const Column& column) {
        return column.sap_type.empty() && transform::is_field_column(column);
      });
  std::map<std::string, transform::FieldMask> fields;
  for (const transform::FieldMask& field : list_field_masks(rows, request_.scan.masks)) {
    // Two systems may have different masks for one table.
    auto& kept = fields.try_emplace(field.get_qualified_name(), field).first->second;
    if (field.form > kept.form) kept = field;
  }
  for (const auto& [name, field] : fields) {
    if (!is_query && !copy_.query_masks.contains(name)) continue;
    query_masks_[name] = field.form;
    const auto old_form = find_recorded_mask(copy_, field);
    if (!old_form || old_form == field.form) continue;
    if (field.form.empty() && !field.has_rule) {
      throw UsageError({fmt::format("{} was loaded with {} masked, and this run has no mask for it",
                                    target_->name(), name),
                        fmt::format("give --mask {0}={1}, or --mask {0}=none to store clear values", name,
                                    split(*old_form, ' ')[0])});
    }
    if (!has_computed_column || !has_retained_rows()) continue;
    throw UsageError(
        {fmt::format("{} was loaded with another mask or key for {}, and a query cannot rewrite its rows",
                     target_->name(), name),
         describe_reload()});
  }
}

void CopyGuard::check_value_formats(const IncomingRows& rows) {
  if (rows.table == nullptr) return;
  const RecordLayout columns = target_->get_columns().value_or(RecordLayout{});
  for (const Column& column : rows.layout.columns) {
    const Field* field = rows.table->find(transform::get_field_name(column));
    if (field == nullptr || transform::is_masked(column) || !transform::is_field_column(column)) continue;
    if (!column.key && !(target_->get_kind() == Target::Kind::TextFile && is_date_or_time(*field))) continue;
    const int index = match_columns({column.name}, columns)[0];
    const Column* stored = index < 0 ? nullptr : &columns.columns[index];
    const std::string format =
        describe_value_format(*field, column, stored, target_->get_kind() == Target::Kind::Table);
    if (format.empty()) continue;
    value_formats_[column.name] = format;
    std::string old_format = format;
    if (const auto found = copy_.value_formats.find(column.name); found != copy_.value_formats.end()) {
      old_format = found->second;
    } else if (stored != nullptr && stored->length > 0 && stored->length < field->length) {
      old_format = describe_numc(stored->length);
    }
    if (old_format == format || !change_.retains_rows || (!column.key && !holds_values(rows.layout, column)))
      continue;
    throw DataError(
        {.problem = fmt::format(
             "{} holds the {} {} as {}, and this run reads it as {}, so {}", target_->name(),
             column.key ? "key field" : "field", column.name, old_format, format,
             column.key ? "a merge would store each row twice" : "a load would mix two spellings"),
         .remedy = describe_reload()});
  }
}

/// Hexadecimal digits are valid base64, so no reader could tell the two apart.
void CopyGuard::check_binary_encoding(const IncomingRows& rows) {
  if (target_->get_kind() != Target::Kind::TextFile ||
      !std::ranges::contains(rows.layout.columns, ColumnType::Binary, &Column::type))
    return;
  binary_encoding_ = request_.target.file.binary_is_base64 ? "base64" : "hex";
  if (!change_.retains_rows || copy_.binary_encoding.empty() || copy_.binary_encoding == binary_encoding_)
    return;
  throw DataError({.problem = fmt::format("{} holds binary values as {}, and this run writes {}",
                                          target_->name(), copy_.binary_encoding, binary_encoding_),
                   .remedy = fmt::format("to keep the encoding, give --binary {}; to change it, {}",
                                         copy_.binary_encoding, describe_reload())});
}

void CopyGuard::check_history() {
  const bool is_history = copy_.history_time != 0;
  if (is_history && !request_.target.keeps_history && !request_.verify.repairs) {
    throw UsageError({target_->name() + " holds a history, whose versions this load would overwrite",
                      "give --mode history, or drop the target first"});
  }
  if (is_history || !request_.target.keeps_history || !exists_) return;
  if (list_missing_columns(*target_, {.columns = {make_valid_to_column()}}).empty()) return;
  throw UsageError({target_->name() + " exists without the columns SPILE_VALID_FROM and SPILE_VALID_TO",
                    "start the history in a new target"});
}

void CopyGuard::require_same_history() const {
  const auto record = open_provenance_store(target_, request_)->read();
  if (record && record->history_time != copy_.history_time) throw ConcurrentLoadError(*target_);
}

void CopyGuard::check_origin(const IncomingRows& rows) {
  if (!store_) return;
  check_history();
  const Column* client = find_client_column(rows);
  const WriteMode mode = request_.target.mode;
  const Target::Kind kind = target_->get_kind();
  const bool replaces_all = mode == WriteMode::Replace && !request_.target.delete_where;
  // A CDS entity selects the logon client without having a column for it.
  const bool has_client = rows.table == nullptr || rows.is_function || is_client_dependent(*rows.table) ||
                          rows.table->kind == "STOB";
  change_ = {.origin = rows.identity.name.empty() ? Origin{} : make_origin(rows.identity, has_client),
             .overwrites_rows = mode != WriteMode::Append || request_.target.delete_where,
             .replaces_all = replaces_all,
             .retains_rows = has_retained_rows(),
             .preserves_other_clients =
                 client != nullptr &&
                 (mode == WriteMode::Merge ? client->key
                                           : kind == Target::Kind::Table || request_.target.delete_where),
             .is_allowed = request_.target.overwrites_other_systems};
  if (client != nullptr) source_ = {client->name, rows.identity.client};
  for (const Column& column : rows.layout.columns) {
    if (rows.table == nullptr) query_columns_.insert(upper(column.name));
    if (!transform::is_field_column(column)) continue;
    const std::string field = transform::get_field_name(column);
    forms_[field] = describe_form(column);
    names_[field] = field == column.name ? "" : column.name;
  }
  text_columns_ = get_column_names(transform::select_text_columns(rows.layout));
  const bool clears_columns = request_.target.unread_columns == UnreadColumnPolicy::Clear;
  if (request_.target.unread_columns != UnreadColumnPolicy::Keep) {
    source_.unread_fields = list_unread_fields(rows, copy_);
    const std::string fields_hash = compute_fingerprint(source_.unread_fields);
    unread_fields_hash_ = fields_hash + " " + source_.client;
    invalidates_watermarks_ = clears_columns && !source_.unread_fields.empty() &&
                              !copy_.unread_fields_hash.starts_with(fields_hash);
    if (clears_columns) copy_.unread_fields_hash.clear();
  }
  // A table's fingerprint misses a replace by as many rows with the same latest dates.
  if (replaces_all || request_.target.delete_where ||
      (record_ && record_->value_options_hash != value_options_hash_))
    invalidates_watermarks_ = true;
  check_value_formats(rows);
  check_binary_encoding(rows);

  if (exists_ && !record_ && client != nullptr && kind != Target::Kind::Table &&
      (kind == Target::Kind::Dataset || kind == Target::Kind::LakehouseTable || change_.retains_rows)) {
    copy_.origins = read_client_origins(*target_, client->name);
  }
  try {
    update_origins(copy_.origins, change_, target_->name());
  } catch (const DataError&) {
    if (change_.retains_rows || target_->has_rows()) throw;
    copy_.origins.clear();
  }
}

Provenance CopyGuard::make_record(const std::optional<Provenance>& stored) const {
  Provenance record = copy_;
  OriginChange change = change_;
  if (stored && stored != stored_ && stored != record_) {  // by a concurrent run
    if (stored->history_time != copy_.history_time || stored->forms != copy_.forms)
      throw ConcurrentLoadError(*target_);
    record = *stored;
    change.retains_rows = !change.replaces_all;
    require_same_scales(record.scales, change.retains_rows);
  }
  record.origins = update_origins(record.origins, change, target_->name());
  if (!change.retains_rows)
    record = {.origins = std::move(record.origins), .condition_hash = condition_hash_};
  if (record.condition_hash != condition_hash_) record.condition_hash.clear();
  record.value_options_hash = value_options_hash_;
  record.may_hold_bad_values = record.may_hold_bad_values || keeps_bad_rows_;
  if (!binary_encoding_.empty()) record.binary_encoding = binary_encoding_;
  record.value_formats.insert_range(value_formats_);
  record.query_columns.insert_range(query_columns_);
  for (const auto& [name, form] : query_masks_) record.query_masks[name] = form;
  record.text_columns.insert_range(text_columns_);
  for (const auto& [name, scale] : scales_) record.scales[name] = scale;
  if (!scales_.empty()) record.is_stored_mode = is_stored_mode_;
  record.unread_fields_hash = unread_fields_hash_;
  for (const auto& [recorded, current] : {std::pair(&record.forms, &forms_), {&record.names, &names_}}) {
    for (const auto& [field, text] : *current) (*recorded)[field] = text;
    std::erase_if(*recorded, [](const auto& entry) { return entry.second.empty(); });
  }
  record.history_time = std::max(record.history_time, history_time_);
  return record;
}

bool CopyGuard::is_record_outdated() const { return store_ && make_record(stored_) != record_; }

void CopyGuard::attach(RecordLayout& layout, LoadHooks& hooks) {
  if (!store_) return;
  // Only a table's record is read again under the lock.
  if (!condition_hash_.empty() && !change_.replaces_all && target_->get_kind() != Target::Kind::Table &&
      target_->has_rows() && !is_recorded_owner())
    condition_hash_.clear();
  hooks.source = source_;
  if (copy_.unread_fields_hash == unread_fields_hash_) hooks.source.unread_fields.clear();
  store_->attach(layout, hooks, invalidates_watermarks_,
                 [this](const auto& stored) { return make_record(stored); });
}

void CopyGuard::mark_committed() {
  if (!store_) return;
  copy_ = make_record(stored_);
  record_ = copy_;
  change_.retains_rows = true;
  invalidates_watermarks_ = false;
}

}  // namespace spile::pipeline
