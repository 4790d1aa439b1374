#include "targets/store/object_store.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/log.hpp"
#include "common/text.hpp"
#include "targets/store/azure_address.hpp"
#include "targets/store/object_file.hpp"
#include "targets/store/object_output.hpp"
#include "targets/store/services.hpp"

namespace spile {
namespace {

class ObjectStore final : public Store {
 public:
  explicit ObjectStore(std::shared_ptr<ObjectService> service) : service_(std::move(service)) {}

  bool is_remote() const override { return true; }
  std::string display_name(const std::string& path) const override { return service_->display_name(path); }

  std::unique_ptr<Output> create(const std::string& path) override {
    return open_object_output(service_, ObjectPath(path), part_slots_);
  }

  bool create_exclusive(const std::string& path, std::string_view content) override {
    const HttpResponse response = service_->send(service_->make_put_request(ObjectPath(path), content, true));
    if (response.ok()) return true;
    if (!service_->is_conflict(response)) service_->throw_error(response, "write", ObjectPath(path));
    // An attempt whose response was lost may have created the object.
    return response.send_count > 1 && read_content(path) == content;
  }

  std::shared_ptr<InputFile> open(const std::string& path, std::optional<std::int64_t> bytes) override {
    const auto info = bytes ? ObjectInfo{.bytes = *bytes} : service_->find_object(ObjectPath(path));
    return info ? open_object_file(service_, ObjectPath(path), *info) : nullptr;
  }

  std::vector<StoredFile> list(const std::string& directory, const ListOptions& options) override {
    ListQuery query{.prefix = ObjectPath(directory + "/"), .recursive = options.recursive};
    if (!options.start_after.empty()) query.start_after = query.prefix.key + options.start_after;
    std::vector<StoredFile> files;
    do {
      ListPage page = service_->list_page(query);
      for (StoredFile& file : page.files) {
        file.path.erase(0, query.prefix.key.size());
        // Other tools mark a directory by an object whose key ends with a slash.
        if (file.path > options.start_after && !file.path.ends_with('/')) files.push_back(std::move(file));
      }
      query.page_token = page.next_page_token;
    } while (!query.page_token.empty());
    std::ranges::sort(files, {}, &StoredFile::path);
    return files;
  }

  bool remove(const std::string& path) override {
    const HttpResponse response = send_delete(service_->make_delete_request(ObjectPath(path)));
    if (response.ok() || response.status == 404) return true;
    log_event("delete_failed",
              {{"path", display_name(path)}, {"error", service_->describe_failure(response).problem}});
    return false;
  }

  /// A listing needs no right on the bucket itself, and shows whether the bucket exists.
  void check(const std::string& path) override {
    const ListQuery query{.prefix = ObjectPath(path), .max_count = 1};
    const HttpResponse response = service_->send(service_->make_list_request(query));
    if (response.status == 403 && !path.ends_with('/')) {
      service_->find_object(query.prefix);  // replacing a single file needs no right to list
    } else if (!response.ok()) {
      service_->throw_error(response, "list", query.prefix);
    }
  }

  void abort_stale_uploads(const std::string& prefix,
                           const std::function<bool(const std::string&)>& is_own_path) override {
    service_->abort_stale_uploads(ObjectPath(prefix), is_own_path);
  }

 private:
  HttpResponse send_delete(const HttpRequest& request) try {
    const bool is_cleanup = std::uncaught_exceptions() > 0 || service_->is_unavailable();
    return is_cleanup ? service_->send_cleanup(request) : service_->send(request);
  } catch (const Cancelled&) {
    return service_->send_cleanup(request);
  } catch (const Error& error) {
    return {.failure = HttpFailure::Network, .body = error.problem()};
  }

  std::shared_ptr<ObjectService> service_;
  std::shared_ptr<PartSlots> part_slots_ = std::make_shared<PartSlots>(2);
};

void validate_address(const TargetUrl& address) {
  if (address.host.empty() || !address.port.empty() || !address.user.empty() || !address.password.empty() ||
      address.host.contains('/')) {
    throw UsageError({.problem = "the address must name a bucket, and hold no port or credentials",
                      .remedy = fmt::format("write {}://BUCKET/PATH?endpoint=URL, and put credentials in the "
                                            "environment",
                                            address.scheme)});
  }
  // Clients and servers normalize these segments in a URL, but not in the prefix of a listing.
  const std::string path = "/" + address.path;
  if (path.contains("//") || (path + "/").contains("/./") || (path + "/").contains("/../")) {
    throw UsageError(
        {.problem = fmt::format("the path {:?} has a segment that is empty, . or ..", address.path),
         .remedy = "remove that segment"});
  }
}

}  // namespace

FileLocation resolve_object_location(const std::string& target, const std::stop_token& stop,
                                     const StoreProperties& properties) {
  const std::string scheme = get_url_scheme(target);
  const bool is_s3 = scheme == "s3" || scheme == "s3a";
  const bool is_google = scheme == "gs" || scheme == "gcs";
  if (!is_s3 && !is_google && !is_azure_address(target)) {
    throw UsageError({.problem = fmt::format("unsupported target scheme {}://", scheme),
                      .remedy = "use s3://, gs://, az://, abfss://, postgresql://, mysql://, bigquery://, or "
                                "odbc: for other databases"});
  }
  TargetUrl address = parse_target_url(target);
  const auto account = is_s3 || is_google ? AzureAccount() : take_azure_account(address, properties);
  validate_address(address);
  auto service = is_s3       ? open_s3_service(address, properties, stop)
                 : is_google ? open_google_service(address, properties, stop)
                             : open_azure_service(account, stop);
  return {std::make_shared<ObjectStore>(std::move(service)), address.host + "/" + address.path, stop};
}

}  // namespace spile
