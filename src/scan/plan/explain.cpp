#include "scan/plan/explain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "filter/render.hpp"
#include "scan/ranges/truncated_raw_key.hpp"

namespace spile::scan {
namespace {

constexpr std::size_t max_listed_names = 8;

std::string format_name_list(std::vector<std::string> names) {
  if (names.size() <= max_listed_names) return join(names, ", ");
  return fmt::format("{} and {} more", join(std::span(names).first(max_listed_names), ", "),
                     names.size() - max_listed_names);
}

std::string format_split_key(const KeyLayout& key) {
  std::vector<std::string> names;
  names.reserve(key.split_parts);
  for (std::size_t i = 0; i < key.split_parts; ++i) names.push_back(key.parts[i].field->name);
  for (const KeyPart& part : key.parts) {
    if (is_truncated_raw(part)) names.push_back(part.field->name);
  }
  return names.empty() ? "none, so a single call reads all rows" : join(names, ", ");
}

}  // namespace

bool is_served_by_index(const filter::Condition& condition,
                        const std::vector<std::vector<std::string>>& indexes) {
  using Kind = filter::Condition::Kind;
  const auto served = [&](const filter::Condition& part) { return is_served_by_index(part, indexes); };
  if (condition.kind == Kind::All) return std::ranges::any_of(condition.parts, served);
  if (condition.kind == Kind::Any) return std::ranges::all_of(condition.parts, served);
  if (condition.negated || condition.kind == Kind::Null || condition.kind == Kind::Fields) return false;
  if (condition.kind == Kind::Like && condition.values[0].find_first_of("%_") == 0) return false;
  return std::ranges::any_of(indexes, [&](const auto& fields) {
    return !fields.empty() && std::ranges::contains(condition.fields, fields.front(), &Field::name);
  });
}

std::string explain(Catalog& catalog, const Plan& plan, const ScanSettings& settings, std::size_t page_rows) {
  std::string text;
  const auto line = [&](std::string_view label, const std::string& value) {
    text += fmt::format("{:<14}{}\n", label, value);
  };
  const Table& table = *plan.table;
  line("Table", fmt::format("{} ({}), {} of {} fields, {} characters", table.name, table.kind,
                            plan.fields.size(), table.fields.size(), plan.row_width));
  line("Reader", fmt::format("{} ({})", plan.reader_name(), get_generation_name(plan.generation)));
  const bool rechecks = plan.layout.groups.size() > 1 && !settings.load.is_frozen;
  line("Method", plan.summary() + (rechecks ? ", joined by key and read again to check" : ""));
  line("Split on", format_split_key(plan.key));
  line("Pages", fmt::format("up to {} rows, over up to {} connections", page_rows, catalog.pool().limit()));

  const auto shown = std::span(plan.selections).first(std::min(plan.selections.size(), max_listed_names));
  const bool filtered = std::ranges::any_of(
      shown, [](const auto& s) { return !s.sent.is_always_true() || !s.list.is_always_true(); });
  const auto indexes =
      filtered ? catalog.indexes(*plan.key.dialect.table) : std::vector<std::vector<std::string>>();
  for (const auto& selection : shown) {
    const filter::Condition sent = filter::all({selection.sent, selection.list});
    if (!sent.is_always_true()) line("In SAP", filter::render_text(sent));
    if (!selection.list.is_always_true()) {
      line("", fmt::format("the list is split over {} calls or more",
                           (selection.list.tuple_count() + selection.slice_size - 1) / selection.slice_size));
    }
    if (!sent.is_always_true() && !is_served_by_index(sent, indexes)) {
      line("", "no index serves this, so SAP looks through the whole table");
    }
    if (!selection.local.is_always_true()) line("Checked here", filter::render_text(selection.local));
  }
  if (shown.size() < plan.selections.size())
    line("", fmt::format("and {} more conditions", plan.selections.size() - shown.size()));

  std::vector<std::string> may_truncate;
  for (const auto& [name, source] : plan.layout.sources) {
    if (source.may_truncate) may_truncate.push_back(name);
  }
  if (!may_truncate.empty())
    line("At risk",
         format_name_list(may_truncate) + ": values too long for their slots are recovered by further calls");
  for (const auto& note : plan.notes) line("Note", note);
  return text;
}

}  // namespace spile::scan
