#pragma once

#include <memory>

#include "platform/process.hpp"
#include "spile/error.hpp"

namespace spile::python {

/// Holds an object that owns sockets or threads. A forked child may neither use nor destroy it: two processes
/// on one connection would receive each other's responses.
template <class Value>
class ProcessLocal {
 public:
  explicit ProcessLocal(std::unique_ptr<Value> value)
      : value_(value.release(), [owner_pid = owner_pid_](Value* old) {
          if (platform::get_process_id() == owner_pid) delete old;
        }) {}

  bool is_owner_process() const { return platform::get_process_id() == owner_pid_; }

  Value* operator->() const { return &**this; }
  Value& operator*() const {
    if (is_owner_process()) return *value_;
    throw UsageError({.problem = "this object was opened before the process was forked",
                      .remedy = "call spile.connect() in each process"});
  }

 private:
  std::int64_t owner_pid_ = platform::get_process_id();
  std::shared_ptr<Value> value_;
};

template <class Value, class... Arguments>
ProcessLocal<Value> make_process_local(Arguments&&... arguments) {
  return ProcessLocal(std::make_unique<Value>(std::forward<Arguments>(arguments)...));
}

}  // namespace spile::python
