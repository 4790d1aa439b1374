#include "sandbox/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "common/url.hpp"
#include "platform/process.hpp"
#include "sandbox/data/values.hpp"
#include "spile/error.hpp"
#include "spile/option_specs.hpp"

namespace spile::sandbox {
namespace {

constexpr std::pair<std::string_view, bool Guesses::*> guess_names[] = {
    {"delimiter-at-end-dumps", &Guesses::delimiter_at_end_dumps},
    {"float-tables-dump", &Guesses::float_tables_dump},
    {"classic-allows-client", &Guesses::classic_allows_client},
    {"class1-ignores-decimals", &Guesses::class1_ignores_decimals},
    {"float-keeps-sign-place", &Guesses::float_keeps_sign_place},
    {"line-edge-keeps-blanks", &Guesses::line_edge_keeps_blanks},
    {"all-key-view-unsortable", &Guesses::all_key_view_unsortable},
    {"cluster-reads-whole-key", &Guesses::cluster_reads_whole_key},
    {"screen-refuses", &Guesses::screen_refuses},
    {"blank-escapes-ranges", &Guesses::blank_escapes_ranges},
    {"dump-ends-connection", &Guesses::dump_ends_connection},
    {"missing-function-dumps", &Guesses::missing_function_dumps},
    {"unknown-parameter-dumps", &Guesses::unknown_parameter_dumps},
    {"reads-entities", &Guesses::reads_entities},
};

void require(bool condition, std::string_view what, std::string_view value, std::string_view remedy) {
  if (condition) return;
  throw UsageError({.problem = fmt::format("the sandbox's {} cannot be {:?}", what, value),
                    .remedy = std::string(remedy)});
}

/// Returns the enumerator whose value is the index of `word` in `words`, which has the form "a|b|c".
template <class Enum>
Enum parse_enum(std::string_view what, std::string_view word, std::string_view words) {
  const auto choices = split(words, '|');
  const auto found = std::ranges::find(choices, lower(word));
  require(found != choices.end(), what, word, "choose one of " + join(choices, ", "));
  return static_cast<Enum>(found - choices.begin());
}

void set_guess(Guesses& guesses, std::string name) {
  name = lower(name);
  std::ranges::replace(name, '_', '-');
  const bool on = !name.starts_with("no-");
  std::vector<std::string> names;
  for (const auto& [known, member] : guess_names) {
    if (known == name.substr(on ? 0 : 3)) return void(guesses.*member = on);
    names.emplace_back(known);
  }
  require(false, "guess", name, "give one of these, or no- before it: " + join(names, ", "));
}

BenchTable parse_bench_table(const std::string& text) {
  const std::vector<std::string> defaults{"", "45", "100000", "range", "mixed"};
  auto parts = split(text, ':');
  while (parts.size() < defaults.size()) parts.push_back(defaults[parts.size()]);
  const auto columns = parse_integer(parts[1]), rows = parse_integer(parts[2]);
  require(columns && *columns < 10'000 && rows && parts.size() == defaults.size(), "bench table", text,
          "write NAME[:COLUMNS[:ROWS[:KEYS[:VALUES]]]], as in ZBENCH:45:2000000:clustered:mixed");
  return {parts[0], static_cast<int>(*columns), *rows,
          parse_enum<BenchTable::Keys>("kind of keys", parts[3], "range|clustered|random"),
          parse_enum<BenchTable::Values>("kind of values", parts[4],
                                         "mixed|not-ascii|mostly-blank|decimals|sparse|filled")};
}

Reader parse_reader(const std::string& text) {
  const auto parts = split(text, ',');
  Reader reader{.name = upper(trim(parts[0])), .group = "ZRFC"};
  for (const auto& part : std::span(parts).subspan(1)) {
    auto pair = split(lower(trim(part)), '=');
    pair.resize(2);
    const auto width = [&] {
      return static_cast<int>(std::clamp<std::int64_t>(parse_integer(pair[1]).value_or(0), 0, 99'999));
    };
    switch (parse_enum<int>("reader's setting", pair[0], "width|line-width|like|fields|whole-numbers")) {
      case 0:
        reader.widths = {width()};
        break;
      case 1:
        reader.line_width = width();
        break;
      case 2:
        reader.behaviour = parse_profile(pair[1]);
        break;
      case 3:
        reader.fields = parse_enum<Reader::Fields>("kind of field list", pair[1], "chosen|reported|absent");
        break;
      default:
        reader.whole_numbers = true;
    }
  }
  return reader;
}

void read_passwords(Settings& settings) {
  if (const auto password = platform::find_env("SPILE_SANDBOX_ROUTER_PASSWORD"))
    settings.router_password = *password;
  if (const std::string password = platform::get_env("SPILE_SANDBOX_PASSWORD"); !password.empty()) {
    settings.password = password;
  } else if (!is_loopback_host(settings.host)) {
    throw UsageError({.problem = fmt::format(
                          "--listen {} exposes the sandbox, whose default password is public", settings.host),
                      .remedy = "set SPILE_SANDBOX_PASSWORD"});
  }
}

}  // namespace

Profile parse_profile(std::string_view name) {
  return parse_enum<Profile>("profile", name, find_option("profile").value);
}

std::chrono::sys_seconds parse_time(std::string_view text) {
  using namespace std::chrono;
  std::string digits(text);
  std::erase_if(digits, [](char c) { return std::string_view("-: TZ").contains(c); });
  if (digits.size() == 8 || digits.size() == 12) digits.resize(14, '0');
  const auto part = [&](int at, int size) {
    return static_cast<int>(parse_integer(digits.substr(at, size)).value_or(0));
  };
  sys_seconds time;
  if (digits.size() == 14) {
    time = sys_days(year(part(0, 4)) / part(4, 2) / part(6, 2)) + hours(part(8, 2)) + minutes(part(10, 2)) +
           seconds(part(12, 2));
  }
  require(time_digits(time) == digits, "clock", text, "write a time in UTC, as in 2026-01-31T23:30:00");
  return time;
}

Settings validate_settings(Settings settings) {
  settings.user = upper(settings.user);
  require(!settings.user.empty() && settings.user.size() <= 12, "user", settings.user,
          "give up to 12 characters");
  require(all_digits(settings.client) && settings.client.size() == 3, "client", settings.client,
          "give three digits");
  require(all_digits(settings.code_page) && settings.code_page.size() == 4, "code page", settings.code_page,
          "give four digits");
  require(std::ranges::contains(std::array{"1.234,56", "1,234.56", "1 234,56"}, settings.number_format),
          "number format", settings.number_format, "give '1.234,56', '1,234.56' or '1 234,56'");
  const std::string& date = settings.date_format = upper(settings.date_format);
  require(date.size() == 10 && date.contains("YYYY") && date.contains("MM") && date.contains("DD"),
          "date format", date, "give DD, MM and YYYY in any order, with . / or - between them");
  require(settings.application_servers >= 1, "number of application servers",
          std::to_string(settings.application_servers), "give at least 1");
  require(1 <= settings.snc_min_level && settings.snc_min_level <= settings.snc_max_level &&
              settings.snc_max_level <= 3,
          "range of SNC levels", fmt::format("{} to {}", settings.snc_min_level, settings.snc_max_level),
          "give levels from 1 to 3, the minimum first");
  for (auto& reader : settings.readers) {
    std::ranges::sort(reader.widths);
    const auto fits = [](int width) { return width >= 1 && width <= 32'000; };
    require(!reader.name.empty() && reader.name.size() <= 30 && !reader.widths.empty() &&
                std::ranges::all_of(reader.widths, fits) && fits(reader.line_width),
            "reader", reader.name, "give a name of up to 30 characters, and widths from 1 to 32000");
  }
  return settings;
}

Settings settings_from(const Options& options) {
  const auto get_int = [&](std::string_view name) { return static_cast<int>(options.number(name)); };
  const auto port = [&](std::string_view name) {
    return options.has(name) ? std::optional(get_int(name)) : std::nullopt;
  };
  const auto rate = options.number("rows-per-second");
  Settings settings{
      .profile = parse_profile(options.text("profile")),
      .readers = {},
      .collation =
          parse_enum<Collation>("collation", options.text("collation"), find_option("collation").value),
      .order = parse_enum<Order>("order", options.text("row-order"), find_option("row-order").value),
      .host = options.text("listen"),
      .port = port("port").value_or(Settings::instance_port),
      .client = options.text("logon-client"),
      .user = options.text("logon-user"),
      .number_format = options.text("number-format"),
      .date_format = options.text("date-format"),
      .code_page = options.text("code-page"),
      .session_bytes = options.number("session-memory"),
      .max_examined_rows = options.number("max-examined-rows"),
      .max_connections = get_int("max-connections"),
      .max_condition_values = get_int("max-condition-values"),
      .max_failed_logons = get_int("max-failed-logons"),
      .denied_functions = options.list("deny-functions"),
      .denied_tables = options.list("deny-tables"),
      .latency = options.duration("latency"),
      .time_per_row = std::chrono::nanoseconds(rate == 0 ? 0 : 1'000'000'000 / rate),
      .megabits_per_second = options.number("megabits-per-second"),
      .seed = static_cast<std::uint64_t>(options.number("seed")),
      .demo_tables = !options.flag("no-demo-tables"),
      .demo_rows = options.number("demo-rows"),
      .dictionary_entries = options.number("dictionary-entries"),
      .table_directory = options.text("folder"),
      .generated_rows = options.number("generated-rows"),
      .extreme_values = options.flag("extreme-values"),
      .database = options.text("database"),
      .system_zone = std::chrono::minutes(options.number("system-zone")),
      .user_zone = std::chrono::minutes(options.number("user-zone")),
      .message_server_port = port("message-server-port"),
      .application_servers = get_int("application-servers"),
      .snc_name = options.text("snc-name"),
      .snc_library = options.text("snc-library"),
      .snc_min_level = get_int("snc-min-level"),
      .snc_max_level = get_int("snc-max-level"),
      .routers = get_int("routers"),
      .http_port = port("http-port"),
      .https_port = port("https-port"),
      .client_certificates = options.flag("client-certificates"),
      .soap_status = get_int("soap-status"),
  };
  for (const auto& name : options.list("readers")) {
    if (lower(name) == "all") {
      settings.readers = known_readers();
    } else if (lower(name) != "none") {
      settings.readers.push_back(known_reader(name));
    }
  }
  for (const auto& text : options.list("add-reader")) settings.readers.push_back(parse_reader(text));
  for (const auto& name : options.list("guess")) set_guess(settings.guesses, name);
  for (const auto& text : options.list("bench-table"))
    settings.bench_tables.push_back(parse_bench_table(text));
  if (options.has("clock")) settings.clock = parse_time(options.text("clock"));
  read_passwords(settings);
  return validate_settings(std::move(settings));
}

}  // namespace spile::sandbox
