#include "scan/rows/long_texts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "catalog/long_texts.hpp"
#include "scan/call/interface.hpp"
#include "scan/rows/text_format.hpp"

namespace spile::scan {
namespace {

constexpr std::array<std::string_view, 4> key_names{"TDOBJECT", "TDNAME", "TDID", "TDSPRAS"};
using TextKey = std::array<std::string, key_names.size()>;

/// A page may take this many times its expected size.
constexpr std::size_t page_size_tolerance = 4;
constexpr std::size_t min_page_bytes = std::size_t{8} << 20;
/// A page of this many rows cannot shrink.
constexpr std::size_t min_text_page_rows = 2;

/// The message's own text holds the key, which may be masked.
std::string describe_message(const std::string& number) {
  return fmt::format("{} {} (message {})", long_text_function,
                     number == "TD 600" ? "does not find its text" : "cannot read its text", number);
}

}  // namespace

struct LongTextReader::Text {
  TextKey key;
  std::vector<TextLine> lines;
  std::string error;

  /// SAP returns a key that it cannot read as it was sent, which looks like one empty line.
  bool may_have_failed() const { return lines.empty() || (lines.size() == 1 && lines[0].content.empty()); }
};

LongTextReader::LongTextReader(ConnectionPool& pool) {
  call::Interface interface(pool, long_text_function);
  line_layout_ = interface.parameter("TEXT_LINES").layout;
  message_layout_ = interface.parameter("MESSAGES").layout;
}

rfc::Call LongTextReader::make_call(rfc::Rows keys) const {
  rfc::Call request{.function = std::string(long_text_function)};
  request.add("TEXT_LINES", rfc::Parameter::Role::Table, std::move(keys))
      .add("MESSAGES", rfc::Parameter::Role::Table, rfc::Rows(message_layout_));
  return request;
}

void LongTextReader::check_authorization(ConnectionPool& pool) const {
  rfc::Reply reply;
  pool.call(make_call(rfc::Rows(line_layout_)), reply);
}

std::string LongTextReader::read_lines(ScanContext& context, std::span<Text* const> texts,
                                       std::size_t max_reply_bytes) const {
  ConnectionPool& pool = context.catalog.pool();
  const std::string client = pool.system().client;
  rfc::Rows keys(line_layout_);
  std::map<TextKey, Text*> texts_by_key;
  for (Text* text : texts) {
    const std::size_t row = keys.add();
    keys.set(row, "MANDT", client);
    for (const auto& [name, value] : std::views::zip(key_names, text->key)) keys.set(row, name, value);
    text->lines.clear();
    texts_by_key[text->key] = text;
  }
  rfc::Call request = make_call(std::move(keys));
  request.max_reply_bytes = max_reply_bytes;
  rfc::Reply reply;
  pool.call(request, reply, {context.stop.get_token(), &context.call_stats});

  // COUNTER is not reliable, so the lines of a text count in the order of the table.
  const rfc::Rows& lines = reply["TEXT_LINES"];
  for (std::size_t row = 0; row < lines.size(); ++row) {
    TextKey key;
    for (const auto& [name, value] : std::views::zip(key_names, key)) value = lines.text(row, name);
    const auto text = texts_by_key.find(key);
    if (text == texts_by_key.end()) {
      throw DataError(
          {.problem = fmt::format("{} returned a text that was not requested", long_text_function),
           .remedy = "inspect its result with `spile call RFC_READ_TEXT`"});
    }
    text->second->lines.push_back({lines.text(row, "TDFORMAT"), lines.text(row, "TDLINE")});
  }
  const rfc::Rows& messages = reply["MESSAGES"];
  for (std::size_t row = 0; row < messages.size(); ++row) {
    if (const std::string type = messages.text(row, "TYPE"); type == "E" || type == "A" || type == "X")
      return describe_message(messages.text(row, "ID") + " " + messages.text(row, "NUMBER"));
  }
  return "";
}

/// A message does not hold the whole key, so the texts that may have failed are bisected.
void LongTextReader::read_batch(ScanContext& context, std::span<Text* const> texts,
                                std::size_t max_reply_bytes) const {
  std::string error = read_lines(context, texts, max_reply_bytes);
  if (error.empty()) return;
  std::vector<Text*> candidates(std::from_range, texts | std::views::filter(&Text::may_have_failed));
  if (candidates.empty()) candidates.assign_range(texts);
  if (candidates.size() == 1) {
    candidates.front()->error = std::move(error);
    return;
  }
  const std::size_t middle = candidates.size() / 2;
  read_batch(context, std::span(candidates).first(middle), max_reply_bytes);
  read_batch(context, std::span(candidates).subspan(middle), max_reply_bytes);
}

void LongTextReader::read(ScanContext& context, Rowset& rowset, PageResponse& into) const {
  const Plan& plan = context.plan;
  const bool can_shrink = rowset.rows.size() > min_text_page_rows;
  const std::size_t max_page_bytes =
      std::max(min_page_bytes, rowset.rows.size() * expected_text_bytes * page_size_tolerance);
  rfc::Lines& cells = into.reply.lines;
  cells.text.resize(0);
  cells.ends.clear();
  into.keys.resize(rowset.rows.size(), plan.key.width);
  for (const auto rows : rowset.rows | std::views::chunk(texts_per_call)) {
    std::vector<Text> texts(rows.size());
    std::vector<Text*> batch;
    for (const auto& [row, text] : std::views::zip(rows, texts)) {
      for (const auto& [name, value] : std::views::zip(key_names, text.key))
        value = rowset.stored(context, plan.table->field(name), row);
      batch.push_back(&text);
    }
    read_batch(context, batch,
               can_shrink ? context.max_reply_bytes / page_size_tolerance : Query().max_reply_bytes);
    for (const auto& [row, text] : std::views::zip(rows, texts)) {
      if (!text.error.empty()) rowset.failures.emplace(row, std::move(text.error));
      const std::string content = to_plain_text(text.lines);
      std::ranges::copy(rowset.key(row), into.keys.at(cells.size()));
      cells.text.append(content.data(), content.size());
      cells.ends.push_back(static_cast<std::uint32_t>(cells.text.size()));
    }
    if (can_shrink && cells.text.size() > max_page_bytes) {
      throw ConnectionError(ConnectionError::Cause::TooLarge,
                            {.problem = "the long texts of a page exceed its share of --memory"});
    }
  }
  into.page.assign_lines(cells.text.data<char>(), cells.ends, 1, "");
}

}  // namespace spile::scan
