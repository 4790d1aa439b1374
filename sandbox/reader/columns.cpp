#include "sandbox/reader/columns.hpp"

#include <algorithm>

#include "sandbox/data/record.hpp"
#include "sandbox/data/values.hpp"
#include "sandbox/failure.hpp"
#include "sandbox/functions/xml.hpp"

namespace spile::sandbox {
namespace {

std::vector<const Field*> choose_fields(const Table& table, const std::vector<std::string>& names,
                                        Profile profile) {
  std::vector<const Field*> fields;
  if (names.empty() || profile == Profile::Class1) {
    for (const auto& field : table.fields) {
      if (names.empty() || std::ranges::contains(names, field.name)) fields.push_back(&field);
    }
    return fields;
  }
  for (const auto& name : names) {
    const auto found = std::ranges::find(table.fields, name, &Field::name);
    if (found == table.fields.end() && profile == Profile::Classic) throw make_exception("FIELD_NOT_VALID");
    if (found == table.fields.end()) return {};
    fields.push_back(&*found);
  }
  return fields;
}

}  // namespace

Columns::Columns(const StoredTable& table, const ReaderCall& call, const Reader& reader,
                 const Settings& settings, std::u16string delimiter)
    : settings_(settings),
      profile_(reader.behaviour.value_or(settings.profile)),
      delimiter_(encode_wtf8(delimiter)) {
  const std::vector<std::string> all;
  const auto& names = reader.fields == Reader::Fields::Chosen ? call.fields : all;
  for (const Field* field : choose_fields(table, names, profile_)) {
    if (is_string(*field) && profile_ != Profile::Classic && !call.et_data) {
      // Class-1 then sets its delimiters too far right, where the values overwrite them.
      if (profile_ == Profile::Class1 && !delimiter.empty()) delimiter = u" ";
      continue;
    }
    if (!columns_.empty()) empty_row_ += delimiter;
    const Slot slot = is_string(*field) ? Slot{} : make_slot(*field, profile_, reader.whole_numbers);
    columns_.push_back({field, table.index_of(*field), slot, width(), get_initial_value(*field)});
    empty_row_.append(slot.width, u' ');
    cells_.resize(std::max<std::size_t>(cells_.size(), columns_.back().index + 1));
  }
  if (columns_.empty()) throw make_exception("TABLE_WITHOUT_DATA", "AD", "718", table.name);
}

void Columns::split_record(std::string_view record) {
  RecordCursor cursor(std::to_address(record.begin()));
  for (auto& cell : cells_) cell = cursor.next();
}

std::u16string_view Columns::format_fixed_row(std::string_view record) {
  split_record(record);
  row_ = empty_row_;
  for (const auto& column : columns_)
    write_slot(column.slot, get_value(column), settings_.guesses, &row_[column.offset]);
  return row_;
}

std::size_t Columns::append_line(std::string_view record, std::string& xml) {
  split_record(record);
  line_.clear();
  for (const auto& column : columns_) {
    append_display(*column.field, get_value(column), profile_, settings_, line_);
    for (const char c : delimiter_) line_ += c;
  }
  if (line_ != delimiter_) line_.resize(line_.size() - delimiter_.size());
  xml += "<item><LINE>";
  append_xml(line_, xml);
  xml += "</LINE></item>";
  return line_.size();
}

}  // namespace spile::sandbox
