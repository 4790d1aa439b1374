#include "sandbox/reader/condition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/text.hpp"
#include "sandbox/data/record.hpp"
#include "sandbox/data/values.hpp"
#include "sandbox/failure.hpp"
#include "sandbox/reader/strict_mode.hpp"
#include "sandbox/reader/tokens.hpp"

namespace spile::sandbox {
namespace {

using enum Token::Kind;

constexpr int max_depth = 200;
constexpr std::ptrdiff_t min_merged_tests = 8;

/// Joins in pairs, since SQLite limits the depth of an expression.
std::string join_balanced(std::span<const std::string> terms, std::string_view word) {
  if (terms.size() == 1) return terms.front();
  const std::size_t half = terms.size() / 2;
  return fmt::format("({} {} {})", join_balanced(terms.first(half), word), word,
                     join_balanced(terms.subspan(half), word));
}

bool is_pooled(const Table& table) { return table.kind == "POOL" || table.kind == "CLUSTER"; }

class Parser {
 public:
  Parser(std::vector<Token> tokens, const StoredTable& table, Store& store, Dialect dialect)
      : tokens_(std::move(tokens)), table_(&table), store_(store), dialect_(dialect) {}

  std::string parse() {
    if (peek().kind == End) return "1";
    std::string sql = parse_chain("OR");
    if (peek().kind != End)
      throw_syntax_error(peek().text == ")" ? "SAPSQL_WHERE_PARENTHESES" : "SAPSQL_WHERE_MISSING_OPERATOR");
    return sql;
  }

 private:
  const Token& peek() const { return tokens_[at_]; }

  [[noreturn]] void throw_syntax_error(const std::string& name) const {
    throw make_dump(name, peek().kind == End ? "The condition ends too early"
                                             : fmt::format("\"{}\" is not valid here", peek().text));
  }

  const Token& take() {
    if (peek().kind == End || (!peek().spaced && !in_list_)) throw_syntax_error("SAPSQL_PARSE_ERROR");
    return tokens_[at_++];
  }

  bool accept(std::string_view text) {
    if (peek().kind == Literal || peek().text != text) return false;
    take();
    return true;
  }

  void expect(std::string_view text, const std::string& error = "SAPSQL_PARSE_ERROR") {
    if (!accept(text)) throw_syntax_error(error);
  }

  std::string parse_chain(std::string_view word) {
    std::vector<std::string> terms;
    do {
      terms.push_back(word == "OR" ? parse_chain("AND") : parse_factor());
    } while (accept(word));
    if (word == "AND") merge_initial_tests(terms);
    return join_balanced(terms, word);
  }

  /// A row is one blob, which SQLite copies and searches for each field that a condition names. One function
  /// call tests many fields in one pass over it.
  void merge_initial_tests(std::vector<std::string>& terms) const {
    const auto is_test = [&](const std::string& term) { return initial_tests_.contains(term); };
    if (std::ranges::count_if(terms, is_test) < min_merged_tests) return;
    std::map<int, std::string> tests;
    std::erase_if(terms, [&](const std::string& term) {
      return is_test(term) && tests.insert(initial_tests_.at(term)).second;
    });
    std::string record;
    for (int index = 0; index <= tests.rbegin()->first; ++index)
      tests.contains(index) ? append_cell(record, tests.at(index)) : append_null(record);
    terms.push_back(fmt::format("has_cells(r,{})", to_blob_literal(record)));
  }

  /// Records the SQL of `field = initial value`, alone and with `OR field IS NULL`.
  void record_initial_test(const Field& field, const std::string& comparison) {
    const std::string column = make_column_sql(field);
    const std::string initial = get_initial_value(field);
    if (field.key || !(is_text(field.kind) || field.kind == FieldKind::Packed) ||
        comparison != fmt::format("{} = {}", column, to_blob_literal(store_.make_sort_key(field, initial))))
      return;
    const int index = table_->get_cell_index(field);
    initial_tests_[fmt::format("({})", comparison)] = {index, Database::rejects_null + initial};
    initial_tests_[fmt::format("(({}) OR ({} IS NULL))", comparison, column)] = {
        index, Database::accepts_null + initial};
  }

  std::string parse_factor() {
    if (++depth_ > max_depth) throw make_dump("DBIF_RSQL_INVALID_RSQL", "The condition is nested too deeply");
    std::string sql;
    if (accept("NOT")) {
      sql = "(NOT " + parse_factor() + ")";
    } else if (accept("(")) {
      sql = parse_chain("OR");
      expect(")", "SAPSQL_WHERE_PARENTHESES");
    } else {
      sql = "(" + parse_predicate() + ")";
    }
    --depth_;
    return sql;
  }

