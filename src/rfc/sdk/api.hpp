#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

/// The subset of SAP's NW RFC SDK that Spile uses, declared from its public documentation. The layouts agree
/// with those of two independent bindings, sapnwrfc-d (D) and nwrfc (Ruby).
namespace spile::rfc::sdk {

using Handle = void*;
using Text = const char16_t*;

enum class Code : int {
  Ok = 0,
  CommunicationFailure = 1,
  LogonFailure = 2,
  RuntimeFailure = 3,
  AbapMessage = 4,
  AbapException = 5,
  Closed = 6,
  Cancelled = 7,
  Timeout = 8,
  InvalidHandle = 13,
  NotFound = 17,
  InvalidParameter = 20,
  BufferTooSmall = 23,
  AuthorizationFailure = 29,
};

enum class DataType : int { Char = 0, Date = 1, Time = 3, Table = 5, Numc = 6, Structure = 17, String = 29 };

inline constexpr int import_direction = 1;
inline constexpr int logon_failure_group = 3;

struct ConnectionParameter {
  Text name;
  Text value;
};

struct ErrorInfo {
  Code code;
  int group;
  char16_t key[128];
  char16_t message[512];
  char16_t message_class[21];
  char16_t message_type[2];
  char16_t message_number[4];
  char16_t variables[4][51];
};
static_assert(sizeof(ErrorInfo) == 1752 && offsetof(ErrorInfo, variables) == 1342);

struct Attributes {
  char16_t destination[65];
  char16_t host[101];
  char16_t partner_host[101];
  char16_t system_number[3];
  char16_t system_id[9];
  char16_t client[4];
  char16_t user[13];
  char16_t language[3];
  char16_t trace_to_own_release[26];
  char16_t partner_release[5];
  char16_t kernel_release[5];
  char16_t rest[512];  ///< 225 today; the bindings differ in how much of it they name
};
static_assert(offsetof(Attributes, partner_release) == 650);

struct ParameterDescription {
  char16_t name[31];
  DataType type;
  int direction;
  unsigned narrow_bytes;
  unsigned wide_bytes;
  unsigned decimals;
  Handle row_type;
  char16_t default_value[31];
  char16_t text[80];
  std::uint8_t optional;
  void* extension;
};
static_assert(sizeof(ParameterDescription) == 328 && offsetof(ParameterDescription, row_type) == 88);

struct FieldDescription {
  char16_t name[31];
  DataType type;
  unsigned narrow_bytes;
  unsigned narrow_offset;
  unsigned wide_bytes;
  unsigned wide_offset;
  unsigned decimals;
  Handle row_type;
  void* extension;
};
static_assert(sizeof(FieldDescription) == 104 && offsetof(FieldDescription, wide_bytes) == 76);

/// The entry points, under the library's names.
struct Api {
  Handle (*RfcOpenConnection)(const ConnectionParameter*, unsigned count, ErrorInfo*);
  Code (*RfcCloseConnection)(Handle connection, ErrorInfo*);
  Code (*RfcCancel)(Handle connection, ErrorInfo*);
  Code (*RfcGetConnectionAttributes)(Handle connection, Attributes*, ErrorInfo*);
  Handle (*RfcGetFunctionDesc)(Handle connection, Text name, ErrorInfo*);
  Code (*RfcGetParameterCount)(Handle description, unsigned* count, ErrorInfo*);
  Code (*RfcGetParameterDescByIndex)(Handle description, unsigned index, ParameterDescription*, ErrorInfo*);
  Code (*RfcGetFieldCount)(Handle type, unsigned* count, ErrorInfo*);
  Code (*RfcGetFieldDescByIndex)(Handle type, unsigned index, FieldDescription*, ErrorInfo*);
  Handle (*RfcCreateFunction)(Handle description, ErrorInfo*);
  Code (*RfcDestroyFunction)(Handle function, ErrorInfo*);
  Code (*RfcSetParameterActive)(Handle function, Text name, int active, ErrorInfo*);
  Code (*RfcInvoke)(Handle connection, Handle function, ErrorInfo*);
  Code (*RfcGetStructure)(Handle container, Text name, Handle* structure, ErrorInfo*);
  Code (*RfcGetTable)(Handle container, Text name, Handle* table, ErrorInfo*);
  Code (*RfcGetRowCount)(Handle table, unsigned* count, ErrorInfo*);
  Code (*RfcMoveTo)(Handle table, unsigned index, ErrorInfo*);
  Handle (*RfcGetCurrentRow)(Handle table, ErrorInfo*);
  Handle (*RfcAppendNewRow)(Handle table, ErrorInfo*);
  Code (*RfcGetChars)(Handle container, Text name, char16_t* destination, unsigned capacity, ErrorInfo*);
  Code (*RfcGetString)(Handle container, Text name, char16_t* destination, unsigned capacity,
                       unsigned* length, ErrorInfo*);
  Code (*RfcSetString)(Handle container, Text name, Text value, unsigned length, ErrorInfo*);

  std::string path;  ///< of the library
};

/// Loads the library, which is never unloaded, from the SDK directory `home` or, if that is empty, from the
/// system's library search path. Throws UsageError.
Api load_api(const std::string& home);

/// An error from an SDK function. Thrown and caught only within rfc::sdk.
struct Failure {
  ErrorInfo info;
};

/// Calls an entry point with an ErrorInfo as its last argument, and throws Failure if that reports one.
template <class Function, class... Arguments>
auto call_checked(Function function, Arguments... arguments) {
  Failure failure;
  failure.info.code = Code::Ok;
  const auto result = function(arguments..., &failure.info);
  if (failure.info.code != Code::Ok) throw Failure(failure);
  return result;
}

/// A field of one of the structures above, as UTF-8.
std::string decode_padded_field(std::u16string_view field);
template <std::size_t size>
std::string to_utf8_field(const char16_t (&field)[size]) {
  return decode_padded_field({field, size});
}

}  // namespace spile::rfc::sdk
