#include "platform/abandoned_thread.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <iostream>

namespace spile::platform {
namespace {

std::atomic<int> running_count = 0;

void exit_if_running(int status, void* /*unused*/) {
  if (running_count == 0) return;
  std::cout.flush();
  std::fflush(nullptr);
  std::_Exit(status);
}

}  // namespace

void abandon_thread(std::jthread thread) {
  ++running_count;
  // Exit handlers run in reverse order, so a new one precedes the destructors of all existing objects.
  ::on_exit(exit_if_running, nullptr);
  std::thread([abandoned = std::move(thread)]() mutable {
    abandoned.join();
    --running_count;
  }).detach();
}

}  // namespace spile::platform
