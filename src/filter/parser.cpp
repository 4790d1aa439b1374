#include "filter/parser.hpp"

#include <fmt/format.h>

#include <optional>

#include "common/text.hpp"
#include "common/types.hpp"
#include "filter/evaluate.hpp"
#include "filter/lexer.hpp"
#include "filter/literal.hpp"
#include "spile/error.hpp"

namespace spile::filter {
namespace {

using enum Token::Kind;

constexpr std::pair<std::string_view, Op> operators[] = {
    {"=", Op::Eq},  {"==", Op::Eq}, {"EQ", Op::Eq}, {"<>", Op::Ne}, {"!=", Op::Ne},
    {"NE", Op::Ne}, {"<", Op::Lt},  {"LT", Op::Lt}, {"<=", Op::Le}, {"LE", Op::Le},
    {">", Op::Gt},  {"GT", Op::Gt}, {">=", Op::Ge}, {"GE", Op::Ge}};

/// The pattern's wildcards for any text and for one character, and its escape character.
struct Wildcards {
  char many = '%';
  char one = '_';
  std::optional<char> escape;
};

std::string to_canonical_pattern(std::string_view text, const Wildcards& wildcards) {
  std::string pattern;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool plain = text[i] == wildcards.escape && i + 1 < text.size();
    const char c = text[plain ? ++i : i];
    if (!plain && (c == wildcards.many || c == wildcards.one)) {
      pattern += c == wildcards.many ? '%' : '_';
      continue;
    }
    if (c == '%' || c == '_' || c == '\\') pattern += '\\';
    pattern += c;
  }
  return std::string(unpad<char>(pattern));
}

/// Most of SAP's databases store blank text as one space, which a pattern such as _% would match.
Condition make_pattern_test(const Field& field, std::string pattern) {
  Condition test = like(field, std::move(pattern));
  const auto matches_text = [&](const char* text) {
    return matches_row(test, [&](const Field&) { return text; });
  };
  if (field.kind != FieldKind::Char || matches_text("") || !matches_text(" ")) return test;
  return all({std::move(test), compare(field, Op::Ne, "")});
}

class Parser {
 public:
  Parser(std::string_view text, const Table& table, const ParserSources& sources)
      : lexer_(text), table_(&table), sources_(sources) {}

  Condition parse_condition() {
    lexer_.accept("WHERE");
    Condition condition = lexer_.peek().kind == End ? Condition{} : parse_disjunction();
    if (lexer_.peek().kind != End) {
      lexer_.fail(lexer_.peek(),
                  lexer_.is_next(")") ? "this bracket was never opened" : "expected AND or OR");
    }
    if (used_parameters_ < sources_.parameters.size()) {
      throw UsageError(
          {.problem = fmt::format("{} parameters are given, and the condition has {} question marks",
                                  sources_.parameters.size(), used_parameters_),
           .remedy = "write each ? without quotes around it"});
    }
    return condition;
  }

 private:
  Condition parse_disjunction() {
    std::vector<Condition> alternatives;
    do {
      std::vector<Condition> parts;
      do parts.push_back(parse_term());
      while (lexer_.accept("AND"));
      alternatives.push_back(all(std::move(parts)));
    } while (lexer_.accept("OR"));
    return any(std::move(alternatives));
  }

  Condition parse_term() {
    if (++depth_ > max_nesting) {
      lexer_.fail(lexer_.peek(), fmt::format("more than {} levels of nesting", max_nesting),
                  "leave out brackets that are not needed");
    }
    Condition result;
    if (lexer_.accept("NOT")) {
      is_inside_not_ = !is_inside_not_;
      result = negate(parse_term());
      is_inside_not_ = !is_inside_not_;
    } else if (lexer_.accept("(")) {
      result = parse_disjunction();
      lexer_.expect(")");
    } else {
      result = parse_predicate(field(lexer_.take()));
    }
    --depth_;
    return result;
  }

  const Field* find_field(const Token& token) const {
    return token.kind == Word || token.kind == Name ? table_->find(strip_table_name(token)) : nullptr;
  }

