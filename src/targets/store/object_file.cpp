#include "targets/store/object_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "spile/error.hpp"

namespace spile {
namespace {

class ObjectFile final : public InputFile {
 public:
  ObjectFile(std::shared_ptr<ObjectService> service, ObjectPath path, ObjectInfo info)
      : InputFile(service->display_name(path.to_string())),
        service_(std::move(service)),
        path_(std::move(path)),
        info_(std::move(info)) {}

  std::int64_t get_size() const override { return info_.bytes; }

  void read_at(std::int64_t offset, std::span<char> destination) const override {
    const std::int64_t size = std::ssize(destination);
    check_range(offset, size);
    if (size == 0) return;
    HttpRequest request = service_->make_get_request(path_, info_.version);
    request.headers.push_back(fmt::format("Range: bytes={}-{}", offset, offset + size - 1));
    const HttpResponse response = service_->send(std::move(request));
    if (!response.ok()) service_->throw_error(response, "read", path_);
    if (std::ssize(response.body) != size) {
      throw TargetError(
          {.problem = fmt::format("cannot read {}: {} bytes at offset {} were requested, and {} received",
                                  get_name(), size, offset, response.body.size())});
    }
    std::ranges::copy(response.body, destination.begin());
  }

 private:
  std::shared_ptr<ObjectService> service_;
  ObjectPath path_;
  ObjectInfo info_;
};

}  // namespace

std::shared_ptr<InputFile> open_object_file(std::shared_ptr<ObjectService> service, const ObjectPath& path,
                                            const ObjectInfo& info) {
  return std::make_shared<ObjectFile>(std::move(service), path, info);
}

}  // namespace spile
