#pragma once

#include <string>
#include <string_view>

#include "sandbox/settings.hpp"
#include "spile/table.hpp"

namespace spile::sandbox {

/// A field's format and width in a row of DATA.
struct Slot {
  enum class Form { Text, RightNumber, LeftNumber, Float, DecimalFloat };
  Form form = Form::Text;
  int width = 0;
  int reported_width = 0;  ///< what FIELDS says
};

Slot make_slot(const Field& field, Profile profile, bool whole_numbers);

/// Writes a canonical value into a space-filled slot, with the same truncation as SAP.
void write_slot(const Slot& slot, std::string_view value, const Guesses& guesses, char16_t* out);

/// Appends a canonical value as ET_DATA shows it.
void append_display(const Field& field, std::string_view value, Profile profile, const Settings& settings,
                    std::string& line);

/// ABAP's letter for the field's type.
char get_type_letter(const Field& field);

}  // namespace spile::sandbox
