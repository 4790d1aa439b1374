#include "spile/option_specs.hpp"

namespace spile {

using enum OptionSpec::Kind;

OptionGroup get_connection_options() {
  static constexpr OptionSpec options[] = {
      {.name = "sap",
       .kind = Text,
       .value = "SYSTEM",
       .help = "rfc://USER@HOST?sysnr=00&client=100, wss://USER@HOST:PORT?client=100 or https://..., a saved "
               "connection's name, or sandbox[:PROFILE]; also from SPILE_SAP"},
      {.name = "property",
       .kind = Repeated,
       .value = "KEY=VALUE",
       .help = "set a key of the connection, such as client=200 or lang=DE"},
      {.name = "password-file",
       .kind = Text,
       .value = "FILE",
       .help = "take the SAP password from this file's first line, not from SAP_PASSWD"},
      {.name = "password-command",
       .kind = Text,
       .value = "COMMAND",
       .help = "take the SAP password from the first line that this command prints"},
      {.name = "connection-directory",
       .kind = Text,
       .value = "DIR",
       .help = "where sapnwrfc.ini, JCo destinations and SAPUILandscape.xml are looked for; by default the "
               "working directory, or that of a job file"},
      {.name = "connect-timeout",
       .kind = Duration,
       .value = "TIME",
       .help = "timeout for each connection step; three times as long for the logon",
       .default_value = "20s",
       .min = 1},
      {.name = "timeout",
       .kind = Duration,
       .value = "TIME",
       .help = "timeout for each wait for a response from SAP",
       .default_value = "15m",
       .min = 1},
      {.name = "metadata-ttl",
       .kind = Duration,
       .value = "TIME",
       .help = "how long cached table layouts and other metadata serve further reads",
       .default_value = "5m"},
      {.name = "verbose", .help = "log each logon, call, retry and commit on standard error"},
      {.name = "trace",
       .kind = Text,
       .value = "FILE",
       .help = "write a protocol trace, without the logon secrets"},
  };
  return {"Connection", options};
}

}  // namespace spile
