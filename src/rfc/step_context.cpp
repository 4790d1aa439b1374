#include "rfc/step_context.hpp"

#include <fmt/format.h>

#include "rfc/failure.hpp"

namespace spile::rfc {

StepContext::StepContext(const ConnectionParams& params, std::string peer)
    : trace_(params.trace), trace_id_(trace_ ? trace_->next_connection_id() : 0), peer_(std::move(peer)) {}

void StepContext::set_step(std::string step) {
  step_ = std::move(step);
  if (trace_) write_trace(peer_ + ": " + step_);
}

void StepContext::write_trace(std::string_view event, std::span<const std::uint8_t> bytes,
                              Outliner outline) const {
  if (trace_) trace_->write(trace_id_, event, bytes, outline);
}

void StepContext::write_outline(std::string_view event, std::span<const std::uint8_t> bytes,
                                Outliner outline) const {
  if (trace_) trace_->write_outline(trace_id_, event, bytes, outline);
}

std::string StepContext::format_problem(std::string_view what, std::string_view reason) const {
  return fmt::format("{} {} while {}{}{}", peer_, what, step_, reason.empty() ? "" : ": ", reason);
}

void StepContext::fail(ConnectionError::Cause cause, std::string_view what, std::string_view reason,
                       std::string remedy) const {
  std::string problem = format_problem(what, reason);
  write_trace(problem);
  if (cause == ConnectionError::Cause::Busy) remedy = "try later, or with fewer --connections";
  throw ConnectionError(cause, {std::move(problem), std::move(remedy)});
}

void StepContext::fail_after_timeout(std::chrono::milliseconds timeout) const {
  write_trace("timed out");
  throw_timeout(peer_, step_, timeout);
}

}  // namespace spile::rfc
