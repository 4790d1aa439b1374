// Any text is refused with a UsageError, or becomes a condition that SAP would read as we do.
#include <algorithm>
#include <cstdlib>

#include "common/text.hpp"
#include "filter/evaluate.hpp"
#include "filter/literal.hpp"
#include "filter/parser.hpp"
#include "filter/pushdown.hpp"
#include "filter/render.hpp"
#include "spile/error.hpp"

namespace {

using namespace spile;
using namespace spile::filter;

const Table& table() {
  static const Table made{
      .name = "T",
      .fields = {make_field("C", "CHAR", 90), make_field("N", "NUMC", 4), make_field("D", "DATS"),
                 make_field("T", "TIMS"), make_field("P", "DEC", 7, 2), make_field("I", "INT2"),
                 make_field("F", "FLTP"), make_field("X", "RAW", 2), make_field("U", "UTCLONG"),
                 make_field("S", "STRING"), make_field("E", "DECFLOAT16"), make_field("LEFT", "CHAR", 3)}};
  return made;
}

void require(bool holds) {
  if (!holds) std::abort();
}

/// A row made of the condition's own values, so that it often matches.
std::string value_in(const Condition& condition, const Field& field) {
  if (condition.kind != Condition::Kind::Like && !condition.values.empty() && condition.fields[0] == &field) {
    return condition.values.back();
  }
  for (const auto& part : condition.parts) {
    if (auto value = value_in(part, field); !value.empty()) return value;
  }
  return "";
}

void check(const Condition& condition, Dialect::WhereValidator where_validator) {
  const Dialect dialect{.table = &table(), .where_validator = where_validator, .max_values = 12};
  const PushdownPlan pushdown = plan_pushdown(condition, dialect, [](const Field&) { return false; });
  if (pushdown.sent.is_always_false()) return;
  require(dialect.can_send(pushdown.sent));
  std::u16string text;
  for (const auto& line : render_lines(pushdown.sent, dialect.line_width)) {
    require(line.size() <= dialect.line_width && !line.starts_with(u'*'));
    text += std::ranges::count(text, u'\'') % 2 == 0 ? u" " + line : line;
  }
  const RowValues row = [&](const Field& field) { return value_in(condition, field); };
  const bool expected = matches_row(condition, row);
  require((matches_row(pushdown.sent, row) && matches_row(pushdown.local, row)) == expected);
  // The parser takes IS NULL and the initial date for blank dates too, which SAP does not.
  const bool has_blank_forms = text.contains(u"NULL") || text.contains(u"'00000000'") || text.contains(u"''");
  if (std::ranges::count(text, u'(') < max_nesting / 2 && !has_blank_forms)
    require(matches_row(parse(to_utf8(text), table()), row) == matches_row(pushdown.sent, row));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Condition condition;
  try {
    condition = parse({reinterpret_cast<const char*>(data), size}, table());
  } catch (const UsageError&) {
    return 0;
  }
  render_text(condition);
  for (const auto where_validator :
       {Dialect::WhereValidator::None, Dialect::WhereValidator::Class1, Dialect::WhereValidator::Class2}) {
    try {
      check(condition, where_validator);
    } catch (const UsageError& error) {
      require(error.problem().starts_with("only SAP can test"));
    }
  }
  return 0;
}
