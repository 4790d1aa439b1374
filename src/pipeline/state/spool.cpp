#include "pipeline/state/spool.hpp"

#include "targets/atomic_file.hpp"
#include "targets/file/ipc/reader.hpp"
#include "targets/file/ipc/writer.hpp"
#include "targets/store/local_store.hpp"

namespace spile::pipeline {

struct SpoolWriter::Stream {
  std::filesystem::path path;
  platform::File file;
  ipc::Writer writer;

  Stream(std::filesystem::path spool_path, RecordLayout layout)
      : path(std::move(spool_path)),
        file(path, platform::File::Mode::Overwrite),
        writer(std::move(layout), ipc::Container::Stream, ipc::BodyCompression::Lz4Frame,
               [this](std::string_view bytes) { file.write(bytes); }) {}
};

namespace {

[[noreturn]] void throw_write_error(const std::filesystem::path& path, const std::system_error& error) {
  throw_file_error("write the checkpoint", path, error.code());
}

}  // namespace

SpoolWriter::SpoolWriter(const std::filesystem::path& path, RecordLayout layout) try {
  platform::make_file_private(path);
  stream_ = std::make_unique<Stream>(path, std::move(layout));
} catch (const std::system_error& error) {
  throw_write_error(path, error);
}

SpoolWriter::~SpoolWriter() = default;

void SpoolWriter::write(const RecordBatch& rows) try {
  stream_->writer.write_batch({&rows, 1});
} catch (const std::system_error& error) {
  throw_write_error(stream_->path, error);
}

std::int64_t SpoolWriter::sync() try {
  stream_->file.sync();
  return stream_->writer.get_written_bytes();
} catch (const std::system_error& error) {
  throw_write_error(stream_->path, error);
}

std::unique_ptr<RowSource> read_spool(const std::filesystem::path& path, std::int64_t bytes) {
  const std::string name = "the checkpoint " + path.string() + ", which may be removed to restart the load";
  return ipc::read_stream_rows(open_local_file(path, name), bytes, "read " + name);
}

}  // namespace spile::pipeline
