#include <algorithm>

#include "common/text.hpp"
#include "tests/connections/fake_sdk/fake_sdk.hpp"

namespace spile::rfc::sdk::fake_sdk {

Code set_error(ErrorInfo* error, Code code, std::string_view message) {
  *error = {.code = code};
  copy_string(error->message, to_utf16(message));
  return code;
}

Container* Container::member(const std::u16string& name) {
  const auto found =
      std::ranges::find_if(description->members, [&](const auto& known) { return known.name == name; });
  if (found == description->members.end()) return nullptr;
  members[name].description = static_cast<const Description*>(found->row_type);
  return &members[name];
}

namespace {

template <class Action>
Code with_member(Container* container, Text name, ErrorInfo* error, Action action) {
  Container* member = container->member(name);
  return set_error(error, member == nullptr ? Code::InvalidParameter : action(*member));
}

}  // namespace

ENTRY_POINT Code RfcGetParameterCount(Description* function, unsigned* count, ErrorInfo* error) {
  *count = function->members.size();
  return set_error(error);
}

ENTRY_POINT Code RfcGetParameterDescByIndex(Description* function, unsigned index,
                                            ParameterDescription* parameter, ErrorInfo* error) {
  *parameter = function->members.at(index);
  return set_error(error);
}

ENTRY_POINT Code RfcGetFieldCount(Description* type, unsigned* count, ErrorInfo* error) {
  return RfcGetParameterCount(type, count, error);
}

ENTRY_POINT Code RfcGetFieldDescByIndex(Description* type, unsigned index, FieldDescription* field,
                                        ErrorInfo* error) {
  const ParameterDescription& member = type->members.at(index);
  *field = {.type = member.type, .wide_bytes = member.wide_bytes};
  copy_string(field->name, member.name);
  return set_error(error);
}

ENTRY_POINT Container* RfcCreateFunction(Description* function, ErrorInfo* error) {
  set_error(error);
  return new Container{function};
}

ENTRY_POINT Code RfcDestroyFunction(Container* function, ErrorInfo* error) {
  delete function;
  return set_error(error);
}

ENTRY_POINT Code RfcSetParameterActive(Container* function, Text name, int active, ErrorInfo* error) {
  return with_member(function, name, error,
                     [&](Container& member) { return member.active = active != 0, Code::Ok; });
}

ENTRY_POINT Code RfcGetStructure(Container* container, Text name, Container** found, ErrorInfo* error) {
  return with_member(container, name, error, [&](Container& member) { return *found = &member, Code::Ok; });
}

ENTRY_POINT Code RfcGetTable(Container* container, Text name, Container** found, ErrorInfo* error) {
  return RfcGetStructure(container, name, found, error);
}

ENTRY_POINT Code RfcGetRowCount(Container* table, unsigned* count, ErrorInfo* error) {
  *count = table->rows.size();
  return set_error(error);
}

ENTRY_POINT Code RfcMoveTo(Container* table, unsigned index, ErrorInfo* error) {
  table->current = index;
  return set_error(error);
}

ENTRY_POINT Container* RfcGetCurrentRow(Container* table, ErrorInfo* error) {
  set_error(error);
  return &table->rows.at(table->current);
}

ENTRY_POINT Container* RfcAppendNewRow(Container* table, ErrorInfo* error) {
  set_error(error);
  return &table->rows.emplace_back(table->description);
}

ENTRY_POINT Code RfcGetChars(Container* container, Text name, char16_t* destination, unsigned capacity,
                             ErrorInfo* error) {
  return with_member(container, name, error, [&](const Container& member) {
    std::fill(destination + member.text.copy(destination, capacity), destination + capacity, u' ');
    return member.text.size() > capacity ? Code::BufferTooSmall : Code::Ok;
  });
}

ENTRY_POINT Code RfcGetString(Container* container, Text name, char16_t* destination, unsigned capacity,
                              unsigned* length, ErrorInfo* error) {
  return with_member(container, name, error, [&](const Container& member) {
    *length = member.text.size();
    destination[member.text.copy(destination, capacity - 1)] = 0;
    return *length >= capacity ? Code::BufferTooSmall : Code::Ok;
  });
}

ENTRY_POINT Code RfcSetString(Container* container, Text name, Text value, unsigned length,
                              ErrorInfo* error) {
  return with_member(container, name, error,
                     [&](Container& member) { return member.text.assign(value, length), Code::Ok; });
}

}  // namespace spile::rfc::sdk::fake_sdk
