// The renames of platform/file.hpp.

#include <cstring>
#include <vector>

#include "platform/file.hpp"
#include "platform/module.hpp"
#include "platform/windows/win32.hpp"

namespace spile::platform {
namespace {

namespace fs = std::filesystem;
using namespace win32;

/// Unlike MoveFileEx(), it replaces a file that is open for reading. FAT and many shares do not support it.
bool try_posix_rename(const fs::path& from, const fs::path& to) {
  const OwnedHandle file = open_existing(from, DELETE);
  const std::wstring name = to_system_path(to);
  const std::size_t name_bytes = name.size() * sizeof(wchar_t);
  std::vector<char> buffer(sizeof(FILE_RENAME_INFO) + name_bytes);
  auto* request = reinterpret_cast<FILE_RENAME_INFO*>(buffer.data());
  request->Flags = FILE_RENAME_FLAG_REPLACE_IF_EXISTS | FILE_RENAME_FLAG_POSIX_SEMANTICS;
  request->FileNameLength = name_bytes;
  std::memcpy(buffer.data() + offsetof(FILE_RENAME_INFO, FileName), name.data(), name_bytes);
  return file && ::SetFileInformationByHandle(file.get(), FileRenameInfoEx, request, buffer.size()) != 0;
}

/// Returns the error code. It retries, since virus scanners and indexers open each new file for a moment.
DWORD move_path(const fs::path& from, const fs::path& to, bool may_replace) {
  constexpr DWORD max_delay_ms = 2048;
  const DWORD flags = MOVEFILE_WRITE_THROUGH | (may_replace ? MOVEFILE_REPLACE_EXISTING : 0);
  for (DWORD delay_ms = 1;; delay_ms *= 2) {
    if (::MoveFileExW(to_system_path(from).c_str(), to_system_path(to).c_str(), flags) != 0)
      return ERROR_SUCCESS;
    const DWORD code = ::GetLastError();
    if (code != ERROR_ACCESS_DENIED && code != ERROR_SHARING_VIOLATION) return code;
    if (may_replace && try_posix_rename(from, to)) return ERROR_SUCCESS;
    // An open file also causes ERROR_ACCESS_DENIED, and the caller has checked the permissions.
    if (delay_ms > max_delay_ms) return ERROR_SHARING_VIOLATION;
    ::Sleep(delay_ms);
  }
}

void check_code(DWORD code) {
  if (code != ERROR_SUCCESS) throw_error(code);
}

/// A process that renames `backup` to `target` if this one ends during the lifetime of the object.
class RollbackProcess {
 public:
  RollbackProcess(const fs::path& backup, const fs::path& target) {
    const fs::path program = get_library_directory() / "spile_rollback.exe";
    // No path holds a double quote, and none of these ends with a backslash.
    std::wstring command = L"spile_rollback " + std::to_wstring(::GetCurrentProcessId());
    for (const fs::path& path : {backup, target}) command += L" \"" + to_system_path(path) + L'"';
    STARTUPINFOW startup{.cb = sizeof startup};
    PROCESS_INFORMATION created{};
    const auto start = [&](DWORD flags) {
      return ::CreateProcessW(program.c_str(), command.data(), nullptr, nullptr, FALSE,
                              DETACHED_PROCESS | flags, nullptr, nullptr, &startup, &created);
    };
    // A scheduler ends all processes of a job object, which may forbid leaving it.
    if (start(CREATE_BREAKAWAY_FROM_JOB) == 0) check_result(start(0));
    ::CloseHandle(created.hThread);
    process_ = created.hProcess;
  }
  RollbackProcess(const RollbackProcess&) = delete;
  RollbackProcess& operator=(const RollbackProcess&) = delete;
  ~RollbackProcess() {
    ::TerminateProcess(process_, 0);
    ::CloseHandle(process_);
  }

 private:
  HANDLE process_;
};

fs::path get_backup_path(const fs::path& staging) { return fs::path(staging) += "-old"; }

}  // namespace

// Windows has no exchange, so `target` does not exist between two renames.
void exchange_directories(const fs::path& staging, const fs::path& target) {
  const fs::path backup = get_backup_path(staging);
  fs::remove_all(backup);
  const RollbackProcess rollback(backup, target);
  check_code(move_path(target, backup, false));
  if (const DWORD code = move_path(staging, target, false); code != ERROR_SUCCESS) {
    move_path(backup, target, false);
    throw_error(code);
  }
  move_path(backup, staging, false);  // after a failure, the next exchange removes it
}

void recover_directories(const fs::path& staging, const fs::path& target) {
  const fs::path backup = get_backup_path(staging);
  if (find_file_id(backup) && find_file_id(staging) && !find_file_id(target))
    move_path(backup, target, false);
}

void replace_file(const fs::path& from, const fs::path& to) { check_code(move_path(from, to, true)); }

bool rename_without_replacing(const fs::path& from, const fs::path& to) {
  const DWORD code = move_path(from, to, false);
  if (code == ERROR_ALREADY_EXISTS || code == ERROR_FILE_EXISTS) return false;
  check_code(code);
  return true;
}

}  // namespace spile::platform