  std::string strip_table_name(const Token& token) const {
    const std::string name = upper(token.text);
    const std::size_t size = table_->name.size();
    const bool qualified =
        name.size() > size && name.starts_with(table_->name) && std::string_view("~.-").contains(name[size]);
    return qualified ? name.substr(size + 1) : name;
  }

  const Field& field(const Token& token) const {
    if (token.kind != Word && token.kind != Name) lexer_.fail(token, "expected the name of a field");
    try {
      return table_->field(strip_table_name(token));
    } catch (const UsageError& error) {
      lexer_.fail(token, error.problem(), error.remedy());
    }
  }

  Condition parse_predicate(const Field& left) {
    for (const auto& [token_text, op] : operators) {
      if (lexer_.accept(token_text)) return parse_comparison(left, op);
    }
    const bool is = lexer_.accept("IS");
    bool negated = lexer_.accept("NOT");
    Condition result;
    if (is && lexer_.accept("INITIAL")) {
      result = is_initial(left);
    } else if (is) {
      if (!lexer_.accept("NULL")) lexer_.fail(lexer_.peek(), "expected NULL or INITIAL");
      result = is_delivered_null(left);
    } else if (lexer_.accept("BETWEEN")) {
      Condition low = compare_with_literal(left, Op::Ge);
      lexer_.expect("AND");
      result = all({std::move(low), compare_with_literal(left, Op::Le)});
    } else if (lexer_.accept("IN")) {
      result = in({&left}, parse_list(left));
      if (std::exchange(is_subquery_ignored_, false)) return is_inside_not_ ? any({}) : all({});
    } else if (lexer_.is_next("LIKE") || lexer_.is_next("CP") || lexer_.is_next("NP")) {
      negated = negated != lexer_.is_next("NP");
      result = parse_pattern(left);
    } else {
      lexer_.fail(lexer_.peek(), "expected a comparison",
                  "use =, <>, <, <=, >, >=, BETWEEN, IN, LIKE, IS NULL or IS INITIAL");
    }
    return negated ? negate(std::move(result)) : std::move(result);
  }

  Condition parse_comparison(const Field& left, Op op) {
    const Field* right = find_field(lexer_.peek());
    if (right == nullptr) return compare_with_literal(left, op);
    const Token token = lexer_.take();
    if (is_number(left) != is_number(*right)) {
      lexer_.fail(token, fmt::format("{} ({}) cannot be compared with {} ({})", left.name, format_type(left),
                                     right->name, format_type(*right)));
    }
    return compare_fields(left, op, *right);
  }

  Condition parse_pattern(const Field& left) {
    const Token keyword = lexer_.take();
    if (is_number(left) || left.kind == FieldKind::Raw || left.kind == FieldKind::RawString) {
      lexer_.fail(keyword, fmt::format("{} is {}, and patterns need text", left.name, format_type(left)),
                  "use BETWEEN");
    }
    const std::string text = parse_literal().text;
    Wildcards wildcards = upper(keyword.text) == "LIKE" ? Wildcards{} : Wildcards{'*', '+', '#'};
    if (lexer_.accept("ESCAPE")) {
      const Token escape = parse_literal();
      if (escape.text.size() != 1) lexer_.fail(escape, "ESCAPE takes one ASCII character");
      wildcards.escape = escape.text.front();
    }
    std::string canonical = to_canonical_pattern(text, wildcards);
    get_converter(left).check_wildcards(canonical, wildcards.many == '%' ? '*' : '%');
    return make_pattern_test(left, std::move(canonical));
  }

  Token parse_literal() {
    Token token = lexer_.take();
    const std::string word = token.kind == Word ? upper(token.text) : "";
    const bool typed = word == "DATE" || word == "TIME" || word == "TIMESTAMP" || word == "X";
    if (typed && lexer_.peek().kind == Text) return lexer_.take();
    if (token.kind == Symbol && token.text == "?") {
      if (used_parameters_ == sources_.parameters.size())
        lexer_.fail(token, "no parameter is left for this ?");
      token.text = sources_.parameters[used_parameters_++];
      return token;
    }
    const auto number_start = word.find_first_not_of("+-.");
    if (token.kind == Text || (number_start <= 2 && is_digit(word[number_start]))) return token;
    if (word == "NULL") lexer_.fail(token, "nothing equals NULL", "use IS NULL");
    lexer_.fail(token, "expected a value", "put text in single quotes");
  }

