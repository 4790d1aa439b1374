#include "rfc/sdk/invocation.hpp"

#include <simdutf.h>

#include <algorithm>

#include "common/text.hpp"
#include "platform/process.hpp"
#include "rfc/failure.hpp"

namespace spile::rfc::sdk {
namespace {

/// A component of the caller's layout, and the field that SAP has for it.
struct FieldMapping {
  const Component* component;
  std::u16string name;
  DataType type;
  std::size_t bytes;

  /// Whether the SDK can copy the characters directly into the row.
  bool is_text() const {
    const auto text_types = {Type::Char, Type::Numc, Type::Date, Type::Time};
    const auto sdk_text_types = {DataType::Char, DataType::Numc, DataType::Date, DataType::Time};
    return std::ranges::contains(text_types, component->type) && std::ranges::contains(sdk_text_types, type);
  }
};

class Invocation {
 public:
  Invocation(const Api& api, Handle description, const Call& call)
      : api_(api),
        function_(call_checked(api.RfcCreateFunction, description)),
        size_limit_(call.max_reply_bytes) {}
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;
  ~Invocation() {
    ErrorInfo ignored;
    api_.RfcDestroyFunction(function_, &ignored);
  }

  Handle function() const { return function_; }

  void send(const ParameterDescription& parameter, const Rows& rows) {
    const std::vector<FieldMapping> mappings = map_fields(parameter, rows.layout());
    const Handle container = get_container(parameter);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const Handle target =
          parameter.type == DataType::Table ? call_checked(api_.RfcAppendNewRow, container) : container;
      for (const FieldMapping& field : mappings) {
        const std::u16string value = rows.units(row, *field.component);
        call_checked(api_.RfcSetString, target, field.name.c_str(), value.c_str(),
                     static_cast<unsigned>(value.size()));
      }
    }
  }

  void receive(const ParameterDescription& parameter, Rows& rows) {
    const Layout& layout = rows.layout();
    const std::vector<FieldMapping> mappings = map_fields(parameter, layout);
    std::size_t width = layout.width();
    // As in native RFC, a reader's line may be wider than the caller's layout.
    if (!mappings.empty() && mappings.back().is_text() &&
        mappings.back().component == &layout.components().back()) {
      width = std::max(width, mappings.back().component->offset + mappings.back().bytes);
    }
    rows.resize(0, width);
    for_each_row(parameter, width, [&](Handle source) {
      const std::size_t row = rows.add();
      for (const FieldMapping& field : mappings) {
        const Component& component = *field.component;
        if (!field.is_text()) {
          rows.set(row, component, to_utf8(get_string(source, field.name)));
          continue;
        }
        const std::size_t capacity = &component == &layout.components().back()
                                         ? std::max(component.bytes(), field.bytes)
                                         : component.bytes();
        auto* at = reinterpret_cast<char16_t*>(rows.bytes().data() + row * width + component.offset);
        call_checked(api_.RfcGetChars, source, field.name.c_str(), at, static_cast<unsigned>(capacity / 2));
      }
    });
  }

  void receive(const ParameterDescription& parameter, Lines& lines) {
    const Layout layout{{"LINE", Type::String}};
    const std::u16string name = map_fields(parameter, layout).at(0).name;
    for_each_row(parameter, sizeof(std::uint32_t), [&](Handle source) {
      const std::u16string_view units = get_string(source, name);
      const std::size_t start = lines.text.size();
      char* at = reinterpret_cast<char*>(lines.text.extend(3 * units.size()));
      std::size_t size = simdutf::convert_utf16le_to_utf8(units.data(), units.size(), at);
      if (size == 0 && !units.empty()) {
        size = to_utf8(units).copy(at, 3 * units.size());
      }
      lines.text.resize(start + size);
      size_limit_.consume(size);
      ResponseSizeLimit(UINT32_MAX).consume(lines.text.size());
      lines.ends.push_back(lines.text.size());
    });
  }

 private:
  static bool has_fields(const ParameterDescription& parameter) {
    return parameter.type == DataType::Table || parameter.type == DataType::Structure;
  }

