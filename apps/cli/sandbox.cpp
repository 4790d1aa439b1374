#include "spile/sandbox.hpp"
#include "cli/command.hpp"
#include "cli/interrupt.hpp"

namespace spile::cli {
namespace {

int run_sandbox(const Invocation& invocation) {
  const InterruptHandler interrupt;
  serve_sandbox(invocation.options, interrupt.get_token());
  return 0;
}

}  // namespace

Command make_sandbox_command() {
  return {.name = "sandbox",
          .summary = "serve a simulated SAP system",
          .groups = {get_sandbox_options()},
          .extra_options = {"json"},
          .examples =
              "Examples:\n"
              "  spile sandbox --profile classic --readers all\n"
              "  spile sandbox --folder my-tables --generated-rows 1000",
          .run = run_sandbox};
}

}  // namespace spile::cli
