#include "platform/windows/permissions.hpp"

#include <aclapi.h>
#include <sddl.h>

#include "platform/file.hpp"

namespace spile::platform {
namespace {

namespace fs = std::filesystem;
using namespace win32;

std::wstring get_user_sid() {
  HANDLE token = nullptr;
  check_result(::OpenProcessToken(::GetCurrentProcess(), TOKEN_QUERY, &token));
  const OwnedHandle owned_token = own_handle(token);
  struct {
    TOKEN_USER user;
    BYTE sid[SECURITY_MAX_SID_SIZE];
  } information{};
  DWORD size = 0;
  check_result(::GetTokenInformation(token, TokenUser, &information, sizeof information, &size));
  wchar_t* text = nullptr;
  check_result(::ConvertSidToStringSidW(information.user.User.Sid, &text));
  const LocalMemory owned_text(text, ::LocalFree);
  return text;
}

void set_access_list(HANDLE target, PSECURITY_DESCRIPTOR descriptor) {
  SECURITY_DESCRIPTOR_CONTROL control = 0;
  DWORD revision = 0;
  ::GetSecurityDescriptorControl(descriptor, &control, &revision);
  BOOL is_present = FALSE;
  BOOL is_default = FALSE;
  ACL* list = nullptr;
  if (::GetSecurityDescriptorDacl(descriptor, &is_present, &list, &is_default) == 0 || list == nullptr)
    return;
  const SECURITY_INFORMATION inheritance = (control & SE_DACL_PROTECTED) != 0
                                               ? PROTECTED_DACL_SECURITY_INFORMATION
                                               : UNPROTECTED_DACL_SECURITY_INFORMATION;
  ::SetSecurityInfo(target, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION | inheritance, nullptr, nullptr, list,
                    nullptr);
}

}  // namespace

SECURITY_ATTRIBUTES* win32::get_private_attributes() {
  static SECURITY_ATTRIBUTES attributes = [] {
    const std::wstring text = L"D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;" + get_user_sid() + L")";
    PSECURITY_DESCRIPTOR descriptor = nullptr;
    check_result(::ConvertStringSecurityDescriptorToSecurityDescriptorW(text.c_str(), SDDL_REVISION_1,
                                                                        &descriptor, nullptr));
    return SECURITY_ATTRIBUTES{sizeof(SECURITY_ATTRIBUTES), descriptor, FALSE};
  }();
  return &attributes;
}

void win32::copy_access_list(const fs::path& reference, HANDLE target) {
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (::GetNamedSecurityInfoW(to_system_path(reference).c_str(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION,
                              nullptr, nullptr, nullptr, nullptr, &descriptor) != ERROR_SUCCESS)
    return;
  const LocalMemory owned(descriptor, ::LocalFree);
  set_access_list(target, descriptor);
}

void check_write_access(const fs::path& path) {
  // For a directory, the same bit is FILE_ADD_FILE. Another program may have closed the file by its commit.
  if (!open_existing(path, FILE_WRITE_DATA) && ::GetLastError() != ERROR_SHARING_VIOLATION) throw_error();
}

void make_file_private(const fs::path& path) {
  if (is_stream_path(path)) return;
  const OwnedHandle file =
      own_handle(::CreateFileW(to_system_path(path).c_str(), READ_CONTROL | WRITE_DAC, share_all,
                               get_private_attributes(), OPEN_ALWAYS, 0, nullptr));
  if (file) set_access_list(file.get(), get_private_attributes()->lpSecurityDescriptor);
}

void create_private_directory(const fs::path& path) {
  if (::CreateDirectoryW(to_system_path(path).c_str(), get_private_attributes()) == 0 &&
      ::GetLastError() != ERROR_ALREADY_EXISTS)
    throw_error();
}

void create_directory_like(const fs::path& directory, const fs::path& reference) {
  if (!fs::create_directories(directory)) return;
  if (const OwnedHandle handle = open_existing(directory, READ_CONTROL | WRITE_DAC))
    copy_access_list(reference, handle.get());
}

}  // namespace spile::platform
