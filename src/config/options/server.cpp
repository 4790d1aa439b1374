#include "spile/option_specs.hpp"

namespace spile {

using enum OptionSpec::Kind;

OptionGroup get_server_options() {
  static constexpr OptionSpec options[] = {
      {.name = "flight-port",
       .kind = Integer,
       .value = "N",
       .help = "the port of Flight SQL; 0 for any free one",
       .default_value = "32010",
       .max = 65535},
      {.name = "tls-certificate",
       .kind = Text,
       .value = "FILE",
       .help = "the certificate chain, as PEM; any address but loopback needs it"},
      {.name = "tls-key",
       .kind = Text,
       .value = "FILE",
       .help = "its private key, as PEM; by default in the certificate's file"},
      {.name = "jobs",
       .kind = List,
       .value = "A,B",
       .help = "job files; only `spile serve` runs them by their `schedule`"},
      {.name = "job-directory",
       .kind = Text,
       .value = "DIR",
       .help = "the directory of further job files, in which the web page saves new ones"},
      {.name = "http-hosts",
       .kind = List,
       .value = "A,B",
       .help = "further host names of the web page, such as that of a reverse proxy"},
      {.name = "no-browser", .help = "only print the address of the web page"},
      {.name = "query-timeout",
       .kind = Duration,
       .value = "TIME",
       .help = "maximum time of a query, until its last row is sent",
       .default_value = "10m",
       .min = 1},
      {.name = "max-sap-rows",
       .kind = Integer,
       .value = "N",
       .help = "maximum rows that one query may read from SAP",
       .default_value = "10000000",
       .min = 1},
      {.name = "max-queries",
       .kind = Integer,
       .value = "N",
       .help = "maximum queries of one user that run at once; others wait",
       .default_value = "16",
       .min = 1,
       .max = 1000},
      {.name = "max-requests",
       .kind = Integer,
       .value = "N",
       .help = "maximum requests of one user per second",
       .default_value = "1000",
       .min = 1,
       .max = 1'000'000},
      {.name = "drain-timeout",
       .kind = Duration,
       .value = "TIME",
       .help = "how long running queries and jobs may continue after SIGTERM",
       .default_value = "1m"},
      {.name = "hash-password",
       .help = "read a password from standard input, and print its hash for [users]"},
  };
  return {"Server", options};
}

OptionGroup get_publication_options() {
  static constexpr OptionSpec options[] = {
      {.name = "publish",
       .kind = List,
       .value = "A,B*",
       .help = "the tables that queries may read, by name or pattern"},
      {.name = "cache",
       .kind = Duration,
       .value = "TIME",
       .help = "answer queries from a copy of each table that is this recent; live by default"},
  };
  return {"Published tables", options};
}

}  // namespace spile
