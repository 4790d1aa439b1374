#pragma once

#include "catalog/connection_pool.hpp"
#include "pipeline/state/store.hpp"

namespace spile::pipeline {

/// One reading of SAP's clock.
struct SapClock {
  Timestamp system;              ///< in the system's time zone
  std::optional<Timestamp> utc;  ///< empty if the user may not call RFC_SYSTEM_INFO
  bool is_dst = false;           ///< `system` is daylight saving time

  /// A lower bound of the UTC time.
  Timestamp get_min_utc() const { return utc.value_or(system - std::chrono::hours(14)); }
  /// A lower bound of the system's standard time (no daylight saving), which neither jumps nor repeats.
  Timestamp get_min_standard_time() const { return is_dst || !utc ? system - std::chrono::hours(1) : system; }
  std::string text() const;
};
void to_json(nlohmann::json& json, const SapClock& clock);
void from_json(const nlohmann::json& json, SapClock& clock);

/// By BDL_GET_CENTRAL_TIMESTAMP and RFC_SYSTEM_INFO.
SapClock read_clock(ConnectionPool& pool);

/// YYYYMMDDhhmmss
std::string format_sap_timestamp(Timestamp timestamp);

}  // namespace spile::pipeline