  const Field& get_field(std::string_view name) const {
    if (name.starts_with(table_->name + '~')) name.remove_prefix(table_->name.size() + 1);
    const Field* field = table_->find(name);
    if (field == nullptr)
      throw make_dump("SAPSQL_INVALID_FIELDNAME", fmt::format("Unknown column name \"{}\"", name));
    if (table_->client_dependent && table_->index_of(*field) == 0 && !dialect_.allows_client) {
      throw make_dump("SAPSQL_PARSE_ERROR",
                      fmt::format("The client field \"{}\" cannot be in the condition", name));
    }
    if (std::ranges::contains(std::array{"STRING", "RAWSTRING", "GEOM_EWKB", "LCHR", "LRAW"}, field->type)) {
      throw make_dump("SAPSQL_PARSE_ERROR",
                      fmt::format("The long field \"{}\" cannot be in a condition", name));
    }
    return *field;
  }

  /// A unary plus keeps SQLite from using an index.
  std::string make_column_sql(const Field& field) const {
    const int physical = table_->storage.physical_key;
    const bool is_outside_physical_key = physical > 0 && table_->index_of(field) >= physical &&
                                         store_.settings().guesses.cluster_reads_whole_key;
    return (is_outside_physical_key ? "+" : "") + table_->column(field);
  }

  std::string parse_predicate() {
    if (peek().kind != Word) throw_syntax_error("SAPSQL_PARSE_ERROR");
    const Field& field = get_field(take().text);
    if (accept("IS")) {
      const bool negated = accept("NOT");
      expect("NULL");
      return make_column_sql(field) + (negated ? " IS NOT NULL" : " IS NULL");
    }
    const std::string_view negation = accept("NOT") ? "NOT " : "";
    if (accept("BETWEEN")) {
      const std::string low = parse_value(field);
      expect("AND");
      return fmt::format("{} {}BETWEEN {} AND {}", make_column_sql(field), negation, low, parse_value(field));
    }
    if (accept("IN")) return fmt::format("{} {}IN ({})", make_column_sql(field), negation, parse_list(field));
    if (accept("LIKE")) return fmt::format("{}({})", negation, parse_like(field));
    static constexpr std::string_view operators[][2] = {{"=", "EQ"},  {"<>", "NE"}, {"<", "LT"},
                                                        {"<=", "LE"}, {">", "GT"},  {">=", "GE"}};
    for (const auto& [symbol, word] : operators) {
      if (negation.empty() && (accept(symbol) || accept(word))) return parse_comparison(field, symbol);
    }
    throw_syntax_error(peek().kind == Word || peek().kind == Symbol ? "SAPSQL_WHERE_UNKNOWN_OPERATOR"
                                                                    : "SAPSQL_WHERE_MISSING_OPERATOR");
  }

  std::string parse_comparison(const Field& field, std::string_view symbol) {
    if (peek().kind != Word || parse_integer(peek().text)) {
      std::string sql = fmt::format("{} {} {}", make_column_sql(field), symbol, parse_value(field));
      record_initial_test(field, sql);
      return sql;
    }
    const Field& other = get_field(peek().text);
    if (is_pooled(*table_) || (other.kind != field.kind && !(is_text(other.kind) && is_text(field.kind)))) {
      throw_syntax_error("SAPSQL_WHERE_ILLEGAL_VALUE");
    }
    take();
    return fmt::format("{} {} {}", table_->column(field, other.length), symbol,
                       table_->column(other, field.length));
  }

  const std::string& parse_literal() {
    if (peek().kind != Literal && (peek().kind != Word || !parse_integer(peek().text))) {
      throw_syntax_error(peek().kind == Word ? "SAPSQL_WHERE_ILLEGAL_VALUE" : "SAPSQL_WHERE_MISSING_VALUE");
    }
    if (++values_ > dialect_.max_values && dialect_.max_values > 0) {
      throw make_dump("DBIF_RSQL_INVALID_RSQL", "The statement is too large for the database");
    }
    return take().text;
  }

  /// Unlike a write, a condition takes stored forms only.
  std::string parse_value(const Field& field) {
    const std::string& text = parse_literal();
    std::string stored;
    ValueError value_error = try_canonicalize(field, text, stored);
    if (is_text(field.kind) && std::ssize(decode_wtf8(unpad<char>(text))) > field.length)
      value_error = ValueError::Size;
    if (value_error == ValueError::None && field.kind == FieldKind::Raw && stored != text)
      value_error = ValueError::Form;
    if (value_error == ValueError::None && dialect_.strict && !is_lossless_literal(field, text))
      value_error = ValueError::Size;
    if (value_error == ValueError::None) return to_blob_literal(store_.make_sort_key(field, stored));
    throw make_dump(value_error == ValueError::Size ? "SAPSQL_DATA_LOSS" : "SAPSQL_WHERE_ILLEGAL_VALUE",
                    fmt::format("'{}' is not a valid value for {}", text, field.name));
  }

  std::string parse_list(const Field& field) {
    expect("(", "SAPSQL_IN_ILLEGAL_LIST");
    if (accept_subquery()) return parse_subquery(field);
    const bool spaced = peek().spaced;
    in_list_ = true;
    std::string values = parse_value(field);
    while (accept(",")) values += ',' + parse_value(field);
    if (spaced && !peek().spaced) throw_syntax_error("SAPSQL_IN_ILLEGAL_LIST");
    expect(")", "SAPSQL_IN_ILLEGAL_LIST");
    in_list_ = false;
    return values;
  }

