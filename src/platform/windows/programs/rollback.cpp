// spile_rollback PROCESS_ID BACKUP TARGET: once that process has ended, renames BACKUP to TARGET unless
// TARGET exists. exchange_directories() runs it, so that a kill between its renames leaves the old content.

#include <windows.h>

#include <cwchar>

int wmain(int count, wchar_t** arguments) {
  if (count != 4) return 2;
  if (const HANDLE parent = ::OpenProcess(SYNCHRONIZE, FALSE, std::wcstoul(arguments[1], nullptr, 10)))
    ::WaitForSingleObject(parent, INFINITE);
  return ::MoveFileExW(arguments[2], arguments[3], MOVEFILE_WRITE_THROUGH) != 0 ? 0 : 1;
}
