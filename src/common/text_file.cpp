#include "common/text_file.hpp"

#include <fmt/format.h>
#include <simdutf.h>

#include <system_error>

#include "common/encoding.hpp"
#include "common/workbook.hpp"
#include "platform/file.hpp"
#include "spile/error.hpp"

namespace spile {
namespace {

/// Nothing is guessed from character frequencies, since a wrong guess would change a key or a password.
const char* get_encoding(std::string_view bytes, bool allows_latin1) {
  const auto mark = simdutf::BOM::check_bom(bytes.data(), bytes.size());
  if (mark == simdutf::UTF16_LE || mark == simdutf::UTF16_BE) return "UTF-16";
  return allows_latin1 && mark != simdutf::UTF8 && !simdutf::validate_utf8(bytes) ? "ISO-8859-1" : "UTF-8";
}

}  // namespace

void throw_input_error(const std::filesystem::path& path, std::string_view problem, std::string remedy) {
  throw UsageError({fmt::format("{} {}", path.string(), problem), std::move(remedy)});
}

std::string read_text(const std::filesystem::path& path, bool latin1) {
  return decode_text(path, read_file_bytes(path), latin1);
}

std::string read_file_bytes(const std::filesystem::path& path) try {
  constexpr std::size_t max_file_bytes = std::size_t{64} << 20;
  const platform::File file(path, platform::File::Mode::Read);
  std::string text;
  for (char block[65536]; const std::size_t size = file.read_some(block);) {
    text.append(block, size);
    if (text.size() > max_file_bytes) throw_input_error(path, "is larger than 64 MB", "split it");
  }
  return text;
} catch (const std::system_error& error) {
  throw_input_error(path, "cannot be read: " + error.code().message(), "check the path");
}

std::string decode_text(const std::filesystem::path& path, std::string text, bool latin1) {
  if (is_workbook(text)) throw_input_error(path, "is a workbook", "save it as CSV UTF-8");
  const Transcoder decoder(get_encoding(text, latin1), "UTF-8");
  auto decoded = decoder.convert(std::move(text));
  if (!decoded || decoded->contains('\0')) throw_input_error(path, "is not in UTF-8", "save it as UTF-8");
  if (decoded->starts_with("\uFEFF")) decoded->erase(0, 3);
  return std::move(*decoded);
}

std::vector<std::string> split_lines(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    text.remove_prefix(lines.emplace_back(text.substr(0, text.find_first_of("\r\n"))).size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
  }
  return lines;
}

}  // namespace spile
