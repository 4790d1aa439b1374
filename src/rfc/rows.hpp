#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "common/buffer.hpp"

namespace spile::rfc {

/// ABAP's elementary types, by the letter that metadata gives them.
enum class Type : char {
  Char = 'C',
  Numc = 'N',
  Date = 'D',
  Time = 'T',
  Int1 = 'b',
  Int2 = 's',
  Int4 = 'I',
  Int8 = '8',
  Float = 'F',
  Raw = 'X',
  Packed = 'P',
  String = 'g',   ///< only as a parameter of its own
  XString = 'y',  ///< likewise
};

struct Component {
  std::string name;  ///< empty for a scalar parameter
  Type type = Type::Char;
  std::size_t length = 0;  ///< characters for Char and Numc, bytes for Raw and Packed; otherwise implied
  int decimals = 0;
  std::size_t offset = 0;  ///< in bytes; Layout raises it to the next free aligned offset

  std::size_t bytes() const;  ///< zero for a string
};

/// A flat structure as a Unicode, little-endian system lays it out.
class Layout {
 public:
  Layout() = default;
  Layout(std::initializer_list<Component> components) : Layout(std::vector(components)) {}
  explicit Layout(std::vector<Component> components);

  const std::vector<Component>& components() const { return components_; }
  const Component& operator[](std::string_view name) const;
  std::size_t width() const { return width_; }

  bool is_scalar() const { return components_.size() == 1 && components_[0].name.empty(); }
  /// A String or XString: its one row is as wide as its value, which for String is UTF-8 and one NUL.
  bool is_string() const { return components_.size() == 1 && width_ == 0; }

 private:
  std::vector<Component> components_;
  std::size_t width_ = 0;
};

/// Rows of one layout, in that binary form whichever transport carried them. A scalar or a structure is one
/// row. A reply's rows may be wider than the layout, since releases append components.
class Rows {
 public:
  Rows() = default;
  explicit Rows(Layout layout) : layout_(std::move(layout)), width_(layout_.width()) {}

  const Layout& layout() const { return layout_; }
  std::size_t width() const { return width_; }
  std::size_t size() const { return width_ == 0 ? 0 : bytes_.size() / width_; }
  const std::uint8_t* row(std::size_t index) const { return bytes_.data() + index * width_; }

  /// Adds a row of initial values and returns its index.
  std::size_t add();

  /// Sets a component from UTF-8, or from the decimal digits of a number. Throws UsageError if it does not
  /// fit.
  void set(std::size_t row, std::string_view component, std::string_view value);
  void set(std::size_t row, const Component& component, std::string_view value);

  /// A component as UTF-8 without trailing spaces; numbers as plain decimals, bytes as upper-case hex.
  /// Empty if there is no such row, or the rows are too narrow to hold it.
  std::string text(std::size_t row, std::string_view component = "") const;
  std::string text(std::size_t row, const Component& component) const;

  /// Like text(), as UTF-16. Preserves lone surrogates, which a WHERE condition may contain.
  std::u16string units(std::size_t row, const Component& component) const;

  /// An integer or NUMC component.
  std::int64_t integer(std::size_t row, std::string_view component = "") const;

  /// For transports: resizes to `count` rows of `width` bytes and returns a pointer to the first.
  std::uint8_t* resize(std::size_t count, std::size_t width);
  Buffer& bytes() { return bytes_; }
  const Buffer& bytes() const { return bytes_; }

  /// Removes all rows and sets `layout`, keeping the allocation.
  void reset(const Layout& layout);

 private:
  Layout layout_;
  std::size_t width_ = 0;
  Buffer bytes_;
};

/// A table whose row is one string, such as ET_DATA. The lines are valid UTF-8, one after another.
struct Lines {
  Buffer text;
  std::vector<std::uint32_t> ends;

  std::size_t size() const { return ends.size(); }
  std::string_view operator[](std::size_t index) const {
    const std::uint32_t start = index == 0 ? 0 : ends[index - 1];
    return {text.data<char>() + start, ends[index] - start};
  }
};

}  // namespace spile::rfc
