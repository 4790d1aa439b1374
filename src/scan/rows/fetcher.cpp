#include "scan/rows/fetcher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "common/types.hpp"
#include "filter/literal.hpp"
#include "scan/rows/truncated_number.hpp"

namespace spile::scan {
namespace {

/// Rare in text, and the first is one byte, for speed. A page that holds one is read again with the next.
constexpr std::string_view line_delimiters[] = {"`", "¦", "\uE0A7", "\uF3B1", "¬", "^", "~"};
constexpr char16_t slot_delimiter = u'|';

[[noreturn]] void throw_malformed_response(const Plan& plan, const std::string& what) {
  throw DataError(
      {.problem = fmt::format("{} {} in its reply for {}", plan.reader.function, what, plan.table->name),
       .remedy = "name another reader with --reader, or describe this one with the --reader-* options"});
}

std::vector<decode::Slot> find_slots(const Plan& plan, const ColumnGroup& group, const rfc::Reply& reply,
                                     std::size_t stride) {
  const auto returned = plan.reader.has_fields ? get_returned_fields(reply) : std::vector<ReturnedField>();
  std::vector<decode::Slot> slots;
  std::size_t end = 0;
  for (std::size_t i = 0; i < group.fields.size(); ++i) {
    const std::string& name = group.fields[i]->name;
    const bool is_at_same_index = i < returned.size() && returned[i].name == name;
    const auto found =
        is_at_same_index ? returned.begin() + i : std::ranges::find(returned, name, &ReturnedField::name);
    if (plan.reader.has_fields && found == returned.end()) throw_malformed_response(plan, "left out " + name);
    slots.push_back({plan.reader.has_fields ? found->offset : end, group.widths[i]});
    end = slots.back().offset + slots.back().width;
    if (end > stride) throw_malformed_response(plan, "cut off " + name);
  }
  return slots;
}

/// Converts a date or time that a custom reader has formatted back to the stored format, in place.
void unformat_cell(char16_t* cell, std::size_t width, std::string_view format,
                   std::span<const std::string_view> parts) {
  if (format.empty() || format.size() > width) return;
  std::u16string stored;
  for (const std::string_view part : parts) stored.append(cell + format.find(part), part.size());
  std::fill(cell + stored.copy(cell, width), cell + width, u' ');
}

void read_slots(const Plan& plan, const ColumnGroup& group, PageResponse& response) {
  rfc::Rows& rows = get_result_rows(plan.reader, response.reply);
  auto* units = rows.bytes().data<char16_t>();
  const std::size_t stride = rows.width() / 2;
  if (rows.size() == 0) return response.page.assign_slots(units, 0, stride, {{}});
  auto slots = find_slots(plan, group, response.reply, stride);
  const std::size_t last_start = std::ranges::max(slots, {}, &decode::Slot::offset).offset;
  for (std::size_t row = 0; group.delimited && last_start > 0 && row < rows.size(); ++row) {
    if (units[row * stride + last_start - 1] != slot_delimiter)
      throw_malformed_response(plan, "shifted a row out of its slots");
  }
  constexpr std::string_view date_parts[] = {"YYYY", "MM", "DD"};
  constexpr std::string_view time_parts[] = {"HH", "MM", "SS"};
  for (std::size_t i = 0; i < slots.size() && !(plan.reader.date_format + plan.reader.time_format).empty();
       ++i) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      char16_t* cell = units + row * stride + slots[i].offset;
      if (group.fields[i]->kind == FieldKind::Date)
        unformat_cell(cell, slots[i].width, plan.reader.date_format, date_parts);
      if (group.fields[i]->kind == FieldKind::Time)
        unformat_cell(cell, slots[i].width, plan.reader.time_format, time_parts);
    }
  }
  response.page.assign_slots(units, rows.size(), stride, std::move(slots));
}

bool read_lines(const Plan& plan, const ColumnGroup& group, const Query& query, PageResponse& response) {
  const rfc::Lines& lines = response.reply.lines;
  if (lines.size() > 0 && plan.reader.has_fields &&
      !std::ranges::equal(get_returned_fields(response.reply), group.fields, {}, &ReturnedField::name,
                          &Field::name)) {
    throw_malformed_response(plan, "left out or reordered fields");
  }
  return response.page.assign_lines(lines.text.data<char>(), lines.ends, group.fields.size(),
                                    query.delimiter);
}

