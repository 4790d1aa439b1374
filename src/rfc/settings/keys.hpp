#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "spile/error.hpp"
#include "spile/options.hpp"

/// Connection settings from URLs, files and environment variables.
namespace spile::rfc::settings {

/// The definition of a connection key, shared by all sources.
struct Key {
  enum class Use {
    Logon,     ///< who logs on; every transport needs it
    Password,  ///< where the password comes from
    Address,   ///< gateway address and route, for the native client and the SDK
    Spile,     ///< interpreted by Spile; not passed to the SDK
    Pool,      ///< JCo's connection pool; only peak_limit has an effect
    Sdk,       ///< the SDK's; the native client reads those for SNC and WebSocket RFC
  };
  std::string_view name;
  Use use = Use::Sdk;
  bool secret = false;
  std::string_view alias;
};

std::span<const Key> get_keys();

/// In any letter case, with `-` for `_`, with JCo's prefix, or by its alias. Null if unknown.
const Key* find_key(std::string_view name);

/// "did you mean ...?", or empty.
std::string suggest_key(std::string_view name);

/// Whether `value` is a secret. Also true for an unknown key that looks like a password key, and for a route
/// or proxy that contains a password.
bool is_secret(std::string_view key, std::string_view value);

/// The unresolved settings of one connection.
struct Entry {
  std::string name;
  std::string origin;  ///< a file's path, or words such as "the environment"
  std::map<std::string, std::string, std::less<>> properties;  ///< by the key's own name
  Options defaults;
  std::map<std::string, Options> table_defaults;
  bool is_third_party = false;           ///< from another program's file, which may contain unknown keys
  bool has_third_party_snc_lib = false;  ///< snc_lib itself comes from such a file
  std::optional<Message> load_error;     ///< why it cannot be used

  /// Runs `action`, and stores the first UsageError in `load_error`.
  template <class Action>
  void capture_error(Action action) {
    try {
      action();
    } catch (const UsageError& error) {
      if (!load_error) load_error = {error.problem(), error.remedy()};
    }
  }

  /// An empty `value` counts as absent but suppresses inherited defaults. Throws UsageError if `key` already
  /// has a different value.
  void set(std::string_view key, std::string_view value);
  std::string get(std::string_view key) const;
  bool has(std::string_view key) const { return !get(key).empty(); }
  /// Throws UsageError for a value that is neither true nor false.
  bool flag(std::string_view key) const;

  /// Copies the keys of `other` that are unset here, except a second host, a second password source, and SNC
  /// keys if this entry has a `url`.
  void inherit(const Entry& other);

  /// Throws UsageError: "the connection NAME (ORIGIN) `problem`".
  [[noreturn]] void throw_usage_error(std::string_view problem, std::string remedy = "") const;
};

}  // namespace spile::rfc::settings
