#include "interrupt.hpp"

#include <future>
#include <thread>

namespace spile::python {

void InterruptWatcher::run(const StoppableWork& work) const {
  std::packaged_task<void(std::stop_token)> task(work);
  auto done = task.get_future();
  std::jthread worker(std::move(task));
  do {
    if (observer_.was_interrupted()) worker.request_stop();
  } while (done.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout);
  done.get();
}

}  // namespace spile::python
