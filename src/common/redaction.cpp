#include "spile/redaction.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "common/text.hpp"
#include "platform/process.hpp"

namespace spile {
namespace {

constexpr std::size_t min_secret_length = 8;
constexpr std::string_view whitespace = " \t\r\n";
constexpr std::size_t npos = std::string_view::npos;

struct Range {
  std::size_t begin;
  std::size_t end;
};

struct Registry {
  std::mutex mutex;
  std::set<std::string> values;
};

Registry& get_registry() {
  static auto* const registry = new Registry;  // never destroyed, since threads may report errors during exit
  return *registry;
}

bool is_name_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// `name` is in lower case.
bool is_secret_name(std::string_view name) {
  constexpr std::string_view suffixes[] = {"password",   "passwd",      "pwd",        "_pass",
                                           "passphrase", "secret",      "token",      "signature",
                                           "access_key", "storage_key", "accountkey", "api_key",
                                           "apikey",     "private_key", "mysapsso2",  "x509cert"};
  return name == "sig" || name == "pass" ||
         std::ranges::any_of(suffixes, [&](std::string_view suffix) { return name.ends_with(suffix); });
}

std::size_t find_or_end(std::string_view text, std::string_view characters, std::size_t begin) {
  return std::min(text.find_first_of(characters, begin), text.size());
}

/// The content of the value that opens at `begin` with a quote or brace. Doubling or a backslash escapes the
/// closing character.
Range find_quoted_value(std::string_view text, std::size_t begin) {
  const char closing = text[begin] == '{' ? '}' : text[begin];
  std::size_t end = begin + 1;
  while (end < text.size()) {
    const bool is_doubled = text[end] == closing && text.substr(end + 1).starts_with(closing);
    if (text[end] == closing && !is_doubled) break;
    end += is_doubled || text[end] == '\\' ? 2 : 1;
  }
  return {begin + 1, std::min(end, text.size())};
}

/// The character before the name shows the syntax: a URL query, an ODBC string or libpq's keywords.
Range find_setting_value(std::string_view text, std::size_t name_begin, std::size_t value_begin) {
  if (std::string_view("'\"{").contains(text[value_begin])) return find_quoted_value(text, value_begin);
  const std::string_view before = trim(text.substr(0, name_begin));
  const bool is_in_query = before.ends_with('?') || before.ends_with('&');
  const bool is_in_odbc = before.ends_with(';') || before.ends_with("odbc:");
  return {value_begin, find_or_end(text,
                                   is_in_odbc    ? ";\n"
                                   : is_in_query ? "& \t\r\n"
                                                 : whitespace,
                                   value_begin)};
}

void find_settings(std::string_view text, std::vector<Range>& ranges) {
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = std::max(end, begin + 1)) {
    for (end = begin; end < text.size() && is_name_character(text[end]);) ++end;
    const std::string_view name = text.substr(begin, end - begin);
    const std::size_t next = name.empty() ? npos : text.find_first_not_of(' ', end);
    if (next == npos) continue;
    if (name == "bearer" && next > end) ranges.push_back({next, find_or_end(text, whitespace, next)});
    if (!is_secret_name(name)) continue;
    if (text[next] == '\'' && next > end) {
      ranges.push_back(find_quoted_value(text, next));
    } else if (const std::size_t value = text.find_first_not_of(' ', next + 1);
               text[next] == '=' && value != npos) {
      ranges.push_back(find_setting_value(text, begin, value));
    } else {
      continue;
    }
    end = ranges.back().end;
  }
}

/// The password in the word from `begin` to `end`, which may itself hold an unescaped @, / or ?.
void find_user_password(std::string_view text, std::size_t begin, std::size_t end,
                        std::vector<Range>& ranges) {
  const std::string_view word = text.substr(begin, end - begin);
  if (word.contains("sqlite:") || word.contains("duckdb:")) return;
  const std::size_t scheme_end = word.find("://");
  const std::size_t colon = word.find(':', scheme_end == npos ? 0 : scheme_end + 3);
  if (colon == npos) return;
  if (const std::size_t at_sign = word.rfind('@'); at_sign != npos) {
    if (at_sign > colon) ranges.push_back({begin + colon + 1, begin + at_sign});
    return;
  }
  // In a URL, what follows the colon is a port, or a password that contains a space.
  const std::string_view rest = word.substr(colon + 1);
  if (scheme_end == npos || all_digits(rest.substr(0, rest.find_first_of("/?:,)'\"")))) return;
  constexpr std::size_t max_password_length = 128;
  const std::string_view tail = text.substr(end, max_password_length);
  const std::size_t at_sign = tail.substr(0, tail.find('\n')).rfind('@');
  if (at_sign != npos) ranges.push_back({begin + colon + 1, end + at_sign});
}

void find_addresses(std::string_view text, std::vector<Range>& ranges) {
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = find_or_end(text, whitespace, begin);
    find_user_password(text, begin, end, ranges);
    const std::string_view word = text.substr(begin, end - begin);
    // A route starts a word or a value. A bracket marks the description of its syntax.
    const std::size_t route = word.find("/h/");
    if (route == npos || word.contains('[') || (route > 0 && is_name_character(word[route - 1]))) continue;
    for (std::size_t index = route; index < word.size(); index = word.find('/', index + 1)) {
      if (word.substr(index).starts_with("/w/") || word.substr(index).starts_with("/p/"))
        ranges.push_back({begin + index + 3, begin + find_or_end(word, "/", index + 3)});
    }
  }
}

