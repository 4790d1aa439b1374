#include "pipeline/compare/scope_check.hpp"

#include <fmt/ranges.h>

#include <ranges>
#include <set>

namespace spile::pipeline {

ScopeCheck::ScopeCheck(CopyContext& context, filter::Condition scope)
    : context_(context),
      scope_(std::move(scope)),
      fields_(list_copied_fields(context, {&scope_})),
      all_rows_(context, {}, fields_),
      rows_in_scope_(context, scope_) {}

void ScopeCheck::add_undecided(std::string_view key, const CopyRow& row) {
  undecided_.add(key);
  undecided_.add(std::string(key) + row.encode_cells(fields_));
}

void ScopeCheck::throw_undecidable(std::string_view key) const {
  throw UsageError(
      {.problem = fmt::format("{} does not hold {} exactly as SAP does, so it cannot be told whether its row "
                              "{} meets the condition and must be deleted",
                              context_.target().name(),
                              fmt::join(fields_ | std::views::transform(&Field::name), ", "),
                              context_.keys().describe(key)),
       .remedy = "copy those fields into text columns, or leave them out of the condition; one run that "
                 "replaces the rows also removes this one"});
}

void ScopeCheck::remove_foreign_keys(std::vector<std::string>& keys) {
  if (fields_.empty() || keys.empty()) return;
  std::set<std::string> suspects;
  std::set<std::string> unchanged;
  all_rows_.read_rows(keys, [&](const std::string& key, const CopyRow& row) {
    // If SAP disagrees, as under another collation, then no cell can be trusted.
    if (row.must_match(scope_)) suspects.insert(key);
    if (undecided_.contains(key + row.encode_cells(fields_))) unchanged.insert(key);
  });
  for (const std::string& key : keys) {
    if (undecided_.contains(key)) suspects.insert(key);
  }
  if (suspects.empty()) return;
  for (const std::string& key : rows_in_scope_.find_existing({suspects.begin(), suspects.end()}))
    suspects.erase(key);
  for (const std::string& key : suspects) {
    if (!unchanged.contains(key)) throw_undecidable(key);
  }
  std::erase_if(keys, [&](const std::string& key) { return suspects.contains(key); });
}

}  // namespace spile::pipeline
