#include "platform/system_info.hpp"

#include <fmt/format.h>
#include <windows.h>

#include "platform/module.hpp"

namespace spile::platform {

std::string describe_operating_system() {
  // GetVersionEx() reports the version in the program's manifest.
  const auto get_version =
      reinterpret_cast<LONG (*)(OSVERSIONINFOW*)>(SharedLibrary("ntdll.dll").get_symbol("RtlGetVersion"));
  OSVERSIONINFOW version{.dwOSVersionInfoSize = sizeof version};
  get_version(&version);
  return fmt::format("Windows {}.{}.{} x86_64, UCRT", version.dwMajorVersion, version.dwMinorVersion,
                     version.dwBuildNumber);
}

std::u16string to_lower_case(std::u16string text) {
  ::CharLowerBuffW(reinterpret_cast<wchar_t*>(text.data()), text.size());
  return text;
}

std::tm get_local_time() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  ::localtime_s(&local, &now);
  return local;
}

}  // namespace spile::platform