/// Returns the time of the call, without any wait for a connection.
std::chrono::microseconds run_timed_query(ScanContext& context, const Query& query, rfc::Reply& reply) {
  CallStats stats;
  const auto add_to_totals = [&] {
    for (const auto count :
         {&CallStats::calls, &CallStats::retries, &CallStats::bytes, &CallStats::microseconds})
      context.call_stats.*count += stats.*count;
  };
  try {
    run_query(context.catalog.pool(), context.plan.reader, query, reply,
              {context.stop.get_token(), &stats, query.condition.value_count() > filter::safe_value_count});
  } catch (...) {
    add_to_totals();
    throw;
  }
  add_to_totals();
  return std::chrono::microseconds(stats.microseconds);
}

void fetch_cells(ScanContext& context, const ColumnGroup& group, const CallParams& pass, PageResponse& into) {
  const Plan& plan = context.plan;
  Query query{.table = plan.table->name,
              .condition = pass.condition,
              .row_count = pass.row_limit,
              .sorted = pass.sorted,
              .as_lines = group.as_lines,
              .delimiter = group.delimited ? std::string(1, slot_delimiter) : ""};
  if (pass.row_limit == 0 || pass.row_limit > 2) query.max_reply_bytes = context.max_reply_bytes;
  for (const Field* field : group.fields) {
    if (plan.supports_projection) query.fields.push_back(field->name);
  }
  for (std::size_t choice = context.delimiter; choice < std::size(line_delimiters); ++choice) {
    if (group.as_lines && group.fields.size() > 1) query.delimiter = line_delimiters[choice];
    const auto call_time = run_timed_query(context, query, into.reply);
    if (!group.as_lines) read_slots(plan, group, into);
    const bool clear = !group.as_lines || read_lines(plan, group, query, into);
    context.rows_received += static_cast<std::int64_t>(into.page.size());
    context.link_meter.add_reply(into.reply, into.page.size(), call_time);
    if (pass.row_limit > 0 && into.page.size() > pass.row_limit)
      throw_malformed_response(plan, "ignored ROWCOUNT");
    if (!clear) continue;
    context.delimiter = std::min<std::size_t>(choice, 2);
    return;
  }
  throw_malformed_response(plan, "had every delimiter that Spile knows inside some value");
}

/// 1.234 and 03/04/2026 are ambiguous. A condition on each reading shows which one SAP means. Returns false
/// if that is inconclusive, as when the rows have changed since.
bool detect_locale(ScanContext& context, const ColumnGroup& group, std::size_t column, const CallParams& pass,
                   const decode::Page& page) {
  using UserLocale = ScanContext::UserLocale;
  constexpr int max_attempts = 5;
  const Field& field = *group.fields[column];
  int tries = 0;
  for (std::size_t row = 0;
       row < page.size() && context.get_locale(field) == UserLocale::Unknown && tries < max_attempts; ++row) {
    const std::string_view cell = page.bytes(row, column);
    if (cell.find_first_of(".,") == std::string_view::npos) continue;
    const std::array readings{decode::to_stored_text(field, {.local = true}, cell),
                              decode::to_stored_text(field, {.local = true, .continental = true}, cell)};
    if (readings[0] == readings[1]) continue;
    ++tries;
    for (std::size_t i = 0; i < readings.size() && context.get_locale(field) == UserLocale::Unknown; ++i) {
      if (!readings[i] || !filter::to_stored_value(field, *readings[i]) ||
          !context.plan.key.dialect.can_send(filter::compare(field, filter::Op::Eq, *readings[i])))
        continue;
      PageResponse probe;
      fetch_cells(context, group,
                  {filter::all({pass.condition, filter::compare(field, filter::Op::Eq, *readings[i])}), 1},
                  probe);
      if (probe.page.size() == 1 && probe.page.bytes(0, column) == cell) {
        context.get_locale(field) = i == 0 ? UserLocale::English : UserLocale::Continental;
      }
    }
  }
  return tries == 0 || context.get_locale(field) != UserLocale::Unknown;
}

