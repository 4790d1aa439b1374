#include "capsules.hpp"

#include <cerrno>
#include <memory>

#include "arguments.hpp"
#include "spile/redaction.hpp"

namespace spile::python {
namespace {

template <class Struct>
nb::capsule wrap(Struct value, const char* name) {
  return nb::capsule(new Struct(value), name, [](void* pointer) noexcept {
    const std::unique_ptr<Struct> owned(static_cast<Struct*>(pointer));
    if (owned->release != nullptr) owned->release(owned.get());
  });
}

struct Stream {
  std::function<Schema()> schema;
  std::function<Batch()> next;
  std::string error;
};

Stream& get_state(ArrowArrayStream* stream) { return *static_cast<Stream*>(stream->private_data); }

template <class Struct, class Make>
int export_result(Stream& stream, Struct* out, const Make& make) {
  try {
    *out = std::exchange(*make().get(), {});
    return 0;
  } catch (const nb::python_error&) {
    // The consumer would turn KeyboardInterrupt into an error of its own, which `except Exception` swallows.
    post_to_main_thread([raised = std::current_exception()] { std::rethrow_exception(raised); });
    stream.error = "interrupted";
    return ECANCELED;
  } catch (const std::exception& error) {
    stream.error = respell_as_keywords(redact_secrets(error.what()));
    return EIO;
  }
}

}  // namespace

nb::capsule to_capsule(Schema schema) { return wrap(std::exchange(*schema.get(), {}), "arrow_schema"); }

nb::capsule to_capsule(Batch batch) { return wrap(std::exchange(*batch.get(), {}), "arrow_array"); }

nb::capsule make_stream_capsule(std::function<Schema()> schema, std::function<Batch()> next) {
  const ArrowArrayStream stream{
      .get_schema =
          [](auto* self, ArrowSchema* out) {
            return export_result(get_state(self), out, get_state(self).schema);
          },
      .get_next = [](auto* self,
                     ArrowArray* out) { return export_result(get_state(self), out, get_state(self).next); },
      .get_last_error = [](auto* self) { return get_state(self).error.c_str(); },
      .release =
          [](auto* self) {
            delete &get_state(self);
            self->release = nullptr;
          },
      .private_data = new Stream{std::move(schema), std::move(next)}};
  return wrap(stream, "arrow_array_stream");
}

}  // namespace spile::python
