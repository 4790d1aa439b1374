#include <atomic>
#include <csignal>
#include <mutex>

#include "platform/interrupt.hpp"

namespace spile::platform {
namespace {

std::atomic<unsigned> sigint_count;
std::mutex mutex;
int observer_count = 0;
bool installed = false;
struct sigaction previous;

void handle_sigint(int number, siginfo_t* info, void* context) {
  ++sigint_count;
  if ((previous.sa_flags & SA_SIGINFO) != 0) return previous.sa_sigaction(number, info, context);
  previous.sa_handler(number);
}

}  // namespace

InterruptObserver::InterruptObserver() : initial_count_(sigint_count) {
  const std::scoped_lock lock(mutex);
  if (observer_count++ > 0 || installed) return;
  sigaction(SIGINT, nullptr, &previous);
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) return;
  struct sigaction own = previous;
  own.sa_sigaction = handle_sigint;
  own.sa_flags |= SA_SIGINFO;
  installed = sigaction(SIGINT, &own, nullptr) == 0;
}

InterruptObserver::~InterruptObserver() {
  const std::scoped_lock lock(mutex);
  if (--observer_count > 0 || !installed) return;
  struct sigaction current{};
  sigaction(SIGINT, nullptr, &current);
  if (current.sa_sigaction == handle_sigint) sigaction(SIGINT, &previous, nullptr);
  // A newer handler may pass signals on to this one, which must then never pass them back.
  installed = current.sa_sigaction != handle_sigint && current.sa_handler != previous.sa_handler;
}

bool InterruptObserver::was_interrupted() const { return sigint_count != initial_count_; }

}  // namespace spile::platform