  /// Maps components to fields by name. A single unmatched component maps to the first field.
  std::vector<FieldMapping> map_fields(const ParameterDescription& parameter, const Layout& layout) const {
    const std::vector<Component>& components = layout.components();
    if (components.empty()) return {};
    if (!has_fields(parameter))
      return {{components.data(), parameter.name, parameter.type, parameter.wide_bytes}};
    unsigned count = 0;
    call_checked(api_.RfcGetFieldCount, parameter.row_type, &count);
    std::vector<FieldDescription> fields(count);
    for (unsigned i = 0; i < count; ++i)
      call_checked(api_.RfcGetFieldDescByIndex, parameter.row_type, i, &fields[i]);
    std::vector<FieldMapping> mappings;
    for (const Component& component : components) {
      auto field = std::ranges::find(fields, component.name,
                                     [](const FieldDescription& f) { return to_utf8_field(f.name); });
      if (field == fields.end() && components.size() == 1) field = fields.begin();
      if (field != fields.end())
        mappings.push_back({&component, field->name, field->type, field->wide_bytes});
    }
    return mappings;
  }

  Handle get_container(const ParameterDescription& parameter) const {
    Handle found = function_;
    if (has_fields(parameter)) {
      call_checked(parameter.type == DataType::Table ? api_.RfcGetTable : api_.RfcGetStructure, function_,
                   +parameter.name, &found);
    }
    return found;
  }

  template <class Action>
  void for_each_row(const ParameterDescription& parameter, std::size_t width, Action action) {
    const Handle container = get_container(parameter);
    if (parameter.type != DataType::Table) return action(container);
    unsigned count = 0;
    call_checked(api_.RfcGetRowCount, container, &count);
    size_limit_.consume(count * width);
    for (unsigned row = 0; row < count; ++row) {
      call_checked(api_.RfcMoveTo, container, row);
      action(call_checked(api_.RfcGetCurrentRow, container));
    }
  }

  /// Any type's value as text, valid until the next call.
  std::u16string_view get_string(Handle source, const std::u16string& name) {
    unsigned length = 0;
    ErrorInfo error;
    if (api_.RfcGetString(source, name.c_str(), text_.data(), text_.size(), &length, &error) != Code::Ok) {
      if (error.code != Code::BufferTooSmall) throw Failure{error};
      text_.resize(std::size_t{length} + 1);
      call_checked(api_.RfcGetString, source, name.c_str(), text_.data(), static_cast<unsigned>(text_.size()),
                   &length);
    }
    return std::u16string_view(text_).substr(0, length);
  }

  const Api& api_;
  Handle function_;
  ResponseSizeLimit size_limit_;
  std::u16string text_ = std::u16string(256, u'\0');
};

}  // namespace

void invoke(const Api& api, Handle connection, const Call& call, Reply& reply) {
  reply.reset(call);
  const Handle description =
      call_checked(api.RfcGetFunctionDesc, connection, to_utf16(call.function).c_str());
  // The SDK sometimes aborts in the destructor of the cache that RfcGetFunctionDesc constructs.
  platform::install_exit_guard();
  Invocation invocation(api, description, call);
  std::vector<std::pair<ParameterDescription, const Parameter*>> outputs;
  unsigned count = 0;
  call_checked(api.RfcGetParameterCount, description, &count);
  for (unsigned i = 0; i < count; ++i) {
    ParameterDescription sdk_parameter{};
    call_checked(api.RfcGetParameterDescByIndex, description, i, &sdk_parameter);
    const auto argument =
        std::ranges::find(call.parameters, to_utf8_field(sdk_parameter.name), &Parameter::name);
    if (argument == call.parameters.end()) {
      if (sdk_parameter.direction != import_direction)
        call_checked(api.RfcSetParameterActive, invocation.function(), +sdk_parameter.name, 0);
      continue;
    }
    if (argument->rows.size() > 0) invocation.send(sdk_parameter, argument->rows);
    if (argument->is_output()) outputs.emplace_back(sdk_parameter, &*argument);
  }
  call_checked(api.RfcInvoke, connection, invocation.function());
  for (const auto& [sdk_parameter, argument] : outputs) {
    if (argument->role == Parameter::Role::ExportLines) {
      invocation.receive(sdk_parameter, reply.lines);
    } else {
      invocation.receive(sdk_parameter, reply.outputs.at(argument->name));
    }
  }
}

}  // namespace spile::rfc::sdk
