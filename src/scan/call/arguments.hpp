#pragma once

#include "scan/call/interface.hpp"

namespace spile::call {

/// The argument values of a function call. A value that does not fit throws UsageError; it is never truncated
/// or rounded.
class Arguments {
 public:
  /// Applies the option `parameters`, then `set`.
  Arguments(Interface& interface, const CallSettings& settings);

  /// `path` is NAME or NAME-FIELD. For a table it sets the last row, which it adds if there is none.
  void set(std::string_view path, std::string_view value);
  bool has(const std::string& parameter) const { return values_.contains(parameter); }
  /// Throws UsageError if a required parameter has no value.
  void check_complete();

  /// Builds a call that requests the parameters in `outputs`.
  rfc::Call make_call(const std::vector<const Parameter*>& outputs) const;

 private:
  rfc::Rows& get_or_add_rows(const Parameter& parameter);
  void assign(const Parameter& parameter, std::string_view field, std::string_view value);
  void parse_json_parameters(const std::string& text, const std::string& origin);

  Interface& interface_;
  std::map<std::string, rfc::Rows> values_;
};

}  // namespace spile::call
