#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "platform/interrupt.hpp"
#include "spile/error.hpp"

namespace spile::platform {
namespace {

const int cancelled_exit_status = Cancelled().exit_status();
sem_t signalled;
std::atomic<int> signal_count = 0;

void handle_signal(int) {
  const int count = ++signal_count;
  if (count == 1) sem_post(&signalled);
  if (count != 2) return;
  std::signal(SIGALRM, [](int) { _exit(cancelled_exit_status); });
  alarm(cleanup_timeout_seconds);
}

void set_signal_handler(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  // Under nohup, SIGHUP stays ignored.
  struct sigaction current{};
  sigaction(SIGHUP, nullptr, &current);
  if (current.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

}  // namespace

InterruptHandler::InterruptHandler() {
  sem_init(&signalled, 0, 0);
  set_signal_handler(handle_signal);
  waiter_ = std::jthread([this](const std::stop_token& finished) {
    while (sem_wait(&signalled) != 0) {
    }
    if (!finished.stop_requested()) interrupted_.request_stop();
  });
}

InterruptHandler::~InterruptHandler() {
  // After a signal the process is exiting, and a second one must not change its status.
  if (signal_count == 0) set_signal_handler(SIG_DFL);
  waiter_.request_stop();
  sem_post(&signalled);
}

}  // namespace spile::platform
