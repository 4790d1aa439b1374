
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/interrupt.hpp"
#include "platform/terminal.hpp"
#include "spile/server.hpp"

namespace spile::cli {
namespace {

std::string read_password() {
  std::string line;
  if (platform::is_terminal(platform::Stream::Input)) {
    line = platform::read_hidden_line("Password: ").value_or("\n");
    line.pop_back();
  } else {
    std::getline(std::cin, line);
  }
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

int run_serve(const Invocation& invocation) {
  if (invocation.options.flag("hash-password")) {
    print(hash_password(read_password()) + "\n");
    return 0;
  }
  const InterruptHandler interrupt;
  serve(invocation.operand(), invocation.options, interrupt.get_token(),
        [&](const ServerAddresses& addresses) {
          if (invocation.options.flag("json")) {
            print(format_json_line({{"flight_url", addresses.flight_url}, {"http_url", addresses.http_url}}));
          } else {
            print(format_columns({{"Flight SQL", addresses.flight_url}, {"HTTP", addresses.http_url}}));
          }
        });
  return 0;
}

}  // namespace

Command make_serve_command() {
  return {.name = "serve",
          .summary = "serve SQL over SAP tables to BI tools, and run jobs by their schedules",
          .operand = "FILE.toml",
          .operands = Command::Operands::Optional,
          .groups = {get_connection_options(), get_publication_options(), get_server_options(),
                     get_load_options(), get_reader_options()},
          .extra_options = {"listen", "http-port", "mask", "mask-key-file", "mask-key-command", "rename",
                            "column-names", "as-text", "bad-values", "stored-amounts", "semi-join",
                            "spill-folder", "state", "var", "json"},
          .unused_options = {"trace", "no-browser"},
          .examples =
              "Each request needs the token in SPILE_SERVE_TOKEN, or a user of the file.\n"
              "Example: spile serve --sap sandbox --publish 'VB*,KNA1'",
          .run = run_serve};
}

}  // namespace spile::cli
