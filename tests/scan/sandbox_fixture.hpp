#pragma once

#include <string>
#include <vector>

#include "sandbox/sandbox.hpp"
#include "spile/spile.hpp"

namespace spile::testing {

using Texts = std::vector<std::string>;

/// Rows as stored text, in the order of arrival.
struct Result {
  Texts columns;
  std::vector<Texts> rows;
  Figures figures;
  std::vector<BadRow> bad_rows;
  std::vector<Notice> notices;

  std::vector<Texts> sorted() const;
};

/// As in "*ID NUMC 6, AMOUNT CURR 13 2"; a star marks the key. The client is put in front.
Table parse_table(const std::string& name, std::string_view fields, const std::string& kind = "TRANSP");

sandbox::Settings make_settings(sandbox::Profile profile, const Texts& readers = {"RFC_READ_TABLE"});

/// A sandbox, and reads from it through its socket.
struct SandboxFixture {
  explicit SandboxFixture(sandbox::Settings settings) : box(std::move(settings)) {}
  explicit SandboxFixture(sandbox::Profile profile) : SandboxFixture(make_settings(profile)) {}

  /// The rows are given without the client.
  void fill(const Table& table, const std::vector<Texts>& rows, const sandbox::Storage& storage = {});

  System connect(const Options& options = {}) const;
  Result read(std::string_view table, const Options& options = {}) const;

  /// The stored rows that match, cut to these columns and sorted.
  std::vector<Texts> stored(std::string_view table, const Texts& columns,
                            std::string_view condition = "") const;
  /// The calls that read rows of the table.
  std::vector<sandbox::ReaderCall> calls(std::string_view table) const;

  sandbox::Sandbox box;
};

/// Columns that are not text come as their Arrow values in decimal.
Result drain(Read read);

/// What an action throws, as `problem; remedy`; empty if it throws no such error.
template <class Kind, class Action>
std::string get_error_message(Action action) {
  try {
    action();
  } catch (const Kind& error) {
    return error.what();
  }
  return "";
}

inline constexpr sandbox::Profile all_profiles[] = {sandbox::Profile::Classic, sandbox::Profile::Class1,
                                                    sandbox::Profile::Class2, sandbox::Profile::Hardened};

}  // namespace spile::testing

#define EXPECT_HAS(text, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text)
