#include "targets/rows/lines.hpp"

#include <cmath>

namespace spile {
namespace {

using enum ColumnType;

/// A short string that is copied with one fixed-size memcpy, including the bytes after it.
class Literal {
 public:
  explicit Literal(std::string_view text) : size_(text.size()) {
    bytes_.reserve(size_);
    bytes_.append(text.data(), size_);
  }
  std::size_t size() const { return size_; }
  char* write(char* out) const {
    size_ <= 16 ? std::memcpy(out, bytes_.data(), 16) : std::memcpy(out, bytes_.data(), size_);
    return out + size_;
  }

 private:
  Buffer bytes_;
  std::size_t size_;
};

class TextWriter {
 public:
  explicit TextWriter(const LineFormat& format) : format_(format) {
    for (int byte = 0; byte < 256; ++byte) escaped_[byte] = format.escapes[byte].empty() ? 0 : 1;
  }

  bool needs_escapes(std::string_view text) const {
    std::uint8_t found = 0;
    for (const unsigned char byte : text) found |= escaped_[byte];
    return found != 0;
  }

  /// `to_plain_string` if the text is known to need no escapes; `limit` is the end of the memory that it lies
  /// in.
  char* write_text(char* out, std::string_view text, bool plain, const char* limit) const {
    plain = plain || !needs_escapes(text);
    const bool quoted = format_.quote != 0 && (format_.always_quote || !plain || text.empty());
    *out = format_.quote;
    out += quoted ? 1 : 0;
    if (plain && text.size() <= 32 && limit - text.data() >= 32) {
      std::memcpy(out, text.data(), 32);
      out += text.size();
    } else if (plain) {
      out = std::ranges::copy(text, out).out;
    } else {
      for (const unsigned char byte : text) {
        if (escaped_[byte] != 0) {
          out = std::ranges::copy(format_.escapes[byte], out).out;
        } else {
          *out++ = static_cast<char>(byte);
        }
      }
    }
    *out = format_.quote;
    return out + (quoted ? 1 : 0);
  }

 private:
  const LineFormat& format_;
  std::array<std::uint8_t, 256> escaped_{};
};

/// How one column of one batch is written.
struct ColumnPlan {
  const Column& column;
  const ColumnArray& cells;
  Literal prefix;
  bool plain = false;
  bool quoted = false;                 ///< for a scalar
  bool may_contain_separator = false;  ///< for a scalar
  const char* limit = nullptr;
};

}  // namespace

void LineFormat::set_separator(std::size_t count, std::string_view separator, std::string_view first) {
  prefixes.assign(count, std::string(separator));
  if (count > 0) prefixes[0] = first;
}

void LineFormat::append(Buffer& out, const RecordLayout& layout, const RecordBatch& rows) const {
  if (rows.count == 0) return;
  const TextWriter writer(*this);
  const Literal null_text(null);
  const Literal end(line_end);
  const bool scalars_need_quotes =
      writer.needs_escapes("-:+=/") || writer.needs_escapes({&values.decimal_mark, 1});
  std::vector<ColumnPlan> plans;
  std::size_t capacity = 0;
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    ColumnPlan& plan = plans.emplace_back(layout.columns[i], rows.columns[i], Literal(prefixes[i]));
    const ColumnType type = plan.column.type;
    plan.quoted = always_quote && (type == Date || type == Time || type == Timestamp);
    plan.may_contain_separator = scalars_need_quotes;
    capacity += (plan.prefix.size() + null.size() + binary_prefix.size() + 8) * rows.count;
    if (plan.column.is_variable_length()) {
      const std::string_view all = plan.cells.bytes(0, rows.count);
      plan.plain = type == Binary || !writer.needs_escapes(all);
      plan.limit = all.data() + all.size();
      capacity += all.size() * (plan.plain ? 2 : 6);
    } else {
      capacity += max_scalar_length * rows.count;
    }
  }
  const std::size_t start = out.size();
  char* const first = reinterpret_cast<char*>(out.extend(capacity + end.size() * rows.count));
  char* at = first;
  for (std::int64_t row = 0; row < rows.count; ++row) {
    for (const ColumnPlan& plan : plans) {
      at = plan.prefix.write(at);
      if (plan.cells.is_null(row)) {
        at = null_text.write(at);
      } else if (plan.column.type == Text || plan.column.type == Number) {
        at = writer.write_text(at, plan.cells.bytes(row), plan.plain, plan.limit);
      } else if (plan.column.type == Binary) {
        const bool quoted =
            quote != 0 && (always_quote || plan.may_contain_separator || plan.cells.bytes(row).empty());
        at = std::ranges::copy(binary_prefix, at).out;
        if (quoted) *at++ = quote;
        at = write_binary(at, plan.cells.bytes(row), values.base64);
        if (quoted) *at++ = quote;
      } else {
        const bool quoted = plan.quoted || plan.may_contain_separator ||
                            (always_quote && plan.column.type == Real &&
                             !std::isfinite(plan.cells.get_real(plan.column, row)));
        if (quoted) *at++ = quote;
        at = write_scalar(at, plan.column, plan.cells, row, values);
        if (quoted) *at++ = quote;
      }
    }
    at = end.write(at);
  }
  out.resize(start + (at - first));
}

std::string LineFormat::text(std::string_view value) const {
  std::string out(6 * value.size() + 2, '\0');
  out.resize(TextWriter(*this).write_text(out.data(), value, false, std::to_address(value.begin())) -
             out.data());
  return out;
}

LineFormat make_tsv_format(std::size_t columns) {
  LineFormat format{.null = "\\N", .values = {.sql = true}};
  format.set_separator(columns, "\t");
  format.escapes['\\'] = "\\\\";
  format.escapes['\t'] = "\\t";
  format.escapes['\n'] = "\\n";
  format.escapes['\r'] = "\\r";
  format.escapes[0] = "\\0";
  return format;
}

}  // namespace spile
