#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/interrupt.hpp"
#include "spile/server.hpp"

namespace spile::cli {
namespace {

int run_ui(const Invocation& invocation) {
  const InterruptHandler interrupt;
  bool is_first = true;
  serve_ui(invocation.options, interrupt.get_token(), [&](const std::string& url) {
    if (invocation.options.flag("json")) return print(format_json_line({{"http_url", url}}));
    print(std::exchange(is_first, false)
              ? "Spile runs until Ctrl-C. This address signs one browser in:\n\n  " + url + "\n"
              : "\nFor another browser:\n\n  " + url + "\n");
  });
  return 0;
}

}  // namespace

Command make_ui_command() {
  return {
      .name = "ui",
      .summary = "browse SAP, design extractions and watch them run, in a browser",
      .groups = {get_connection_options()},
      .extra_options = {"no-browser", "http-port", "job-directory", "jobs", "state", "connections", "json"},
      .unused_options = {"trace"},
      .examples =
          "It listens on loopback. Jobs are those of the working directory, unless --job-directory is set.\n"
          "Example: spile ui --sap sandbox",
      .run = run_ui};
}

}  // namespace spile::cli