std::vector<std::string> get_known_secrets() {
  std::vector<std::string> secrets;
  for (const std::string_view variable : platform::list_env()) {
    const std::string name = lower(variable.substr(0, variable.find('=')));
    if (name == "pwd" || name == "oldpwd" || !is_secret_name(name) || name.size() == variable.size())
      continue;
    const std::string_view value = trim(variable.substr(name.size() + 1));
    if (value.size() >= min_secret_length) secrets.push_back(lower(value));
  }
  const std::scoped_lock lock(get_registry().mutex);
  secrets.append_range(get_registry().values);
  return secrets;
}

std::vector<Range> find_secrets_by_syntax(std::string_view folded_text) {
  std::vector<Range> ranges;
  find_settings(folded_text, ranges);
  find_addresses(folded_text, ranges);
  return ranges;
}

}  // namespace

std::string redact_secrets(std::string_view text) {
  // Letter case is ignored, since messages quote names in upper case.
  const std::string folded = lower(text);
  std::vector<Range> ranges = find_secrets_by_syntax(folded);
  for (const std::string& secret :
       text.size() < min_secret_length ? std::vector<std::string>() : get_known_secrets()) {
    for (std::size_t index = folded.find(secret); index != npos; index = folded.find(secret, index + 1))
      ranges.push_back({index, index + secret.size()});
  }
  std::ranges::sort(ranges, {}, &Range::begin);
  std::string result;
  std::size_t copied = 0;
  for (const auto& [begin, end] : ranges) {
    if (begin == end) continue;
    if (begin > copied || result.empty()) result.append(text.substr(copied, begin - copied)).append("***");
    copied = std::max(copied, end);
  }
  return result.append(text.substr(copied));
}

void register_secret(std::string_view value) {
  if (value.size() < min_secret_length) return;
  const std::scoped_lock lock(get_registry().mutex);
  get_registry().values.insert(lower(value));
}

void register_secrets_in(std::string_view text) {
  for (const auto& [begin, end] : find_secrets_by_syntax(lower(text))) {
    const std::string_view value = text.substr(begin, end - begin);
    register_secret(value);
    // A quote may be part of the value, or the end of an enclosing literal.
    register_secret(value.substr(0, value.find_first_of("'\"")));
  }
}

}  // namespace spile
