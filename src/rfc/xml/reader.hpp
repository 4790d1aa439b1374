#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace spile::rfc::xml {

/// Pull parser for SAP's XML, which builds no tree. Unlike a general parser it keeps every character
/// as it is, control characters and carriage returns too, since they are a table's data.
/// Throws ConnectionError with the cause Protocol.
class Reader {
 public:
  explicit Reader(std::string_view document) : rest_(document) {}

  /// Enters the next child of the current element and gives its name without prefix. If there is none, it
  /// leaves the current element.
  std::optional<std::string_view> enter();

  /// The text from here to the next tag, valid until the next call. A lone surrogate takes three bytes.
  std::string_view text();

  /// Leaves the current element, skipping what is left of it.
  void leave();

 private:
  std::string_view take_until(std::string_view end);
  void append_decoded(std::string_view text);

  std::string_view rest_;
  std::array<std::string_view, 32> open_;
  std::size_t depth_ = 0;
  bool self_closed_ = false;
  std::string decoded_;
};

/// Converts a Reader's text that is not valid UTF-8. Lone surrogates are preserved, and any other invalid
/// byte becomes one, so that the value is reported as invalid.
std::u16string to_utf16_lenient(std::string_view text);

}  // namespace spile::rfc::xml
