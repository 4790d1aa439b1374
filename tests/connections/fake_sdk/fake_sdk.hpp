#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "rfc/rows.hpp"
#include "rfc/sdk/api.hpp"

/// A library with the entry points of SAP's NW RFC SDK, which speaks to the sandbox through the native
/// client. It has no SNC, but writes what it is asked for to the file that FAKE_SDK_LOG names. FAKE_SDK_PORT
/// redirects it.
namespace spile::rfc::sdk::fake_sdk {

#define ENTRY_POINT extern "C" __attribute__((visibility("default")))

/// A function's parameters, or a structure's fields.
struct Description {
  std::string name;
  std::vector<ParameterDescription> members;
  std::vector<Layout> layouts;  ///< of each member; empty for a table of strings
};

/// A function, a table, a structure or a value.
struct Container {
  const Description* description = nullptr;
  std::map<std::u16string, Container> members;
  std::deque<Container> rows;
  std::size_t current = 0;
  std::u16string text;
  bool active = true;

  /// Null unless the description has it.
  Container* member(const std::u16string& name);
};

Code set_error(ErrorInfo* error, Code code = Code::Ok, std::string_view message = "");

template <std::size_t size>
void copy_string(char16_t (&field)[size], const std::u16string& text) {
  field[text.copy(field, size - 1)] = 0;
}

}  // namespace spile::rfc::sdk::fake_sdk
