#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace spile {

/// Settings keyed by command-line option name, as in `{{"where", "A = 1"}, {"limit", "10"}}`. `_` is accepted
/// for `-` in a name. The getters return the default value of an option that is not set.
class Options {
 public:
  Options() = default;
  Options(std::initializer_list<std::pair<std::string_view, std::string_view>> values);

  /// Sets an option, or adds to one that takes several values.
  /// Throws UsageError for an unknown name or a value of the wrong form.
  Options& set(std::string_view name, std::string_view value);
  Options& unset(std::string_view name);

  /// Returns these options merged with `defaults`; these take precedence.
  Options over(const Options& defaults) const;

  bool has(std::string_view name) const;
  bool flag(std::string_view name) const;
  std::string text(std::string_view name) const;
  std::vector<std::string> list(std::string_view name) const;
  std::int64_t number(std::string_view name) const;  ///< an integer, or a size in bytes
  std::chrono::milliseconds duration(std::string_view name) const;

  /// The explicitly set values, by option name.
  const auto& values() const { return values_; }

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
};

}  // namespace spile