  bool accept_subquery() { return peek().spaced && !is_pooled(*table_) && accept("SELECT"); }

  /// Reads the subquery's values at once, so that they can be padded like the outer field.
  std::string parse_subquery(const Field& outer) {
    accept("DISTINCT");
    const std::string name = take().text;
    expect("FROM");
    const auto inner = store_.find(peek().text);
    if (!inner || inner->kind == "INTTAB" || is_pooled(*inner)) throw_syntax_error("SAPSQL_PARSE_ERROR");
    take();
    const StoredTable* outer_table = std::exchange(table_, inner.get());
    const int index = inner->index_of(get_field(name));
    const Query query{.table = table_, .where = accept("WHERE") ? parse_chain("OR") : "1"};
    expect(")", "SAPSQL_WHERE_PARENTHESES");
    table_ = outer_table;
    std::vector<std::string> values;
    QueryStats stats;
    store_.select(query, stats, [&](std::string_view record) {
      const auto cell = RecordCursor(std::to_address(record.begin())).skip_and_read(index);
      values.push_back(cell.data() == nullptr ? "NULL" : to_blob_literal(store_.make_sort_key(outer, cell)));
    });
    return join(values, ",");
  }

  std::string parse_like(const Field& field) {
    if ((!is_text(field.kind) && field.kind != FieldKind::String) || peek().kind != Literal) {
      throw_syntax_error("SAPSQL_WHERE_ILLEGAL_VALUE");
    }
    const std::u16string text = decode_wtf8(unpad<char>(parse_literal()));
    if (std::ssize(text) > 2 * field.length)
      throw make_dump("SAPSQL_LIKE_PATTERN_TOO_LONG", "The pattern is too long");
    std::u16string escape;
    if (accept("ESCAPE")) {
      if (peek().kind == Literal) escape = decode_wtf8(peek().text);
      if (escape.size() != 1 || table_->kind == "POOL") throw_syntax_error("SAPSQL_PARSE_ERROR");
      take();
    }
    std::u32string pattern = text.empty() ? U" " : U"";
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (!escape.contains(text[i])) {
        pattern += text[i] == u'%'   ? Database::wildcard_any
                   : text[i] == u'_' ? Database::wildcard_one
                                     : text[i];
      } else if (++i; i < text.size() && (text[i] == u'%' || text[i] == u'_' || escape.contains(text[i]))) {
        pattern += text[i];
      } else {
        throw make_dump("SAPSQL_WHERE_ILLEGAL_VALUE", "The escape character stands before no wildcard");
      }
    }
    const std::string_view bytes(reinterpret_cast<const char*>(pattern.data()),
                                 pattern.size() * sizeof(char32_t));
    return make_prefix_range(field, pattern) +
           fmt::format("matches(r,{},{})", table_->get_cell_index(field), to_blob_literal(bytes));
  }

  /// Lets an index serve the fixed start of a pattern, as databases do.
  std::string make_prefix_range(const Field& field, std::u32string_view pattern) const {
    const std::u16string prefix(pattern.begin(),
                                std::ranges::find_if(pattern, [](char32_t c) { return c >= 0xD800; }));
    const std::string text(unpad<char>(encode_wtf8(prefix)));
    if (text.empty()) return "";
    const std::string low = store_.make_sort_key({.kind = FieldKind::Char}, text);
    return fmt::format("{0} >= {1} AND {0} < {2} AND ", make_column_sql(field), to_blob_literal(low),
                       to_blob_literal(low + '\xFF'));
  }

  std::vector<Token> tokens_;
  const StoredTable* table_;
  Store& store_;
  Dialect dialect_;
  std::map<std::string, std::pair<int, std::string>> initial_tests_;  // SQL to cell index and test
  std::size_t at_ = 0;
  int depth_ = 0;
  int values_ = 0;
  bool in_list_ = false;  // where no spaces are needed
};

}  // namespace

std::string translate_condition(std::span<const std::u16string> lines, const StoredTable& table, Store& store,
                                Dialect dialect) {
  return Parser(tokenize(lines, store.settings().guesses), table, store, dialect).parse();
}

std::string translate_text(std::string_view condition, const StoredTable& table, Store& store) {
  std::u16string line = decode_wtf8(condition);
  bool quoted = false;
  for (char16_t& unit : line) {
    if (unit == u'\'') quoted = !quoted;
    if (!quoted && unit < u' ') unit = u' ';
  }
  try {
    return translate_condition({&line, 1}, table, store, {.allows_client = true});
  } catch (const ServerError& error) {
    throw UsageError(
        {.problem = fmt::format("the condition {:?} is wrong: {}", condition, error.details().text),
         .remedy = "write Open SQL, with spaces around operators and parentheses"});
  }
}

}  // namespace spile::sandbox
