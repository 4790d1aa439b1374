#include "pipeline/masked_conditions.hpp"

#include "config/column_settings.hpp"
#include "filter/lexer.hpp"
#include "scan/result/field_masks.hpp"
#include "spile/text.hpp"

namespace spile::pipeline {

bool MaskedFieldFinder::is_masked(const Table& table, const std::string& name) {
  // The name may be qualified, as in VBAK~KUNNR.
  const Field* field = table.find(name.substr(name.find_last_of("~.-") + 1));
  if (field == nullptr) field = table.find(name);
  if (field == nullptr) return false;
  const MaskRule* rule = scan::find_mask_rule(table, *field, masks_);
  if (rule == nullptr && &table != &table_) {
    const auto [entry, is_new] = connection_masks_.try_emplace(table.name);
    if (is_new) entry->second = config::parse_masks(catalog_.resolve_options(table.name, {}));
    rule = scan::find_mask_rule(table, *field, entry->second);
  }
  return rule != nullptr && rule->method != MaskMethod::None;
}

std::string MaskedFieldFinder::find_masked_name(std::string_view condition) {
  using Kind = filter::Token::Kind;
  std::vector<const Table*> tables{&table_};
  std::vector<std::string> names;
  for (filter::Lexer lexer(condition); lexer.peek().kind != Kind::End;) {
    const bool follows_from = lexer.accept("FROM");
    const filter::Token token = lexer.take();
    if (token.kind != Kind::Word && token.kind != Kind::Name) continue;
    const Table* table = follows_from ? catalog_.find_table(token.text) : nullptr;
    table != nullptr ? tables.push_back(table) : names.push_back(upper(token.text));
  }
  for (const std::string& name : names) {
    if (std::ranges::any_of(tables, [&](const Table* table) { return is_masked(*table, name); })) return name;
  }
  return "";
}

}  // namespace spile::pipeline
