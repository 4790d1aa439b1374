#include "pipeline/changes/clock.hpp"

#include <fmt/chrono.h>

#include <nlohmann/json.hpp>

#include "common/days.hpp"
#include "common/decimal.hpp"
#include "common/text.hpp"

namespace spile::pipeline {
namespace {

using enum rfc::Type;
using Role = rfc::Parameter::Role;
using std::chrono::seconds;

constexpr const char* clock_function = "BDL_GET_CENTRAL_TIMESTAMP";

std::optional<Timestamp> parse_sap_timestamp(const std::string& digits) {
  const auto day =
      digits.size() == 14 && all_digits(digits) ? parse_day(digits.substr(0, 8), {}) : std::nullopt;
  if (!day) return std::nullopt;
  const auto part = [&](int at) { return std::stoi(digits.substr(at, 2)); };
  return *day + seconds(3600 * part(8) + 60 * part(10) + part(12));
}

struct Zone {
  seconds standard;  ///< offset of the system's standard time from UTC
  bool is_dst;
};

std::optional<Zone> read_zone(ConnectionPool& pool) {
  static const rfc::Layout layout{
      {"RFCPROTO", Char, 3},   {"RFCCHARTYP", Char, 4}, {"RFCINTTYP", Char, 3},   {"RFCFLOTYP", Char, 3},
      {"RFCDEST", Char, 32},   {"RFCHOST", Char, 8},    {"RFCSYSID", Char, 8},    {"RFCDATABS", Char, 8},
      {"RFCDBHOST", Char, 32}, {"RFCDBSYS", Char, 10},  {"RFCSAPRL", Char, 4},    {"RFCMACH", Char, 5},
      {"RFCOPSYS", Char, 10},  {"RFCTZONE", Char, 6},   {"RFCDAYST", Char, 1},    {"RFCIPADDR", Char, 15},
      {"RFCKERNRL", Char, 4},  {"RFCHOST2", Char, 32},  {"RFCSI_RESV", Char, 12}, {"RFCIPV6ADDR", Char, 45}};
  rfc::Call call{.function = "RFC_SYSTEM_INFO"};
  call.add("RFCSI_EXPORT", Role::Export, rfc::Rows(layout));
  rfc::Reply reply;
  try {
    pool.call(call, reply);
  } catch (const AuthorizationError&) {
    return std::nullopt;
  }
  const auto number = parse_decimal(reply["RFCSI_EXPORT"].text(0, "RFCTZONE"));
  const auto zone = number ? number->to_scaled_integer(0, 5) : std::nullopt;
  if (!zone) return std::nullopt;
  return Zone{seconds(static_cast<int>(*zone)), !reply["RFCSI_EXPORT"].text(0, "RFCDAYST").empty()};
}

}  // namespace

std::string format_sap_timestamp(Timestamp timestamp) {
  const Day day = std::chrono::floor<std::chrono::days>(timestamp);
  return format_sap_date(day) + fmt::format("{:%H%M%S}", timestamp - day);
}

std::string SapClock::text() const { return fmt::format("{:%F %T}", system); }

void to_json(nlohmann::json& json, const SapClock& clock) {
  json = {{"system", format_sap_timestamp(clock.system)}};
  if (clock.utc) json["utc"] = format_sap_timestamp(*clock.utc);
  if (clock.is_dst) json["summer"] = true;
}

void from_json(const nlohmann::json& json, SapClock& clock) {
  clock = {parse_sap_timestamp(json.at("system")).value_or(Timestamp()),
           parse_sap_timestamp(json.value("utc", "")), json.value("summer", false)};
}

SapClock read_clock(ConnectionPool& pool) {
  rfc::Call call{.function = clock_function};
  call.add("TAG", Role::Export, rfc::Rows({{"", Date}}))
      .add("UHRZEIT", Role::Export, rfc::Rows({{"", Time}}));
  rfc::Reply reply;
  pool.call(call, reply);
  const auto system = parse_sap_timestamp(reply["TAG"].text(0) + reply["UHRZEIT"].text(0));
  if (!system) {
    throw DataError({.problem = fmt::format(
                         "{} gives no date and time, and changes are counted by SAP's clock", clock_function),
                     .remedy = "read recent days with --window instead"});
  }
  const auto zone = read_zone(pool);
  if (!zone) return {*system};
  return {*system, *system - zone->standard - std::chrono::hours(zone->is_dst ? 1 : 0), zone->is_dst};
}

}  // namespace spile::pipeline
