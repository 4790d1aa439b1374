// Arrow IPC, as a file or a stream.

#include "targets/file/encoder.hpp"
#include "targets/file/ipc/writer.hpp"
#include "targets/serial_executor.hpp"

namespace spile {
namespace {

/// Smaller batches are combined, since each column of each batch has a fixed cost in size and for readers.
constexpr std::int64_t min_batch_rows = 4096;
constexpr std::int64_t min_batch_bytes = 8 << 20;

class IpcEncoder final : public Encoder {
 public:
  IpcEncoder(const FileFormat& format, const RecordLayout& layout, Output& output)
      : layout_(layout),
        writer_(layout, format.format == Format::Arrow ? ipc::Container::File : ipc::Container::Stream,
                ipc::BodyCompression::None, [&output](std::string_view bytes) { output.write(bytes); }) {}

  void write(const RecordBatch& rows) override {
    buffered_.push_back(rows);
    buffered_rows_ += rows.count;
    buffered_bytes_ += rows.bytes(layout_);
    if (buffered_rows_ >= min_batch_rows || buffered_bytes_ >= min_batch_bytes) submit_buffered();
  }

  void finish() override {
    submit_buffered();
    executor_.finish();
    writer_.finish();
  }

 private:
  void submit_buffered() {
    if (buffered_rows_ == 0) return;
    executor_.push(buffered_bytes_,
                   [this, parts = std::exchange(buffered_, {})] { writer_.write_batch(parts); });
    buffered_rows_ = buffered_bytes_ = 0;
  }

  RecordLayout layout_;
  ipc::Writer writer_;
  std::vector<RecordBatch> buffered_;
  std::int64_t buffered_rows_ = 0;
  std::int64_t buffered_bytes_ = 0;
  SerialExecutor executor_;  ///< last, so that its thread ends before the writer
};

}  // namespace

std::unique_ptr<Encoder> make_ipc_encoder(const FileFormat& format, const RecordLayout& layout,
                                          Output& output) {
  return std::make_unique<IpcEncoder>(format, layout, output);
}

}  // namespace spile
