#include "targets/lake/spill_file.hpp"

#include "targets/file/format_error.hpp"
#include "targets/file/ipc/batch_decoder.hpp"
#include "targets/file/ipc/batch_encoder.hpp"
#include "targets/store/memory_file.hpp"

namespace spile::lake {
namespace {

constexpr const char* operation = "keep rows in a temporary file";

[[noreturn]] void throw_io_error(const std::system_error& error) {
  throw TargetError({.problem = std::string("cannot ") + operation + ": " + error.code().message(),
                     .remedy = "set TMPDIR to a directory with free space"});
}

}  // namespace

SpillFile::Extent SpillFile::write(const RecordBatch& rows) try {
  if (!file_) file_ = platform::File::create_temporary();
  ipc::BatchEncoder encoder(ipc::BodyCompression::Lz4Frame);
  const auto [metadata, body] = encoder.encode_batch(layout_, {&rows, 1});
  file_->write(metadata);
  file_->write(body);
  const std::int64_t size = std::ssize(metadata) + std::ssize(body);
  return {std::exchange(size_, size_ + size), size};
} catch (const std::system_error& error) {
  throw_io_error(error);
}

RecordBatch SpillFile::read(Extent extent) const try {
  std::string bytes(extent.size, '\0');
  file_.value().read_at(extent.offset, bytes);
  const MemoryFile file("a temporary file", bytes);
  return ipc::BatchDecoder(ipc::make_stored_schema(layout_))
      .read_batch(file, ipc::read_required_message(file, 0, extent.size));
} catch (const FormatError& error) {
  error.throw_for(operation);
} catch (const std::system_error& error) {
  throw_io_error(error);
}

}  // namespace spile::lake
