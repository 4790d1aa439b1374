#include "scan/result/key_lookup.hpp"

#include <algorithm>
#include <ranges>

#include "catalog/foreign_keys.hpp"
#include "common/text.hpp"
#include "scan/request.hpp"
#include "scan/rows/fetcher.hpp"
#include "scan/values.hpp"

namespace spile::scan {
namespace {

using filter::Condition;
using Key = std::vector<std::string>;

constexpr std::size_t max_cached_rows = 20'000;
constexpr std::size_t max_keys_per_range = 4096;
/// Up to this many keys or values are listed in a condition; more are covered by a range.
constexpr std::size_t max_listed_keys = 32;
constexpr std::size_t max_listed_values = 8;

Condition make_list_condition(const std::vector<const Field*>& fields, std::span<const Key> keys) {
  return filter::in(fields, keys | std::views::join | std::ranges::to<std::vector>());
}

/// Stops counting above max_listed_values.
std::vector<std::string> get_distinct_values(std::span<const Key> keys, std::size_t index) {
  std::vector<std::string> values;
  for (const Key& key : keys) {
    if (!std::ranges::contains(values, key[index])) values.push_back(key[index]);
    if (values.size() > max_listed_values) break;
  }
  return values;
}

/// Covers sorted `keys` in a form that the primary index serves: leading fields listed, and the next bounded.
Condition make_range_condition(const std::vector<const Field*>& fields, std::span<const Key> keys) {
  if (keys.size() <= max_listed_keys) return make_list_condition(fields, keys);
  std::vector<Condition> parts;
  bool has_bounds = false;
  for (std::size_t index = 0; index < fields.size(); ++index) {
    if (auto values = get_distinct_values(keys, index); values.size() <= max_listed_values) {
      parts.push_back(filter::in({fields[index]}, std::move(values)));
    } else if (!std::exchange(has_bounds, true)) {
      const auto [min, max] = std::ranges::minmax_element(
          keys, {}, [&](const Key& key) -> const std::string& { return key[index]; });
      parts.push_back(filter::compare(*fields[index], filter::Op::Ge, (*min)[index]));
      parts.push_back(filter::compare(*fields[index], filter::Op::Le, (*max)[index]));
    }
  }
  return filter::all(std::move(parts));
}

/// Splits sorted `keys` on a leading field with few values, such as the company code, whose document numbers
/// are unrelated.
std::vector<std::span<const Key>> group_keys(std::span<const Key> keys) {
  const std::size_t index = std::ranges::mismatch(keys.front(), keys.back()).in1 - keys.front().begin();
  if (keys.size() <= max_listed_keys || index + 1 >= keys.front().size() ||
      get_distinct_values(keys, index).size() > max_listed_values)
    return {keys};
  return keys | std::views::chunk_by([&](const Key& a, const Key& b) { return a[index] == b[index]; }) |
         std::ranges::to<std::vector<std::span<const Key>>>();
}

bool is_plain_text(const Field* field) {
  return field->kind == FieldKind::Char || field->kind == FieldKind::Numc;
}

}  // namespace

KeyLookup::KeyLookup(std::shared_ptr<Catalog> catalog, const Table& table,
                     std::vector<const Field*> value_fields, ScanSettings settings)
    : catalog_(std::move(catalog)),
      settings_(std::move(settings)),
      key_fields_(get_key_fields(table)),
      value_fields_(std::move(value_fields)),
      selected_fields_(key_fields_) {
  for (const Field* field : value_fields_) {
    if (!std::ranges::contains(selected_fields_, field)) selected_fields_.push_back(field);
  }
  plan_ = make_plan(*catalog_, table, {.fields = selected_fields_, .conditions = {{}}}, settings_);
}

void KeyLookup::store_row(std::span<const std::string_view> cells, RowMap& rows) const {
  std::string key;
  for (std::size_t index = 0; index < key_fields_.size(); ++index) {
    if (index > 0) key += key_separator;
    key += cells[index];
  }
  const auto row = rows.find(key);
  if (row == rows.end() || !row->second.empty()) return;
  for (const Field* field : value_fields_)
    row->second.emplace_back(cells[std::ranges::find(selected_fields_, field) - selected_fields_.begin()]);
}

/// One call with a row limit. It may miss keys, since a sparse range exceeds the limit and the database may
/// collate differently.
void KeyLookup::read_range(Catalog& catalog, const Condition& condition, std::size_t key_count,
                           RowMap& rows) const {
  if (!plan_.key.dialect.can_send(condition)) return;
  ScanContext context(catalog, plan_);
  context.max_reply_bytes = Query().max_reply_bytes;
  PageResponse response;
  try {
    fetch(context, plan_.layout.groups.front(), {condition, 2 * key_count + max_listed_keys}, KeyRange(),
          response);
  } catch (const Error& error) {
    if (classify_resource_error(error) == ResourceErrorKind::None) throw;
    return;
  }
  std::vector<std::size_t> columns;
  columns.reserve(selected_fields_.size());
  for (const Field* field : selected_fields_) columns.push_back(plan_.layout.source(*field).column);
  std::vector<std::string> texts(columns.size());
  std::vector<std::string_view> cells(columns.size());
  for (std::size_t row = 0; row < response.page.size(); ++row) {
    for (std::size_t index = 0; index < columns.size(); ++index) {
      texts[index] = response.page.text(row, columns[index]);
      cells[index] = unpad<char>(texts[index]);
    }
    store_row(cells, rows);
  }
}

/// The keys of a page are usually adjacent, and a range costs both sides far less than a list. A scan by key
/// list then reads whatever the ranges missed.
void KeyLookup::read_rows(RowMap& rows, const std::stop_token& stop) const {
  const auto catalog = catalog_->with_stop(stop);
  const auto get_missing_keys = [&] {
    std::vector<std::string_view> texts;
    for (const auto& [key, values] : rows) {
      if (values.empty()) texts.push_back(key);
    }
    std::ranges::sort(texts);
    std::vector<Key> keys;
    keys.reserve(texts.size());
    for (const auto text : texts) keys.emplace_back(split(text, key_separator)).resize(key_fields_.size());
    return keys;
  };
  std::vector<Key> keys = get_missing_keys();
  if (plan_.layout.groups.size() == 1 && std::ranges::all_of(selected_fields_, is_plain_text)) {
    for (const auto chunk : keys | std::views::chunk(max_keys_per_range)) {
      for (const auto group : group_keys(chunk))
        read_range(*catalog, make_range_condition(key_fields_, group), group.size(), rows);
    }
    keys = get_missing_keys();
  }
  if (keys.empty()) return;
  for_each_row(catalog,
               {.table = plan_.table->name,
                .settings = settings_,
                .condition = make_list_condition(key_fields_, keys)},
               selected_fields_, [&](std::span<const std::string_view> cells) { store_row(cells, rows); });
}

KeyLookup::Values KeyLookup::find_values(const Values& keys, std::span<const Field* const> fields,
                                         const std::stop_token& stop) {
  std::vector<std::size_t> columns;
  for (const Field* field : fields)
    columns.push_back(std::ranges::find(value_fields_, field) - value_fields_.begin());
  Values result(keys.size());
  const auto set_result = [&](std::size_t index, const std::vector<std::string>& row) {
    if (row.empty()) return;
    std::string& text = result[index].emplace(row[columns.front()]);
    for (const std::size_t column : columns | std::views::drop(1)) (text += key_separator) += row[column];
  };

  RowMap uncached;
  std::vector<std::pair<std::size_t, const std::vector<std::string>*>> pending;
  std::unique_lock lock(mutex_);
  for (std::size_t index = 0; index < keys.size(); ++index) {
    const auto& key = keys[index];
    if (!key) continue;
    if (const auto cached = cache_.find(*key); cached != cache_.end()) {
      set_result(index, cached->second);
    } else {
      pending.emplace_back(index, &uncached[*key]);
    }
  }
  if (pending.empty()) return result;
  lock.unlock();
  read_rows(uncached, stop);
  for (const auto& [index, row] : pending) set_result(index, *row);
  lock.lock();
  if (cache_.size() > max_cached_rows) cache_.clear();
  cache_.merge(uncached);
  return result;
}

}  // namespace spile::scan
