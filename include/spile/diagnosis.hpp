#pragma once

#include <functional>

#include <optional>

#include "spile/spile.hpp"

namespace spile {

struct Finding {
  enum class Severity { Good, Warning, Bad };

  Severity severity = Severity::Good;
  std::string subject;
  std::string text;
};

/// One line for the SAP administrator.
struct Authorization {
  std::string object;
  std::string values;
  std::string purpose;
  bool required = true;
  std::optional<bool> granted;  ///< empty if it could not be tested
};

struct Diagnosis {
  std::vector<Authorization> authorizations;
  int exit_status = 0;  ///< of the first failure
};

/// The file that the option `support-bundle` names. Connections with that option append an outline of their
/// traffic to it. Its members throw UsageError if the file cannot be written.
class SupportBundle {
 public:
  /// Starts the file with the versions of Spile and the system. It replaces only an earlier bundle.
  explicit SupportBundle(std::string path);

  /// Appends `text` after redact_secrets().
  void append(std::string_view text) const;

 private:
  std::string path_;
};

/// Tests the authorizations needed to read `tables`, and calls `report` after each step. A failure is
/// reported as a Finding, not thrown.
Diagnosis diagnose(const System& system, const std::vector<std::string>& tables,
                   const std::function<void(const Finding&)>& report);

}  // namespace spile
