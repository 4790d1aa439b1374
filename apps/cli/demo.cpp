#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/interrupt.hpp"
#include "cli/read.hpp"

namespace spile::cli {
namespace {

constexpr std::string_view next_steps = R"(
Try next:
  spile tables --sap sandbox
  spile describe VBAP --sap sandbox
  spile read BSEG --sap sandbox:classic --explain
  spile read VBAK --sap sandbox --where "ERDAT >= '2025-01-01'" --to orders.xlsx

With your own system, whose password Spile prompts for or takes from SAP_PASSWD
  spile doctor VBAP --sap 'rfc://USER@HOST?sysnr=00&client=100'
)";

int run_demo(const Invocation& invocation) {
  const InterruptibleSystem sap(Options{{"sap", "sandbox"}});
  log_info("Copying the order items of a simulated SAP system.\n\n");
  copy_and_report(sap, "VBAP", invocation.options.over({{"to", "spile-demo.parquet"}}));
  log_info("\nThe first rows:\n");
  sap.system.copy(
      "VBAP",
      {{"fields", "VBELN,POSNR,MATNR,ARKTX,KWMENG,NETWR,WAERK,ERDAT"}, {"limit", "5"}, {"format", "table"}});
  log_info(next_steps);
  return 0;
}

}  // namespace

Command make_demo_command() {
  return {.name = "demo",
          .summary = "copy a table from a simulated SAP system to Parquet",
          .extra_options = {"to"},
          .run = run_demo};
}

}  // namespace spile::cli
