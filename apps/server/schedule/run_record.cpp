#include "server/schedule/run_record.hpp"

#include "server/http.hpp"
#include "server/times.hpp"
#include "spile/redaction.hpp"

namespace spile::server {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t max_text_bytes = 1000;
constexpr std::size_t max_detail_bytes = 200'000;

std::string redact_and_truncate(std::string_view input) {
  std::string text = redact_secrets(input);
  if (text.size() <= max_text_bytes) return text;
  std::size_t size = max_text_bytes;
  while (size > 0 && (text[size] & 0xc0) == 0x80) --size;  // a UTF-8 continuation byte
  return text.substr(0, size) + "...";
}

template <class Value>
Json to_nullable(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace

RunTime get_current_time() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

Json format_run_time(std::optional<RunTime> time) { return time ? Json(format_time(*time)) : Json(); }

std::optional<double> RunRecord::get_seconds() const {
  return finished.transform(
      [&](RunTime end) { return std::chrono::duration<double>(end - started).count(); });
}

void RunRecord::set_failure(const Message& message) {
  failure = {redact_and_truncate(message.problem), redact_and_truncate(message.remedy)};
}

Json RunRecord::to_json() const {
  Json json{{"id", id},
            {"job", job},
            {"status", get_status_name()},
            {"trigger", get_trigger_name()},
            {"attempt", attempt},
            {"scheduled", format_run_time(scheduled)},
            {"started", format_run_time(started)},
            {"finished", format_run_time(finished)},
            {"seconds", to_nullable(get_seconds())},
            {"rows", row_count},
            {"exit_status", to_nullable(exit_status)}};
  if (!failure.problem.empty()) json.update({{"error", failure.problem}, {"remedy", failure.remedy}});
  return json;
}

Json summarize_entry(const JobEntryReport& entry) {
  const Json report = Json::parse(entry.to_json());
  Json summary{{"name", report["name"]}, {"status", report["event"]}};
  for (const char* key :
       {"target",  "rows",        "updated_rows", "deleted_rows", "rejected_rows", "incremental",
        "seconds", "sap_seconds", "error",        "remedy",       "exit_status",   "rows_with_nulls",
        "calls",   "reason",      "sap_rows",     "copy_rows",    "agrees",        "repaired",
        "missing", "extra",       "different",    "repeated"}) {
    if (!report.contains(key)) continue;
    summary[key] =
        report[key].is_string() ? Json(redact_and_truncate(report[key].get<std::string>())) : report[key];
  }
  return summary;
}

void EntryDetails::add_item(const char* list, Json item) {
  const std::string text = format_json(item);
  byte_count_ += text.size();
  if (byte_count_ <= max_detail_bytes) json_[list].push_back(std::move(item));
}

void EntryDetails::add_note(const std::string& text) {
  const Json note = redact_and_truncate(text);
  if (!json_.contains("notes") || !std::ranges::contains(json_["notes"], note)) add_item("notes", note);
}

void EntryDetails::add_difference(const RowDifference& difference) {
  if (byte_count_ <= max_detail_bytes) add_item("differences", Json::parse(difference.to_json()));
}

void EntryDetails::add_report(const RunReport& report) {
  for (const auto* notes : {&report.figures.notes, &report.target.notes}) {
    for (const std::string& note : *notes) add_note(note);
  }
  for (const BadRow& row : report.rejects->rows()) {
    for (const auto& [field, value, reason] : row.faults)
      add_item(
          "bad_values",
          {{"key", row.key}, {"field", field}, {"value", value}, {"reason", reason}, {"kept", row.kept}});
  }
}

}  // namespace spile::server
