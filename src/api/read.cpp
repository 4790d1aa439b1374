#include <cerrno>

#include "scan/scan.hpp"
#include "spile/redaction.hpp"
#include "spile/spile.hpp"

namespace spile {
namespace {

struct Stream {
  Read read;
  std::string error;
};

template <class Struct, class Make>
int export_result(ArrowArrayStream* stream, Struct* out, Make make) {
  auto& self = *static_cast<Stream*>(stream->private_data);
  try {
    *out = std::exchange(*make(self.read).get(), {});
    return 0;
  } catch (const Cancelled& error) {
    self.error = error.what();
    return ECANCELED;
  } catch (const std::exception& error) {
    self.error = redact_secrets(error.what());
    return EIO;
  }
}

}  // namespace

Schema Read::schema() const { return scan_->schema(); }

Batch Read::next() { return scan_->next(); }

std::size_t Read::condition() const { return scan_->selection(); }

void Read::cancel() const { scan_->cancel(); }

Figures Read::figures() const { return scan_->figures(); }

Rejects& Read::rejects() const { return scan_->rejects(); }

std::string Read::explain() const { return scan_->explain(); }

void Read::export_to(ArrowArrayStream* stream) const {
  *stream = {
      .get_schema =
          [](auto* self, ArrowSchema* out) {
            return export_result(self, out, [](Read& read) { return read.schema(); });
          },
      .get_next =
          [](auto* self, ArrowArray* out) {
            return export_result(self, out, [](Read& read) { return read.next(); });
          },
      .get_last_error = [](auto* self) { return static_cast<Stream*>(self->private_data)->error.c_str(); },
      .release =
          [](auto* self) {
            delete static_cast<Stream*>(self->private_data);
            self->release = nullptr;
          },
      .private_data = new Stream{*this}};
}

}  // namespace spile
