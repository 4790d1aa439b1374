// Azure Storage and OneLake, through the Blob API.

#include <fmt/format.h>

#include <pugixml.hpp>

#include "common/text.hpp"
#include "targets/store/azure_credentials.hpp"
#include "targets/store/services.hpp"

namespace spile {
namespace {

HttpRequest make_azure_put_request(std::string url, std::string_view body) {
  return {.method = "PUT",
          .url = std::move(url),
          .headers = {"Content-Type: application/octet-stream"},
          .body = body};
}

class BlockUpload final : public MultipartUpload {
 public:
  BlockUpload(ObjectService& service, ObjectPath path) : service_(service), path_(std::move(path)) {}

  void send_part(std::string_view bytes, const std::stop_token& stop) override {
    // Twenty-four digits are already valid base64.
    const std::string block_id = fmt::format("{}{:08}", upload_id_, block_count_++);
    HttpRequest request = make_azure_put_request(path_.encode() + "?comp=block&blockid=" + block_id, bytes);
    request.stop = stop;
    service_.send_checked(std::move(request), "write", path_);
    blocks_xml_ += "<Latest>" + block_id + "</Latest>";
  }

  void finish(std::string_view last_part) override {
    send_part(last_part, {});
    const std::string body =
        R"(<?xml version="1.0" encoding="utf-8"?><BlockList>)" + blocks_xml_ + "</BlockList>";
    service_.send_checked(make_azure_put_request(path_.encode() + "?comp=blocklist", body), "write", path_);
  }

  /// Azure drops the blocks that were never committed.
  void abort() override {}

 private:
  ObjectService& service_;
  ObjectPath path_;
  std::string upload_id_ = generate_random_id();
  int block_count_ = 0;
  std::string blocks_xml_;
};

class AzureService final : public ObjectService {
 public:
  AzureService(const AzureAccount& account, const std::stop_token& stop)
      : ObjectService("az://" + account.name + "@", {}, stop),
        endpoint_(account.endpoint),
        credentials_(account) {}

  std::optional<ObjectInfo> find_object(const ObjectPath& path) override {
    const HttpResponse response = send({.method = "HEAD", .url = path.encode()});
    if (response.status == 404 && response.get_header("x-ms-error-code") != "ContainerNotFound")
      return std::nullopt;
    const auto bytes = parse_integer(response.get_header("content-length"));
    if (!response.ok() || !bytes) throw_error(response, "read", path);
    if (response.get_header("x-ms-meta-hdi_isfolder") == "true") return std::nullopt;
    return ObjectInfo{.bytes = *bytes, .version = response.get_header("etag")};
  }

  HttpRequest make_list_request(const ListQuery& query) const override {
    std::string url = fmt::format("{}?restype=container&comp=list&include=metadata&maxresults={}",
                                  percent_encode(query.prefix.bucket), query.max_count);
    if (!query.prefix.key.empty()) url += "&prefix=" + percent_encode(query.prefix.key);
    if (!query.recursive) url += "&delimiter=%2F";
    if (!query.page_token.empty()) url += "&marker=" + percent_encode(query.page_token);
    return {.url = url};
  }

  std::optional<ListPage> parse_list_page(const std::string& body) const override {
    pugi::xml_document document;
    document.load_buffer(body.data(), body.size());
    const auto result = document.child("EnumerationResults");
    if (!result) return std::nullopt;
    ListPage page{.next_page_token = result.child_value("NextMarker")};
    for (const auto blob : result.child("Blobs").children("Blob")) {
      const auto properties = blob.child("Properties");
      // An account with a hierarchical namespace lists its directories as blobs.
      if (blob.child("Metadata").child("hdi_isfolder").text().as_bool() ||
          std::string_view(properties.child_value("ResourceType")) == "directory") {
        continue;
      }
      const auto modified = parse_timestamp(properties.child_value("Last-Modified"), "%a, %d %b %Y %T");
      if (!modified) return std::nullopt;
      page.files.push_back(
          {blob.child_value("Name"), properties.child("Content-Length").text().as_llong(), *modified});
    }
    return page;
  }

  HttpRequest make_put_request(const ObjectPath& path, std::string_view content,
                               bool is_exclusive) const override {
    HttpRequest request = make_azure_put_request(path.encode(), content);
    request.headers.emplace_back("x-ms-blob-type: BlockBlob");
    if (is_exclusive) request.headers.emplace_back("If-None-Match: *");
    return request;
  }

  bool is_conflict(const HttpResponse& response) const override {
    const std::string code = response.get_header("x-ms-error-code");
    return code == "BlobAlreadyExists" || code == "PathAlreadyExists" || code == "ConditionNotMet";
  }

  std::unique_ptr<MultipartUpload> begin_upload(const ObjectPath& path) override {
    return std::make_unique<BlockUpload>(*this, path);
  }

 private:
  std::string resolve_url(const std::string& relative_url) const override {
    return endpoint_ + "/" + relative_url;
  }

  void authorize(HttpRequest& request) override {
    request.headers.emplace_back("x-ms-version: 2023-11-03");
    credentials_.authorize(request);
  }

  Message parse_error(const HttpResponse& response) const override {
    pugi::xml_document document;
    document.load_buffer(response.body.data(), response.body.size());
    Message message{.problem = response.get_header("x-ms-error-code")};
    if (const std::string text = document.child("Error").child_value("Message"); !text.empty())
      message.problem += (message.problem.empty() ? "" : ": ") + text;
    if (response.status == 401 || response.status == 403) message.remedy = credentials_.get_remedy();
    return message;
  }

  std::string endpoint_;
  AzureCredentials credentials_;
};

}  // namespace

std::shared_ptr<ObjectService> open_azure_service(const AzureAccount& account, const std::stop_token& stop) {
  return std::make_shared<AzureService>(account, stop);
}

}  // namespace spile