std::string complete_key(const KeyPart& part, std::size_t index, TruncatedNumber truncated,
                         const KeyRange& range) {
  const auto encoded = [&](Int128 candidate) { return part.encode(truncated.value(candidate)); };
  const auto first_where = [&](auto holds) {
    Int128 low = truncated.low;
    for (Int128 high = truncated.high + 1; low < high;) {
      const Int128 middle = low + (high - low) / 2;
      (holds(middle) ? high : low) = holds(middle) ? middle : middle + 1;
    }
    return low;
  };
  const auto breaks = [&](Int128 candidate, bool from_below) {
    const std::u16string value = encoded(candidate);
    return std::ranges::any_of(range.bounds(), [&](const Bound& b) {
      if (b.part != index || b.kind > Bound::Kind::From || (from_below ? b.is_upper() : b.is_lower()))
        return false;
      if (value == b.value) return b.kind == Bound::Kind::Above || b.kind == Bound::Kind::Below;
      return (value < b.value) == from_below;
    });
  };
  const Int128 low = first_where([&](Int128 candidate) { return !breaks(candidate, true); });
  const Int128 high = first_where([&](Int128 candidate) { return breaks(candidate, false); }) - 1;
  if (low >= high || truncated.value(low) == truncated.value(high))
    return truncated.value(std::min(low, truncated.high));
  const Int128 likely = truncated.is_common() ? truncated.get_likely_candidate().value_or(low) : low;
  const Int128 cut = likely > low && likely <= high ? likely : low + (high - low + 1) / 2;
  TruncatedKey truncated_key{index, {part.encode(truncated.floor(cut))}};
  if (cut == likely && cut < high) truncated_key.cuts.push_back(part.encode(truncated.floor(cut + 1)));
  throw truncated_key;  // NOLINT(bugprone-std-exception-baseclass): it never leaves the scan
}

void read_keys(const ScanContext& context, const ColumnGroup& group, const KeyRange& range,
               PageResponse& response) {
  const Plan& plan = context.plan;
  const decode::Page& page = response.page;
  response.keys.resize(page.size(), plan.key.width);
  for (std::size_t index = 0; index < plan.key.parts.size(); ++index) {
    const KeyPart& part = plan.key.parts[index];
    const Field& field = *part.field;
    const std::size_t column = group.key_columns[index];
    const decode::ValueFormat notation = context.notation(field, group.as_lines);
    const bool as_stored = !is_number(field) && !notation.local;
    for (std::size_t row = 0; row < page.size(); ++row) {
      char16_t* out = response.keys.at(row) + part.offset;
      if (as_stored && page.has_slots()) {
        std::copy_n(page.units(row, column).begin(), part.width, out);
        continue;
      }
      if (as_stored && part.encode(page.bytes(row, column), out)) continue;
      const auto truncated = plan.key_may_truncate[index]
                                 ? TruncatedNumber::of(field, plan.generation, page.units(row, column))
                                 : std::nullopt;
      if (truncated && (!is_fixed_point(field) || !plan.key.dialect.can_name(field))) {
        throw_malformed_response(plan, "damaged the key field " + field.name + " beyond recovery");
      }
      const auto text = truncated ? complete_key(part, index, *truncated, range)
                                  : decode::to_stored_text(field, notation, page.text(row, column));
      if (!text || !part.encode(*text, out)) {
        throw_malformed_response(
            plan, fmt::format("gave {:?} for the key field {}", page.text(row, column), field.name));
      }
    }
  }
}

}  // namespace

decode::ValueFormat ScanContext::notation(const Field& field, bool as_lines) const {
  decode::ValueFormat result = plan.notation(field, as_lines);
  result.continental = get_locale(field) == UserLocale::Continental;
  return result;
}

std::size_t PageResponse::bytes() const {
  std::size_t size = reply.lines.text.size();
  for (const auto& [name, rows] : reply.outputs) size += name == "FIELDS" ? 0 : rows.bytes().size();
  return size;
}

void fetch(ScanContext& context, const ColumnGroup& group, const CallParams& pass, const KeyRange& range,
           PageResponse& into) {
  constexpr int max_read_attempts = 8;
  for (int reading = 1;; ++reading) {
    fetch_cells(context, group, pass, into);
    std::size_t column = 0;
    while (column < group.fields.size() &&
           (!context.plan.notation(*group.fields[column], group.as_lines).local ||
            detect_locale(context, group, column, pass, into.page)))
      ++column;
    if (column == group.fields.size()) break;
    if (reading == max_read_attempts)
      throw_malformed_response(
          context.plan, "wrote " + group.fields[column]->name + " in a user format that Spile cannot detect");
  }
  read_keys(context, group, range, into);
}

}  // namespace spile::scan
