#pragma once

#include "scan/ranges/key.hpp"

namespace spile::scan {

/// A condition on one part of the key.
struct Bound {
  enum class Kind { Equal, Below, UpTo, Above, From, Null, NotNull, Like, NotLike };

  std::size_t part = 0;
  Kind kind = Kind::Equal;
  std::u16string value;  ///< as KeyPart encodes it, or a pattern

  bool is_lower() const { return kind == Kind::Above || kind == Kind::From; }
  bool is_upper() const { return kind == Kind::Below || kind == Kind::UpTo; }
  bool operator==(const Bound&) const = default;
};

/// Whether every collation orders `a` and `b` as ABAP does. That is assumed only if their first differing
/// characters are both digits, both upper-case or both lower-case letters.
bool is_order_certain(KeyView a, KeyView b);

/// A range of keys: usually fixed leading parts and bounds on the next one, which an index serves directly.
///
/// A range is only split by a condition and its negation, and keeps each earlier bound unless a new one
/// implies it in every collation. So the ranges partition the keys exactly, whatever the collation.
class KeyRange {
 public:
  KeyRange() = default;
  /// With `any_order`, no bound is dropped as implied by another.
  explicit KeyRange(bool any_order, std::vector<Bound> bounds = {})
      : any_order_(any_order), bounds_(std::move(bounds)) {}

  KeyRange with(std::size_t part, Bound::Kind kind, KeyView value = {}) const;
  const std::vector<Bound>& bounds() const { return bounds_; }

  bool is_fixed(std::size_t part) const;
  bool mentions(std::size_t part) const;
  /// The first part that is not fixed.
  std::size_t level() const;
  /// Whether, in ABAP's order, the range can hold keys below `value`, or from `value` on.
  bool has_room_below(std::size_t part, KeyView value) const;
  bool has_room_from(std::size_t part, KeyView value) const;
  /// Whether its bounds contradict each other in every collation.
  bool is_empty() const;

  enum class Fit { Inside, InAnotherOrder, Outside };
  Fit fit(const KeyLayout& layout, KeyView key) const;

  filter::Condition condition(const KeyLayout& layout) const;

 private:
  bool any_order_ = false;
  std::vector<Bound> bounds_;  ///< newest first, as a database may use only the first of two for its index
};

}  // namespace spile::scan
