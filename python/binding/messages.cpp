#include "messages.hpp"

#include <fmt/format.h>

#include <atomic>

#include "arguments.hpp"
#include "records.hpp"
#include "spile/text.hpp"

namespace spile::python {
namespace {

constexpr std::size_t max_queued_messages = 100'000;

nb::object get_progress_function(const char* name) {
  return nb::module_::import_("spile._progress").attr(name);
}

}  // namespace

void MessageQueue::push(std::string message) {
  const std::scoped_lock lock(mutex_);
  if (!message.empty() && messages_.size() < max_queued_messages) messages_.push_back(std::move(message));
}

std::vector<std::string> MessageQueue::take_all() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(messages_, {});
}

void forward_log() {
  // Never destroyed: the threads of an unfinished read may log while the process exits.
  static auto* const lines = new MessageQueue;
  static bool is_enabled = false;
  // The package imports this module, so its absence means that the interpreter is shutting down.
  const nb::object module = nb::steal(PyImport_GetModule(nb::str("spile._log").ptr()));
  if (!module.is_valid()) return PyErr_Clear();
  for (const std::string& line : lines->take_all()) module.attr("log_debug")(to_python(line));
  const bool should_enable = nb::cast<bool>(module.attr("is_debug_enabled")());
  if (std::exchange(is_enabled, should_enable) == should_enable) return;
  if (!should_enable) return set_log_handler({});
  set_log_handler([](std::string_view line) { lines->push(std::string(line)); });
}

void warn(const std::string& text) {
  if (!text.empty()) nb::module_::import_("spile.errors").attr("_warn")(format_message(text));
}

std::string format_rejects_warning(const std::string& source, const Rejects& rejects) {
  std::vector<std::string> parts;
  const auto add_part = [&](std::int64_t count, std::string_view noun, std::string_view what) {
    if (count > 0) parts.push_back(fmt::format("{} {}", format_count(count, noun), what));
  };
  add_part(rejects.rejected(), "row", "rejected (see .rejects)");
  add_part(rejects.kept(), "row", "kept with nulls for bad values (see .rejects)");
  if (rejects.noted() > 0) {
    const Notice first = rejects.notices().front();
    add_part(rejects.noted(), "notice",
             fmt::format("(see .notices), the first on {}{}: {}", first.key,
                         first.field.empty() ? "" : ", field " + first.field, first.text));
  }
  return parts.empty() ? "" : source + ": " + join(parts, "; ");
}

void ProgressDisplay::update(const std::string& label, std::int64_t rows) {
  static std::atomic<std::uint64_t> display_count;
  updated_at_ = Clock::now();
  const bool is_first = id_ == 0;
  if (is_first) id_ = ++display_count;
  get_progress_function("show")(id_, is_first, to_python(label), rows,
                                std::chrono::duration<double>(updated_at_ - started_at_).count());
}

ProgressDisplay::~ProgressDisplay() {
  if (id_ == 0 || !is_python_thread()) return;
  const nb::gil_scoped_acquire gil;
  const nb::error_scope pending;
  try {
    get_progress_function("clear")(id_);
  } catch (nb::python_error& error) {
    error.discard_as_unraisable("clearing the progress display");
  }
}

}  // namespace spile::python
