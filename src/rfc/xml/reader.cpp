#include "rfc/xml/reader.hpp"

#include <bit>
#include <charconv>

#include "rfc/native/bytes.hpp"

namespace spile::rfc::xml {
namespace {

using native::throw_protocol_error;

constexpr std::string_view cdata = "<![CDATA[";

char32_t resolve_reference(std::string_view name) {
  if (name.starts_with('#')) {
    const bool hex = name.starts_with("#x") || name.starts_with("#X");
    name.remove_prefix(hex ? 2 : 1);
    std::uint32_t code = 0;
    const char* end = std::to_address(name.end());
    const auto [rest, error] = std::from_chars(std::to_address(name.begin()), end, code, hex ? 16 : 10);
    if (error == std::errc() && rest == end && code <= 0x10ffff) return code;
  } else {
    constexpr std::pair<std::string_view, char> named[] = {
        {"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}};
    for (const auto& [known, character] : named) {
      if (name == known) return character;
    }
  }
  throw_protocol_error("XML holds an unknown character reference");
}

void append_utf8(std::string& out, char32_t code) {
  const int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  out += static_cast<char>(tail == 0 ? code : 0xff80 >> tail | code >> 6 * tail);
  for (int i = tail - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
}

}  // namespace

std::string_view Reader::take_until(std::string_view end) {
  const std::size_t size = end.size() == 1 ? rest_.find(end[0]) : rest_.find(end);
  if (size == rest_.npos) throw_protocol_error("XML ends early");
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size + end.size());
  return taken;
}

std::optional<std::string_view> Reader::enter() {
  if (self_closed_) {
    self_closed_ = false;
    return std::nullopt;
  }
  for (;;) {
    if (!rest_.starts_with('<')) rest_.remove_prefix(std::min(rest_.find('<'), rest_.size()));
    if (rest_.size() < 3) throw_protocol_error("XML ends early");
    if (rest_[1] != '?' && rest_[1] != '!') break;
    if (rest_[1] == '!' && !rest_.starts_with("<!--") && !rest_.starts_with(cdata)) {
      throw_protocol_error("XML holds a document type");
    }
    take_until(rest_[1] == '?' ? "?>" : rest_[2] == '-' ? "-->" : "]]>");
  }

  if (rest_[1] == '/') {
    rest_.remove_prefix(2);
    if (depth_ == 0 || !rest_.starts_with(open_[depth_ - 1])) throw_protocol_error("XML elements overlap");
    rest_.remove_prefix(open_[--depth_].size());
    if (rest_.starts_with('>')) {
      rest_.remove_prefix(1);
    } else if (take_until(">").find_first_not_of(" \t\r\n") != rest_.npos) {
      throw_protocol_error("XML elements overlap");
    }
    return std::nullopt;
  }

  std::size_t at = 1, local = 0;
  for (; at < rest_.size() && rest_[at] != '>' && rest_[at] != '/' && std::uint8_t(rest_[at]) > ' '; ++at) {
    if (rest_[at] == ':') local = at;
  }
  const std::string_view name = rest_.substr(1, at - 1);
  for (; at < rest_.size() && rest_[at] != '>'; ++at) {
    if (rest_[at] == '"' || rest_[at] == '\'') at = std::min(rest_.find(rest_[at], at + 1), rest_.size());
  }
  if (at >= rest_.size()) throw_protocol_error("XML ends early");
  self_closed_ = rest_[at - 1] == '/';
  rest_.remove_prefix(at + 1);
  if (!self_closed_) {
    if (depth_ == open_.size()) throw_protocol_error("XML is nested too deeply");
    open_[depth_++] = name;
  }
  return name.substr(local);
}

void Reader::append_decoded(std::string_view text) {
  for (std::size_t start; (start = text.find('&')) != text.npos;) {
    const std::size_t end = text.find(';', start);
    if (end == text.npos) throw_protocol_error("XML holds a bare ampersand");
    decoded_ += text.substr(0, start);
    append_utf8(decoded_, resolve_reference(text.substr(start + 1, end - start - 1)));
    text.remove_prefix(end + 1);
  }
  decoded_ += text;
}

std::string_view Reader::text() {
  if (self_closed_) return "";
  decoded_.clear();
  for (;;) {
    const std::string_view run = rest_.substr(0, rest_.find('<'));
    rest_.remove_prefix(run.size());
    const bool continues = rest_.starts_with("<!");
    if (!continues && decoded_.empty() && !run.contains('&')) return run;
    append_decoded(run);
    if (rest_.starts_with(cdata)) {
      rest_.remove_prefix(cdata.size());
      decoded_ += take_until("]]>");
    } else if (rest_.starts_with("<!--")) {
      take_until("-->");
    } else {
      return decoded_;
    }
  }
}

void Reader::leave() {
  while (enter()) leave();
}

std::u16string to_utf16_lenient(std::string_view text) {
  constexpr char32_t min_code_point[] = {0, 0, 0x80, 0x800, 0x10000};
  constexpr char16_t lone_surrogate = 0xdfff;
  std::u16string result;
  while (!text.empty()) {
    const std::uint8_t lead = text[0];
    const std::size_t ones = std::countl_one(lead), size = std::max<std::size_t>(ones, 1);
    bool valid = ones != 1 && ones <= 4 && size <= text.size();
    char32_t code = lead & 0x7f >> ones;
    for (std::size_t i = 1; valid && i < size; ++i) {
      valid = (text[i] & 0xc0) == 0x80;
      code = code << 6 | (text[i] & 0x3f);
    }
    valid = valid && code >= min_code_point[size] && code <= 0x10ffff;
    if (!valid) {
      result += lone_surrogate;
    } else if (code < 0x10000) {
      result += static_cast<char16_t>(code);
    } else {
      result += static_cast<char16_t>(0xd7c0 + (code >> 10));
      result += static_cast<char16_t>(0xdc00 + (code & 0x3ff));
    }
    text.remove_prefix(valid ? size : 1);
  }
  return result;
}

}  // namespace spile::rfc::xml
