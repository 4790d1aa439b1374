#pragma once

#include <optional>
#include <span>

#include "scan/ranges/key.hpp"

namespace spile::scan {

/// Maps the values of a key part to numbers, so that bounds can be extrapolated from recent values. A poor
/// estimate costs calls, never rows.
class KeyInterpolator {
 public:
  /// Nothing if the sorted `values` cannot be interpolated.
  static std::optional<KeyInterpolator> of(const Field& field, std::span<const KeyView> values);

  double distance(KeyView from, KeyView to) const;

  /// Nothing if the result would exceed the largest possible value.
  std::optional<std::u16string> advance(KeyView from, double units) const;

 private:
  FieldKind kind_ = FieldKind::Char;
  std::vector<std::u16string>
      alphabets_;  ///< the sorted characters of each significant position; empty for dates and times
};

}  // namespace spile::scan
