#pragma once

#include <gtest/gtest.h>

#include "rfc/connection.hpp"
#include "sandbox/sandbox.hpp"
#include "spile/error.hpp"

namespace spile::sandbox {

using Strings = std::vector<std::string>;

struct ReadRequest {
  std::string table = "ZT";
  Strings fields;
  Strings where;
  std::string delimiter = "|";
  int count = 0;
  int skips = 0;
  bool sorted = false;
  bool et_data = false;
  bool no_data = false;
  std::string function = "RFC_READ_TABLE";
  std::string result = "DATA";
  std::string conditions = "OPTIONS";
};

struct ReadResult {
  Strings rows;         ///< without trailing spaces
  Strings fields;       ///< as NAME:OFFSET:LENGTH
  std::string failure;  ///< an exception's name, or a dump's behind an exclamation mark
  std::string text;     ///< of the failure
};

/// A sandbox, and a plain caller of its readers.
class SandboxHarness : public Sandbox {
 public:
  explicit SandboxHarness(Settings settings = {}) : Sandbox(std::move(settings)) {}
  explicit SandboxHarness(Profile profile) : SandboxHarness(Settings{.profile = profile}) {}

  /// Creates ZT with the key ID (NUMC 4) followed by `fields`, and inserts `rows` with IDs from 1.
  void create_test_table(std::vector<Field> fields, std::vector<Row> rows, std::string kind = "",
                         Storage storage = {});

  std::unique_ptr<rfc::Connection> connect(std::string_view password = "sandbox",
                                           bool compressed = true) const;
  rfc::Reply call(const rfc::Call& call);
  ReadResult read(const ReadRequest& arguments);

 private:
  std::unique_ptr<rfc::Connection> connection_;
};

Field as_key(Field field);

}  // namespace spile::sandbox
