#include "targets/file/json_lines_source.hpp"

#include <fmt/format.h>
#include <simdutf.h>

#include <deque>
#include <nlohmann/json.hpp>

#include "common/index_range.hpp"
#include "common/text.hpp"
#include "targets/file/format_error.hpp"

namespace spile {
namespace {

/// Splits a flat JSON object without copying. Numbers keep their digits.
class FlatObjectSplitter {
 public:
  struct Member {
    std::string_view key;
    std::optional<std::string_view> value;
  };

  /// Returns false unless `line` is a flat object. A line feed must follow it in memory.
  bool split(std::string_view line) {
    members_.clear();
    unescaped_strings_.clear();
    position_ = std::to_address(line.begin());
    end_ = std::to_address(line.end());
    if (!simdutf::validate_utf8(position_, line.size()) || !consume('{')) return false;
    do {
      Member& member = members_.emplace_back();
      if (!consume('"') || !read_string(member.key) || !consume(':') || !read_value(member.value))
        return false;
    } while (consume(','));
    if (!consume('}')) return false;
    skip_spaces();
    return position_ == end_;
  }

  /// Valid as long as the line, and until the next split().
  std::span<const Member> get_members() const { return members_; }

 private:
  void skip_spaces() {
    while (*position_ == ' ' || *position_ == '\t' || *position_ == '\r') ++position_;
  }

  bool consume(char expected) {
    if (*position_ != expected) skip_spaces();
    if (*position_ != expected) return false;
    ++position_;
    return true;
  }

  /// From behind the opening quote.
  bool read_string(std::string_view& text) {
    const char* const start = position_;
    const char* position = start;
    bool has_escape = false;
    for (;; position += 2) {
      position = find_delimiter(position, '"', '\\');
      if (*position != '\\' || position + 1 == end_) break;
      has_escape = true;
    }
    if (*position != '"') return false;
    position_ = position + 1;
    text = {start, position};
    if (!has_escape) return true;
    auto json = nlohmann::json::parse(start - 1, position_, nullptr, false);
    if (!json.is_string()) return false;
    text = unescaped_strings_.emplace_back(std::move(json.get_ref<std::string&>()));
    return true;
  }

  bool read_value(std::optional<std::string_view>& value) {
    if (consume('"')) return read_string(value.emplace());
    const char* const start = position_;
    position_ = find_delimiter(start, ',', '}');
    const std::string_view text = trim({start, position_});
    if (text == "null") return true;
    value = text;
    return text == "true" || text == "false" || is_number(text);
  }

  /// The column's type decides whether the characters are in a valid order.
  static bool is_number(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](char character) {
      return (character >= '0' && character <= '9') || character == '.' || character == '-' ||
             character == '+' || character == 'e' || character == 'E';
    });
  }

  const char* position_ = nullptr;
  const char* end_ = nullptr;
  std::vector<Member> members_;
  std::deque<std::string> unescaped_strings_;
};

class JsonLinesSource final : public RowSource {
 public:
  JsonLinesSource(TextReader reader, const std::vector<std::string>& expected, std::string operation)
      : reader_(std::move(reader)), operation_(std::move(operation)) {
    reader_.consume_byte_order_mark();
    has_unconsumed_line_ = read_line();
    if (has_unconsumed_line_) {
      for (const auto& member : line_.get_members())
        layout_.columns.push_back({.name = std::string(member.key)});
    } else {
      for (const auto& name : expected) layout_.columns.push_back({.name = name});
    }
    selected_indices_ = make_index_range(layout_.columns.size());
  }

  const RecordLayout& layout() const override { return layout_; }

  bool select_columns(const std::vector<int>& indices) override {
    selected_indices_ = indices;
    return true;
  }

  /// A batch has the complete lines of one window.
  std::optional<RecordBatch> next() override try {
    if (!std::exchange(has_unconsumed_line_, false) && !read_line()) return std::nullopt;
    const RecordLayout selected = layout_.select(selected_indices_);
    std::vector<ColumnArrayBuilder> columns(selected.columns.begin(), selected.columns.end());
    RecordBatch rows;
    do {
      const auto members = line_.get_members();
      if (!std::ranges::equal(members, layout_.columns, {}, &FlatObjectSplitter::Member::key, &Column::name))
        throw_invalid("has other keys than the first");
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const auto& value = members[selected_indices_[i]].value;
        value ? columns[i].add_bytes(*value) : columns[i].add_null();
      }
      ++rows.count;
    } while (split_line());
    for (auto& column : columns) rows.columns.push_back(std::move(column).finish());
    return rows;
  } catch (const FormatError& error) {
    error.throw_for(operation_);
  }

 private:
  [[noreturn]] void throw_invalid(std::string_view problem) const {
    throw DataError({.problem = fmt::format("cannot {}: line {} {}", operation_, line_number_, problem)});
  }

  /// As split_line(), but it extends the window. Returns false at the end of the file.
  bool read_line() {
    while (!split_line()) {
      if (!reader_.extend_window()) return false;
    }
    return true;
  }

  /// Consumes the next line that is not blank, unless it is incomplete in the window.
  bool split_line() {
    for (;;) {
      const std::string_view window = reader_.get_window();
      const std::string_view text = window.substr(0, window.find('\n'));
      if (text.size() == window.size()) return false;
      reader_.consume_prefix(text.size() + 1);
      ++line_number_;
      if (line_.split(text)) return true;
      if (!trim(text).empty()) throw_invalid("is not a flat JSON object");
    }
  }

  TextReader reader_;
  std::string operation_;
  std::int64_t line_number_ = 0;
  FlatObjectSplitter line_;
  bool has_unconsumed_line_ = false;
  RecordLayout layout_;
  std::vector<int> selected_indices_;
};

}  // namespace

std::unique_ptr<RowSource> read_json_lines(TextReader reader, const std::vector<std::string>& expected,
                                           const std::string& operation) try {
  return std::make_unique<JsonLinesSource>(std::move(reader), expected, operation);
} catch (const FormatError& error) {
  error.throw_for(operation);
}

}  // namespace spile