  LiteralConverter& get_converter(const Field& field) {
    return converters_.try_emplace(&field, *table_, field, sources_.literals).first->second;
  }

  template <class Value>
  Value check_fit(const Token& token, std::expected<Value, std::string> converted) const {
    if (!converted) lexer_.fail(token, "this value does not fit its field", converted.error());
    return std::move(*converted);
  }

  Condition compare_with_literal(const Field& field, Op op) {
    const Token token = parse_literal();
    return check_fit(token, get_converter(field).convert_comparison(op, token.text));
  }

  std::vector<std::string> parse_literal_list(const Field& field) {
    std::vector<std::string> texts;
    std::vector<std::size_t> positions;
    do {
      Token token = parse_literal();
      texts.push_back(std::move(token.text));
      positions.push_back(token.position);
    } while (lexer_.accept(","));
    LiteralConverter& converter = get_converter(field);
    converter.prefetch(texts);
    std::vector<std::string> values;
    for (std::size_t i = 0; i < texts.size(); ++i)
      values.append_range(check_fit({.position = positions[i]}, converter.get_stored_values(texts[i])));
    return values;
  }

  std::vector<std::string> parse_list(const Field& left) {
    const bool bracket = lexer_.accept("(");
    std::vector<std::string> values;
    if (lexer_.is_next("@")) {
      const Token at = lexer_.take();
      if (!sources_.file) lexer_.fail(at, "a list cannot come from a file here");
      values = sources_.file(lexer_.take().text, left, get_converter(left));
    } else if (!bracket) {
      lexer_.expect("(");
    } else if (lexer_.is_next("SELECT")) {
      values = parse_subquery(left);
    } else if (!lexer_.is_next(")")) {
      values = parse_literal_list(left);
    }
    if (bracket) lexer_.expect(")");
    return values;
  }

  std::vector<std::string> parse_subquery(const Field& left) {
    const Token select = lexer_.take();
    if (!sources_.select) lexer_.fail(select, "a subquery cannot stand here");
    lexer_.accept("DISTINCT");
    const Token column = lexer_.take();
    lexer_.expect("FROM");
    if (lexer_.peek().kind != Word && lexer_.peek().kind != Name)
      lexer_.fail(lexer_.peek(), "expected a table");
    const Table* outer = std::exchange(table_, &sources_.table(lexer_.take().text));
    const Field& selected = field(column);
    Condition condition = lexer_.accept("WHERE") ? parse_disjunction() : Condition{};
    const Table& inner = *std::exchange(table_, outer);
    if (!lexer_.is_next(")")) lexer_.expect(")");

    is_subquery_ignored_ = sources_.ignores_subqueries;

    // These are stored values, so they are not padded. One that does not fit the field matches no row.
    Field exact = left;
    exact.conversion_exit.clear();
    std::vector<std::string> values;
    for (auto& found : sources_.select(inner, selected, std::move(condition))) {
      auto stored = to_stored_value(exact, found);
      if (const auto amount = !stored && left.type == "CURR" ? parse_decimal(found) : std::nullopt)
        stored = format_amount(left, *amount);
      const bool is_same_type =
          left.kind == selected.kind && left.length == selected.length && !is_number(left);
      if (is_same_type || stored) values.push_back(std::move(is_same_type ? found : *stored));
    }
    return values;
  }

  Lexer lexer_;
  const Table* table_;
  const ParserSources& sources_;
  std::map<const Field*, LiteralConverter> converters_;
  std::size_t used_parameters_ = 0;
  int depth_ = 0;
  bool is_inside_not_ = false;        ///< of an odd number of NOT operators
  bool is_subquery_ignored_ = false;  ///< in the list that was just parsed
};

}  // namespace

Condition parse(std::string_view text, const Table& table, const ParserSources& sources) {
  if (text.size() > max_condition_bytes) {
    throw UsageError(
        {.problem = fmt::format("the condition is longer than {} MiB", max_condition_bytes >> 20),
         .remedy = "put long lists in a file, and write FIELD IN @file"});
  }
  return Parser(text, table, sources).parse_condition();
}

}  // namespace spile::filter
