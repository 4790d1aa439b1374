#include "scan/ranges/key_range.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "scan/ranges/truncated_raw_key.hpp"

namespace spile::scan {
namespace {

using Kind = Bound::Kind;

int character_class(char16_t c) {
  if (is_digit(c)) return 1;
  if (c >= u'A' && c <= u'Z') return 2;
  return c >= u'a' && c <= u'z' ? 3 : 0;
}

bool satisfies(KeyView value, const Bound& bound) {
  switch (bound.kind) {
    case Kind::Equal:
      return value == bound.value;
    case Kind::Below:
      return value < bound.value;
    case Kind::UpTo:
      return value <= bound.value;
    case Kind::Above:
      return value > bound.value;
    case Kind::From:
      return value >= bound.value;
    default:
      return true;
  }
}

bool implies(const Bound& added, const Bound& old, bool any_order) {
  if (added.part != old.part) return false;
  if (old.kind == Kind::NotNull) return added.kind != Kind::Null;
  const bool same_side = (old.is_lower() && added.is_lower()) || (old.is_upper() && added.is_upper());
  if (!same_side && !(added.kind == Kind::Equal && (old.is_lower() || old.is_upper()))) return false;
  if (added.value == old.value) return satisfies(added.value, old) || added.kind == old.kind;
  return !any_order && satisfies(added.value, old) && is_order_certain(added.value, old.value);
}

}  // namespace

bool is_order_certain(KeyView a, KeyView b) {
  const auto [left, right] = std::ranges::mismatch(a, b);
  if (left == a.end() || right == b.end()) return a == b;
  return character_class(*left) != 0 && character_class(*left) == character_class(*right);
}

KeyRange KeyRange::with(std::size_t part, Bound::Kind kind, KeyView value) const {
  const Bound added{part, kind, std::u16string(value)};
  if (std::ranges::any_of(bounds_, [&](const Bound& old) { return implies(old, added, any_order_); }))
    return *this;
  KeyRange range(any_order_, {added});
  for (const Bound& old : bounds_) {
    if (!implies(added, old, any_order_)) range.bounds_.push_back(old);
  }
  return range;
}

bool KeyRange::is_fixed(std::size_t part) const {
  return std::ranges::any_of(bounds_, [&](const Bound& bound) {
    return bound.part == part && (bound.kind == Kind::Equal || bound.kind == Kind::Null);
  });
}

bool KeyRange::mentions(std::size_t part) const { return std::ranges::contains(bounds_, part, &Bound::part); }

std::size_t KeyRange::level() const {
  std::size_t part = 0;
  while (is_fixed(part)) ++part;
  return part;
}

bool KeyRange::has_room_below(std::size_t part, KeyView value) const {
  return std::ranges::none_of(
      bounds_, [&](const Bound& b) { return b.part == part && b.is_lower() && b.value >= value; });
}

bool KeyRange::has_room_from(std::size_t part, KeyView value) const {
  return std::ranges::all_of(
      bounds_, [&](const Bound& b) { return b.part != part || !b.is_upper() || satisfies(value, b); });
}

bool KeyRange::is_empty() const {
  for (const Bound& lower : bounds_) {
    for (const Bound& upper : bounds_) {
      const bool closed = lower.kind == Kind::From && upper.kind == Kind::UpTo;
      if (lower.is_lower() && upper.is_upper() && lower.part == upper.part && lower.value == upper.value &&
          !closed) {
        return true;
      }
    }
  }
  return false;
}

KeyRange::Fit KeyRange::fit(const KeyLayout& layout, KeyView key) const {
  Fit fit = Fit::Inside;
  for (const Bound& bound : bounds_) {
    const KeyView value = layout.part(key, bound.part);
    if (satisfies(value, bound) || is_truncated_raw(layout.parts[bound.part])) continue;
    const bool unordered = any_order_ && bound.kind != Kind::Equal && value != bound.value;
    if (!unordered && is_order_certain(value, bound.value)) return Fit::Outside;
    fit = Fit::InAnotherOrder;
  }
  return fit;
}

filter::Condition KeyRange::condition(const KeyLayout& layout) const {
  using filter::Op;
  constexpr Op operators[] = {Op::Eq, Op::Lt, Op::Le, Op::Gt, Op::Ge};
  auto ordered = bounds_;
  std::ranges::stable_sort(ordered, {}, &Bound::part);
  std::vector<filter::Condition> parts;
  for (const Bound& bound : ordered) {
    const KeyPart& part = layout.parts[bound.part];
    if (bound.kind <= Kind::From) {
      parts.push_back(
          filter::compare(*part.field, operators[static_cast<int>(bound.kind)], part.stored(bound.value)));
      continue;
    }
    const bool pattern = bound.kind == Kind::Like || bound.kind == Kind::NotLike;
    parts.push_back(pattern ? filter::like(*part.field, to_utf8(bound.value)) : filter::is_null(*part.field));
    parts.back().negated = bound.kind == Kind::NotLike || bound.kind == Kind::NotNull;
  }
  return filter::all(std::move(parts));
}

}  // namespace spile::scan
