#include "rfc/sdk/api.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "common/text.hpp"
#include "platform/module.hpp"
#include "spile/error.hpp"

namespace spile::rfc::sdk {
namespace {

namespace fs = std::filesystem;

/// The SDK loads its dependencies by file name only. Preloading them makes LD_LIBRARY_PATH unnecessary.
void preload_dependencies(const fs::path& directory) {
  for (const std::string_view prefix :
       {"libicudata", "icudt", "libicuuc", "icuuc", "libicui18n", "icuin", "libsapucum"}) {
    std::error_code ignored;
    for (const auto& file : fs::directory_iterator(directory, ignored)) {
      try {
        if (file.path().filename().string().starts_with(prefix))
          std::ignore = platform::SharedLibrary(file.path().string());
      } catch (const platform::LibraryError&) {  // NOLINT(bugprone-empty-catch): loading the SDK reports it
      }
    }
  }
}

}  // namespace

Api load_api(const std::string& home) try {
  Api api{.path = std::string(platform::sdk_library_name)};
  if (!home.empty()) {
    std::error_code ignored;
    const fs::path directory = fs::exists(fs::path(home) / platform::sdk_library_name, ignored)
                                   ? fs::path(home)
                                   : fs::path(home) / "lib";
    preload_dependencies(directory);
    api.path = (directory / platform::sdk_library_name).string();
  }
  const platform::SharedLibrary library(api.path, platform::SharedLibrary::Binding::Immediate);
  const auto bind = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(library.get_symbol(name));
  };
  bind(api.RfcOpenConnection, "RfcOpenConnection");
  bind(api.RfcCloseConnection, "RfcCloseConnection");
  bind(api.RfcCancel, "RfcCancel");
  bind(api.RfcGetConnectionAttributes, "RfcGetConnectionAttributes");
  bind(api.RfcGetFunctionDesc, "RfcGetFunctionDesc");
  bind(api.RfcGetParameterCount, "RfcGetParameterCount");
  bind(api.RfcGetParameterDescByIndex, "RfcGetParameterDescByIndex");
  bind(api.RfcGetFieldCount, "RfcGetFieldCount");
  bind(api.RfcGetFieldDescByIndex, "RfcGetFieldDescByIndex");
  bind(api.RfcCreateFunction, "RfcCreateFunction");
  bind(api.RfcDestroyFunction, "RfcDestroyFunction");
  bind(api.RfcSetParameterActive, "RfcSetParameterActive");
  bind(api.RfcInvoke, "RfcInvoke");
  bind(api.RfcGetStructure, "RfcGetStructure");
  bind(api.RfcGetTable, "RfcGetTable");
  bind(api.RfcGetRowCount, "RfcGetRowCount");
  bind(api.RfcMoveTo, "RfcMoveTo");
  bind(api.RfcGetCurrentRow, "RfcGetCurrentRow");
  bind(api.RfcAppendNewRow, "RfcAppendNewRow");
  bind(api.RfcGetChars, "RfcGetChars");
  bind(api.RfcGetString, "RfcGetString");
  bind(api.RfcSetString, "RfcSetString");
  return api;
} catch (const platform::LibraryError& error) {
  throw UsageError({fmt::format("SAP's NW RFC SDK could not be loaded ({})", error.what()),
                    "download it from SAP and set SAPNWRFC_HOME to its directory"});
}

std::string decode_padded_field(std::u16string_view field) {
  return to_utf8(unpad(field.substr(0, field.find(u'\0'))));
}

}  // namespace spile::rfc::sdk
