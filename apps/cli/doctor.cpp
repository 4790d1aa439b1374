#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/interrupt.hpp"
#include "spile/diagnosis.hpp"
#include "spile/text.hpp"

namespace spile::cli {
namespace {

constexpr std::string_view verdicts[] = {"ok", "note", "FAILED"};

std::string format_state(const Authorization& authorization) {
  if (!authorization.granted) return "not tried";
  return *authorization.granted ? "granted" : "MISSING";
}

int run_checks(const Invocation& invocation, const std::optional<SupportBundle>& bundle) {
  const bool as_json = invocation.options.flag("json");
  Json findings = Json::array();
  const auto report = [&](const Finding& finding) {
    const std::string_view verdict = verdicts[static_cast<int>(finding.severity)];
    findings.push_back(
        {{"verdict", lower(verdict)}, {"subject", finding.subject}, {"text", redact_secrets(finding.text)}});
    const std::string text = replace_all(finding.text, "\n", "\n" + std::string(24, ' '));
    const std::string line = fmt::format("{:<8}{:<15} {}\n", verdict, finding.subject, text);
    if (bundle) bundle->append(line);
    if (!as_json) print_message(line);
  };
  const InterruptibleSystem sap(connect(invocation.options, "", [&](const auto& step, const auto& detail) {
    report({.subject = step, .text = detail});
  }));
  Diagnosis diagnosis = diagnose(sap.system, invocation.operands, report);
  std::ranges::stable_partition(diagnosis.authorizations, &Authorization::required);

  Json list = Json::array();
  std::vector<std::vector<std::string>> rows;
  for (const auto& a : diagnosis.authorizations) {
    list.push_back({{"object", a.object},
                    {"values", a.values},
                    {"purpose", a.purpose},
                    {"required", a.required},
                    {"state", lower(format_state(a))}});
    rows.push_back(
        {format_state(a), a.object, a.values, (a.required ? "for " : "optional, for ") + a.purpose});
  }
  const std::string table = "\nAuthorizations, for the SAP administrator:\n" + format_columns(rows);
  if (bundle) bundle->append(fmt::format("{}\nExit status {}\n", table, diagnosis.exit_status));
  print(as_json ? format_json({{"findings", findings}, {"authorizations", list}}) : table);
  return diagnosis.exit_status;
}

int run_doctor(const Invocation& invocation) {
  std::optional<SupportBundle> bundle;
  if (invocation.options.has("support-bundle")) bundle.emplace(invocation.options.text("support-bundle"));
  try {
    return run_checks(invocation, bundle);
  } catch (const Error& error) {
    if (bundle) bundle->append(fmt::format("{}\nExit status {}\n", error.what(), error.exit_status()));
    throw;
  }
}

}  // namespace

Command make_doctor_command() {
  return {.name = "doctor",
          .summary = "check the connection, its encryption, the available readers and the authorizations",
          .operand = "TABLE",
          .operands = Command::Operands::Any,
          .groups = {get_connection_options(), get_reader_options(), get_doctor_options()},
          .extra_options = {"stored-amounts", "real-amounts", "currency", "json"},
          .examples = "Example: spile doctor VBAK BSEG --sap sandbox:classic",
          .run = run_doctor};
}

}  // namespace spile::cli
