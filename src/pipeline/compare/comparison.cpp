// A record is an encoded key, a byte for its side, and the digest or the text of its other values.

#include "pipeline/compare/comparison.hpp"

#include <fmt/format.h>

#include "common/index_range.hpp"
#include "common/text.hpp"
#include "targets/rows/digest.hpp"
#include "targets/rows/format.hpp"
#include "transform/columns.hpp"

namespace spile::pipeline {
namespace {

constexpr char from_sap = 'a';
constexpr char from_copy = 'b';
constexpr char from_copy_tagged = 'c';

/// Calls `consume` with the columns of `source` of SAP's rows that meet `condition`, and then with those of
/// Request::appends_clear_key.
void read_batches(CopyContext& context, const RecordLayout& source, filter::Condition condition,
                  const std::shared_ptr<Rejects>& rejects,
                  const std::function<void(const RecordBatch&)>& consume, bool appends_clear_key = false) {
  const auto batch_source =
      context.open_unrestricted_scan(std::move(condition), source, rejects, appends_clear_key);
  const BatchImporter import(batch_source->schema());
  std::vector<int> indices;
  indices.reserve(source.columns.size());
  for (const Column& column : source.columns) indices.push_back(import.layout().find(column.name));
  for (int i = 0; i < std::ssize(import.layout().columns); ++i) {
    if (import.layout().columns[i].name.empty()) indices.push_back(i);
  }
  while (Batch batch = batch_source->next()) consume(import(std::move(batch)).select(indices));
  context.accumulate_stats(*batch_source);
}

/// The same, converted as the target would store them.
void read_converted(CopyContext& context, const RecordLayout& source, const BatchConverter& convert,
                    filter::Condition condition, const std::shared_ptr<Rejects>& rejects,
                    const std::function<void(const RecordLayout&, const RecordBatch&)>& consume) {
  read_batches(context, source, std::move(condition), rejects,
               [&](const RecordBatch& rows) { consume(convert.layout(), convert(rows)); });
}

/// Appends the columns of those `fields` that `layout` lacks.
RecordLayout append_columns(RecordLayout layout, const CopyContext& context,
                            const std::vector<const Field*>& fields) {
  for (const Field* field : fields) {
    if (transform::find_field_column(layout, field->name) < 0)
      layout.columns.push_back(
          context.layout().columns[transform::find_field_column(context.layout(), field->name)]);
  }
  return layout;
}

void require_all_columns(const CopyContext& context, const RecordLayout& source,
                         const RecordLayout& converted) {
  if (converted.columns.size() >= source.columns.size()) return;
  throw UsageError({.problem = context.target().name() + " lacks fields that are to be compared",
                    .remedy = "load it with --add-fields first"});
}

}  // namespace

std::vector<const Field*> list_copied_fields(const CopyContext& context,
                                             const std::vector<const filter::Condition*>& conditions) {
  std::vector<const Field*> fields;
  for (const auto* condition : conditions) {
    context.require_copied(*condition);
    condition->collect_fields(fields);
  }
  return fields;
}

std::shared_ptr<Rejects> make_silent_rejects() { return std::make_shared<Rejects>(-1, ""); }

Comparison::Comparison(CopyContext& context, const std::vector<std::string>& fields, bool keeps_values)
    : context_(context), source_(context.keys().layout()), keeps_values_(keeps_values) {
  for (const Column& column : context.layout().columns) {
    if (!column.key && transform::get_form(column) != transform::added_form &&
        std::ranges::contains(fields, transform::get_field_name(column)))
      source_.columns.push_back(column);
  }
}

void Comparison::add(char side, const RecordLayout& layout, const RecordBatch& rows,
                     const std::function<RowAction(std::string_view, std::int64_t)>& classify) {
  const auto key = make_index_range(context_.keys().fields().size());
  const bool has_digest = !keeps_values_ && key.size() < source_.columns.size();
  const auto digests =
      compute_row_digests(layout, rows, key.size(), has_digest ? source_.columns.size() - key.size() : 0);
  const EncodedKeys keys = context_.keys().encode(layout, key, rows);
  std::string record;
  for (std::int64_t row = 0; row < rows.count; ++row) {
    const RowAction action = classify(keys[row], row);
    if (action == RowAction::Skip) continue;
    record.clear();
    record += keys[row];
    record += action == RowAction::Tag ? from_copy_tagged : side;
    if (has_digest) record.append(reinterpret_cast<const char*>(&digests[row]), sizeof digests[row]);
    for (std::size_t i = key.size(); keeps_values_ && i < source_.columns.size(); ++i)
      append_key_value(record, layout.columns[i], rows.columns[i], row);
    records_.add(record, keys[row].size(), side == from_sap);
  }
}

std::int64_t Comparison::add_sap(filter::Condition condition, const std::shared_ptr<Rejects>& rejects,
                                 const std::function<void(std::int64_t)>& progress,
                                 const std::vector<std::string>* sorted_keys) {
  const int client = is_client_dependent(context_.table())
                         ? transform::find_field_column(source_, context_.table().fields[0].name)
                         : -1;
  std::int64_t count = 0;
  const BatchConverter convert = context_.target().make_converter(source_, make_sink_events(*rejects));
  read_converted(
      context_, source_, convert, filter::all({context_.where(), std::move(condition)}), rejects,
      [&](const RecordLayout& layout, const RecordBatch& rows) {
        if (client >= 0 && client_.empty() && rows.count > 0)
          append_stored(client_, context_.table().fields[0], layout.columns[client], rows.columns[client], 0);
        add(from_sap, layout, rows, [&](std::string_view key, std::int64_t) {
          return sorted_keys == nullptr || std::binary_search(sorted_keys->begin(), sorted_keys->end(), key)
                     ? RowAction::Include
                     : RowAction::Skip;
        });
        count += rows.count;
        if (progress) progress(count);
      });
  return count;
}

void Comparison::add_copy(const std::vector<const filter::Condition*>& conditions,
                          const RowClassifier& classify) {
  const Table& table = context_.table();
  const auto fields = list_copied_fields(context_, conditions);
  const RecordLayout requested_layout = append_columns(source_, context_, fields);
  const auto copy = context_.target().read(
      context_.has_soft_delete_column() ? context_.append_end_column(requested_layout) : requested_layout);
  if (!copy) return;
  const RecordLayout& layout = copy->layout();
  require_all_columns(context_, requested_layout, layout);
  CopyRow copy_row(*context_.catalog(), requested_layout, layout, fields,
                   context_.get_guard().may_hold_bad_values());
  const int client =
      is_client_dependent(table) ? transform::find_field_column(requested_layout, table.fields[0].name) : -1;
  if (client_.empty()) client_ = context_.catalog()->pool().system().client;
  const bool has_soft_delete_column = context_.has_soft_delete_column();
  while (const auto rows = copy->next()) {
    throw_if_stopped(context_.get_stop_token());
    const auto clients = client < 0 ? ColumnArray{}
                                    : to_stored_texts(table.fields[0], layout.columns[client],
                                                      rows->columns[client], rows->count);
    add(from_copy, layout, *rows, [&](std::string_view key, std::int64_t row) {
      if (has_soft_delete_column && !rows->columns.back().is_null(row)) return RowAction::Skip;
      if (client >= 0 && !is_same_client(clients.bytes(row), client_)) return RowAction::Skip;
      copy_row.select(*rows, row);
      return classify(key, copy_row);
    });
  }
}

std::vector<Difference::Value> Comparison::find_differing_values(std::string_view sap,
                                                                 std::string_view copy) const {
  std::vector<Difference::Value> values;
  if (!keeps_values_) return values;
  const auto sap_values = decode_key(sap);
  const auto copy_values = decode_key(copy);
  const auto to_optional = [](const std::string& text) {
    return text == null_text ? std::nullopt : std::optional(text);
  };
  const std::size_t first = context_.keys().fields().size();
  for (std::size_t i = 0; first + i < source_.columns.size(); ++i) {
    if (sap_values[i] != copy_values[i])
      values.push_back(
          {source_.columns[first + i].name, to_optional(sap_values[i]), to_optional(copy_values[i])});
  }
  return values;
}

void Comparison::for_each_difference(const std::function<void(const Difference&)>& visit) {
  using enum RowDifference::Kind;
  std::string key;
  std::string sap;
  std::string copy;
  ExternalSorter candidates;
  records_.for_each_candidate([&](std::string_view record) { candidates.add(record); });
  auto cursor = candidates.read();
  for (auto record = cursor.next(); record;) {
    key = record->substr(0, get_key_length(*record, context_.keys().fields().size()));
    int in_sap = 0;
    int in_copy = 0;
    bool tagged = false;
    for (; record && record->starts_with(key); record = cursor.next()) {
      const char side = (*record)[key.size()];
      ++(side == from_sap ? in_sap : in_copy);
      (side == from_sap ? sap : copy) = record->substr(key.size() + 1);
      tagged = tagged || side == from_copy_tagged;
    }
    if (in_sap > std::max(in_copy, 1)) {
      visit({.kind = Missing, .key = key, .tagged = tagged, .is_collision = true});
    } else if (in_copy == 0 || in_sap == 0) {
      visit({in_copy == 0 ? Missing : Extra, key, tagged});
    } else if (in_copy > in_sap) {
      visit({Repeated, key, tagged});
    } else if (sap != copy) {
      visit({Different, key, tagged, find_differing_values(sap, copy)});
    }
  }
}

KeyLookup::KeyLookup(CopyContext& context, filter::Condition where, std::vector<const Field*> fields)
    : context_(context),
      where_(std::move(where)),
      fields_(std::move(fields)),
      source_(append_columns(context.keys().layout(), context, fields_)),
      rejects_(make_silent_rejects()),
      convert_(context.target().make_converter(source_, make_sink_events(*rejects_))) {
  require_all_columns(context, source_, convert_.layout());
}

void KeyLookup::read_rows(const std::vector<std::string>& keys,
                          const std::function<void(const std::string&, const CopyRow&)>& visit) const {
  const auto positions = make_index_range(context_.keys().fields().size());
  CopyRow copy_row(*context_.catalog(), source_, convert_.layout(), fields_,
                   context_.get_guard().may_hold_bad_values());
  read_converted(context_, source_, convert_, filter::all({where_, context_.keys().make_condition(keys)}),
                 rejects_, [&](const RecordLayout& layout, const RecordBatch& rows) {
                   const EncodedKeys found_keys = context_.keys().encode(layout, positions, rows);
                   for (std::int64_t row = 0; row < rows.count; ++row) {
                     const std::string key(found_keys[row]);
                     copy_row.select(rows, row);
                     if (std::ranges::binary_search(keys, key)) visit(key, copy_row);
                   }
                 });
}

filter::Condition KeyLookup::make_exact_condition(const std::vector<std::string>& keys) const {
  const KeyEncoder& encoder = context_.keys();
  if (encoder.is_invertible()) return encoder.make_condition(keys);
  const auto positions = make_index_range(encoder.fields().size());
  std::vector<std::string> stored_values;
  const auto add_matching_keys = [&](const RecordBatch& rows) {
    std::vector<std::int64_t> source_rows;
    const RecordBatch converted = convert_.convert(rows, &source_rows);
    const EncodedKeys found_keys = encoder.encode(convert_.layout(), positions, converted);
    for (std::int64_t row = 0; row < converted.count; ++row) {
      if (!std::binary_search(keys.begin(), keys.end(), found_keys[row])) continue;
      for (const ColumnArray& cells : std::span(rows.columns).subspan(source_.columns.size()))
        stored_values.emplace_back(cells.bytes(source_rows[row]));
    }
  };
  read_batches(context_, source_, filter::all({where_, encoder.make_condition(keys)}), rejects_,
               add_matching_keys, true);
  return filter::in(scan::list_key_fields(context_.table(), context_.request().scan.selection),
                    std::move(stored_values));
}

void KeyLookup::for_each_converted_key(const RecordBatch& rows,
                                       const std::function<void(const std::string&)>& visit) const {
  const auto positions = make_index_range(context_.keys().fields().size());
  const RecordBatch converted = convert_(rows);
  const EncodedKeys keys = context_.keys().encode(convert_.layout(), positions, converted);
  for (std::int64_t row = 0; row < converted.count; ++row) visit(std::string(keys[row]));
}

std::vector<std::string> KeyLookup::find_existing(const std::vector<std::string>& keys) const {
  std::vector<std::string> found;
  const std::int64_t rejected = rejects_->rejected();
  read_rows(keys, [&](const std::string& key, const CopyRow&) { found.push_back(key); });
  // A rejected row could have any of the keys.
  if (rejects_->rejected() > rejected) return keys;
  // U+FFFD may replace a character that no condition can express, so such a key counts as existing.
  std::ranges::copy_if(keys, std::back_inserter(found),
                       [](const std::string& key) { return key.contains("\uFFFD"); });
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

}  // namespace spile::pipeline
