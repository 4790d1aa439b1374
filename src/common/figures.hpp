#pragma once

#include <algorithm>

#include "spile/figures.hpp"

namespace spile {

/// Adds the counts, times and new notes of `part`.
inline void add_figures(Figures& total, const Figures& part) {
  for (const auto count : {&Figures::rows, &Figures::rows_received, &Figures::calls, &Figures::retries,
                           &Figures::bytes, &Figures::recovered_values, &Figures::changed_keys,
                           &Figures::appeared_keys, &Figures::vanished_keys}) {
    total.*count += part.*count;
  }
  total.sap_seconds += part.sap_seconds;
  total.converting_seconds += part.converting_seconds;
  for (const auto& note : part.notes) {
    if (!std::ranges::contains(total.notes, note)) total.notes.push_back(note);
  }
}

}  // namespace spile
