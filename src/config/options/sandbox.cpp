#include "platform/module.hpp"
#include "spile/option_specs.hpp"

namespace spile {
namespace {

using enum OptionSpec::Kind;

constexpr std::int64_t billion = 1'000'000'000;

constexpr OptionSpec make_integer_option(std::string_view name, std::string_view help,
                                         std::string_view default_value = "", std::int64_t max = billion,
                                         std::int64_t min = 0) {
  return {name, Integer, "N", help, default_value, "", min, max};
}

constexpr OptionSpec make_port_option(std::string_view name, std::string_view help) {
  return {name, Integer, "PORT", help, "", "", 0, 65'535};
}

}  // namespace

OptionGroup get_sandbox_options() {
  static constexpr OptionSpec options[] = {
      {"profile", Choice, "classic|class1|class2|hardened", "the generation of RFC_READ_TABLE", "class2"},
      {"readers", List, "A,B", "the functions that read tables; or all, or none", "RFC_READ_TABLE"},
      {"add-reader", Repeated, "NAME,width=N,...",
       "add a custom reader; also line-width=, like=, fields=, whole-numbers"},
      {"guess", List, "NAME,no-NAME", "toggle behaviour that is unconfirmed on real systems"},
      {"collation", Choice, "binary|utf8|ebcdic|linguistic", "how the database orders text", "binary"},
      {"row-order", Choice, "key|insertion|shuffled", "of replies without GET_SORTED", "key"},
      {"logon-client", Text, "NNN", "the client", "100"},
      {"logon-user", Text, "NAME", "the user; the password is sandbox, or SPILE_SANDBOX_PASSWORD", "DEMO"},
      {"number-format", Text, "FORMAT", "the user's number format: 1.234,56 or 1,234.56 or '1 234,56'",
       "1.234,56"},
      {"date-format", Text, "FORMAT", "the user's date format", "DD.MM.YYYY"},
      {"code-page", Text, "NNNN", "the code page to announce", "4103"},
      {"clock", Text, "TIME", "freeze the clock at this time in UTC"},
      make_integer_option("system-zone", "minutes by which system time is ahead of UTC", "60", 840, -720),
      make_integer_option("user-zone", "minutes by which the user's time is ahead of UTC", "60", 840, -720),

      {"folder", Text, "DIR", "load tables: layouts from NAME.csv, rows from NAME.rows.csv"},
      make_integer_option("generated-rows", "number of rows to generate for each layout that has none"),
      {"extreme-values", Flag, "", "let generated numbers use all their digits"},
      make_integer_option("demo-rows", "rows of VBAP and BSEG; other demo tables are in proportion", "10000",
                          100'000'000),
      {"no-demo-tables", Flag, "", "leave the demo tables out"},
      {"bench-table", Repeated, "NAME:COLUMNS:ROWS:KEYS:VALUES", "add a generated table"},
      make_integer_option("dictionary-entries", "pad the list of tables with generated names", "", 9'999'999),
      make_integer_option("seed", "random seed for generated rows", "1",
                          std::numeric_limits<std::int64_t>::max()),
      {"database", Text, "FILE", "keep rows there, not in memory, and reuse generated tables"},

      {"session-memory", Size, "SIZE", "memory limit of a call, which dumps above it; 0 for no limit", "2GB"},
      make_integer_option("max-examined-rows", "a call that looks at more rows dumps with TIME_OUT"),
      make_integer_option("max-connections", "reject connections above this number"),
      make_integer_option("max-condition-values", "reject conditions with more values; 0 for no limit",
                          "2000"),
      make_integer_option("max-failed-logons", "lock the user after N consecutive failed logons; 0 for never",
                          "5"),
      {"deny-functions", List, "A,B", "functions or function groups that the user may not call"},
      {"deny-tables", List, "A,B", "tables that the user may not read"},
      {"latency", Duration, "TIME", "delay each call", "", "", 0, 86'400'000},
      make_integer_option("rows-per-second", "rate limit for each connection"),
      make_integer_option("megabits-per-second", "bandwidth limit that all connections share"),

      {"listen", Text, "ADDRESS", "the address to listen on", "127.0.0.1"},
      make_port_option(
          "port",
          "of the gateway; the first free one from 3300 by default. Any port may be 0, for a free one"),
      make_integer_option("application-servers", "gateways, all on the same tables", "1", 99, 1),
      make_port_option("message-server-port", "also simulate the message server"),
      {"snc-name", Text, "NAME", "also serve SNC under this name, 1500 ports above each gateway"},
      {"snc-library", Text, "FILE", "the GSS-API library for SNC", platform::kerberos_library_name},
      make_integer_option("snc-min-level", "the least protection: 1 authentication, 2 integrity, 3 privacy",
                          "1", 3, 1),
      make_integer_option("snc-max-level", "the most protection that SNC offers", "3", 3, 1),
      make_integer_option("routers", "also simulate N SAProuters, with SPILE_SANDBOX_ROUTER_PASSWORD if set",
                          "", 32),
      make_port_option("http-port",
                       "of HTTP: the sandbox's SOAP and WebSocket RFC, off by default, or a server's, on "
                       "32080; any for ui"),
      make_port_option("https-port", "also serve SOAP and WebSocket RFC with TLS"),
      {"certificates", Text, "DIR", "write the certificates that clients need for TLS there"},
      {"client-certificates", Flag, "", "with TLS, require a client certificate instead of the password"},
      make_integer_option("soap-status", "answer SOAP with an HTML page of this status", "", 599),
      {"control", Flag, "", "take commands as JSON lines on standard input, and stop at its end"},
  };
  return {"Sandbox", options};
}

}  // namespace spile
