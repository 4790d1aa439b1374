#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <pugixml.hpp>

#include "common/log.hpp"
#include "common/text.hpp"
#include "targets/store/aws_credentials.hpp"
#include "targets/store/services.hpp"

namespace spile {
namespace {

/// Identifies the upload that created an object.
constexpr const char* upload_id_header = "x-amz-meta-spile-upload";

struct S3Settings {
  std::string endpoint;  ///< empty for AWS
  std::string region;
  bool uses_path_style = false;
  std::vector<std::string> encryption_headers;
  Credential credential;
};

pugi::xml_document parse_xml(const std::string& text) {
  pugi::xml_document document;
  document.load_buffer(text.data(), text.size());
  return document;
}

std::string get_error_field(const HttpResponse& response, const char* name) {
  return parse_xml(response.body).child("Error").child_value(name);
}

/// Whether `text` can be one label of a host name.
bool is_host_label(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || c == '-'; });
}

/// The signature covers Content-MD5, which protects the body, and which buckets with Object Lock require.
HttpRequest make_s3_put_request(std::string url, std::string_view body) {
  char digest[16];
  if (EVP_Digest(body.data(), body.size(), reinterpret_cast<unsigned char*>(digest), nullptr, EVP_md5(),
                 nullptr) != 1) {
    throw TargetError({.problem = "OpenSSL offers no MD5", .remedy = "check OPENSSL_CONF"});
  }
  return {.method = "PUT",
          .url = std::move(url),
          .headers = {"Content-Type: application/octet-stream", "x-amz-content-sha256: UNSIGNED-PAYLOAD",
                      "Content-MD5: " + encode_base64({digest, sizeof digest})},
          .body = body};
}

std::string make_upload_url(const ObjectPath& path, const std::string& upload_id) {
  return path.encode() + "?uploadId=" + percent_encode(upload_id);
}

class S3Upload final : public MultipartUpload {
 public:
  S3Upload(ObjectService& service, ObjectPath path, std::vector<std::string> headers)
      : service_(service), path_(std::move(path)) {
    headers.emplace_back("Content-Type: application/octet-stream");
    headers.push_back(fmt::format("{}: {}", upload_id_header, own_id_));
    const HttpResponse response = service_.send_checked(
        {.method = "POST", .url = path_.encode() + "?uploads=", .headers = headers}, "write", path_);
    const std::string upload_id = parse_xml(response.body).document_element().child_value("UploadId");
    if (upload_id.empty()) service_.throw_error(response, "write", path_);
    url_ = make_upload_url(path_, upload_id);
  }

  void send_part(std::string_view bytes, const std::stop_token& stop) override {
    HttpRequest request = make_s3_put_request(fmt::format("{}&partNumber={}", url_, ++part_count_), bytes);
    request.stop = stop;
    parts_xml_ += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", part_count_,
                              service_.send_checked(std::move(request), "write", path_).get_header("etag"));
  }

  void finish(std::string_view last_part) override {
    send_part(last_part, {});
    // The status is sent before the parts are joined, so a failure may come with status 200.
    const auto is_late_failure = [](const HttpResponse& response) {
      return response.ok() && !parse_xml(response.body).child("CompleteMultipartUploadResult");
    };
    const std::string body = "<CompleteMultipartUpload xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">" +
                             parts_xml_ + "</CompleteMultipartUpload>";
    const HttpResponse response = service_.send({.method = "POST",
                                                 .url = url_,
                                                 .headers = {"Content-Type: application/xml"},
                                                 .body = body,
                                                 .is_transient = is_late_failure});
    if (response.ok() && !is_late_failure(response)) return;
    if (response.status == 404 && response.send_count > 1 && is_published()) return;
    service_.throw_error(response, "write", path_);
  }

  void abort() override { service_.send_cleanup({.method = "DELETE", .url = url_}); }

 private:
  bool is_published() const {
    return service_.send({.method = "HEAD", .url = path_.encode()}).get_header(upload_id_header) == own_id_;
  }

  ObjectService& service_;
  ObjectPath path_;
  std::string own_id_ = generate_random_id();
  std::string url_;
  int part_count_ = 0;
  std::string parts_xml_;
};

class S3Service final : public ObjectService {
 public:
  S3Service(S3Settings settings, const std::stop_token& stop)
      : ObjectService("s3://", make_aws_http_settings("s3"), stop),
        settings_(std::move(settings)),
        credentials_(settings_.credential),
        region_(settings_.region) {}

  std::optional<ObjectInfo> find_object(const ObjectPath& path) override {
    const HttpResponse response = send({.method = "HEAD", .url = path.encode()});
    if (response.status == 404) return std::nullopt;
    if (const auto bytes = parse_integer(response.get_header("content-length")); response.ok() && bytes)
      return ObjectInfo{.bytes = *bytes, .version = response.get_header("etag")};
    // A missing object gives 403 unless the user may list the whole bucket. Otherwise the listing fails too,
    // with the message that a response to HEAD lacks.
    if (response.status == 400 || response.status == 403) {
      const ListPage page = list_page({.prefix = path, .max_count = 1});
      if (page.files.empty() || page.files[0].path != path.key) return std::nullopt;
    }
    throw_error(response, "read", path);
  }

  HttpRequest make_list_request(const ListQuery& query) const override {
    std::string url = fmt::format("{}?list-type=2&max-keys={}&prefix={}", percent_encode(query.prefix.bucket),
                                  query.max_count, percent_encode(query.prefix.key));
    if (!query.recursive) url += "&delimiter=%2F";
    if (!query.page_token.empty()) {
      url += "&continuation-token=" + percent_encode(query.page_token);
    } else if (!query.start_after.empty()) {
      url += "&start-after=" + percent_encode(query.start_after);
    }
    return {.url = url};
  }

  std::optional<ListPage> parse_list_page(const std::string& body) const override {
    const auto document = parse_xml(body);
    const auto result = document.child("ListBucketResult");
    if (!result) return std::nullopt;
    ListPage page;
    for (const auto object : result.children("Contents")) {
      const auto modified = parse_timestamp(object.child_value("LastModified"), "%FT%T");
      if (!modified) return std::nullopt;
      page.files.push_back({object.child_value("Key"), object.child("Size").text().as_llong(), *modified});
    }
    if (!result.child("IsTruncated").text().as_bool()) return page;
    page.next_page_token = result.child_value("NextContinuationToken");
    if (page.next_page_token.empty()) return std::nullopt;
    return page;
  }

  HttpRequest make_put_request(const ObjectPath& path, std::string_view content,
                               bool is_exclusive) const override {
    HttpRequest request = make_s3_put_request(path.encode(), content);
    request.headers.append_range(settings_.encryption_headers);
    if (is_exclusive) request.headers.emplace_back("If-None-Match: *");
    return request;
  }

  std::unique_ptr<MultipartUpload> begin_upload(const ObjectPath& path) override {
    return std::make_unique<S3Upload>(*this, path, settings_.encryption_headers);
  }

  void abort_stale_uploads(const ObjectPath& prefix,
                           const std::function<bool(const std::string&)>& is_own_path) override {
    const std::string url =
        fmt::format("{}?uploads=&prefix={}", percent_encode(prefix.bucket), percent_encode(prefix.key));
    std::vector<std::string> upload_urls;
    for (std::string markers;;) {
      const HttpResponse response = send({.url = url + markers});
      if (!check_optional_call(response, "list the uploads to", prefix)) return;
      const auto document = parse_xml(response.body);
      const auto result = document.document_element();
      for (const auto upload : result.children("Upload")) {
        const std::string path = prefix.bucket + "/" + upload.child_value("Key");
        if (is_own_path(path))
          upload_urls.push_back(make_upload_url(ObjectPath(path), upload.child_value("UploadId")));
      }
      const std::string next = fmt::format("&key-marker={}&upload-id-marker={}",
                                           percent_encode(result.child_value("NextKeyMarker")),
                                           percent_encode(result.child_value("NextUploadIdMarker")));
      if (!result.child("IsTruncated").text().as_bool() || std::exchange(markers, next) == next) break;
    }
    for (const std::string& upload_url : upload_urls) {
      const HttpResponse response = send({.method = "DELETE", .url = upload_url});
      if (response.status != 404) check_optional_call(response, "abort an unfinished upload to", prefix);
    }
  }

 private:
  /// Returns false if the user may not make the call or the server lacks it, and throws for other failures.
  bool check_optional_call(const HttpResponse& response, std::string_view action,
                           const ObjectPath& path) const {
    if (response.ok()) return true;
    const std::string code = get_error_field(response, "Code");
    if (code != "AccessDenied" && response.status != 405 && response.status != 501)
      throw_error(response, action, path);
    log_event("stale_uploads_kept", {{"path", display_name(path.to_string())}, {"error", code}});
    return false;
  }

  std::string get_region() const {
    const std::scoped_lock lock(mutex_);
    return region_;
  }

  std::string resolve_url(const std::string& relative_url) const override {
    const std::string region = get_region();
    std::string endpoint = settings_.endpoint;
    if (endpoint.empty())
      endpoint = fmt::format("https://s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
    const std::string bucket = relative_url.substr(0, relative_url.find_first_of("/?"));
    // The wildcard certificate does not match a bucket name with a dot.
    if (settings_.uses_path_style || !is_host_label(bucket)) return endpoint + "/" + relative_url;
    const std::string rest = relative_url.substr(bucket.size());
    return endpoint.insert(endpoint.find("://") + 3, bucket + ".") + (rest.starts_with('/') ? "" : "/") +
           rest;
  }

  void authorize(HttpRequest& request) override { is_anonymous_ = !credentials_.sign(request, get_region()); }

  /// A 409 ends a conditional write that raced with another request, and leaves open whether the key exists.
  bool is_transient(const HttpResponse& response) const override {
    if (response.status != 400 && response.status != 409) return false;
    const std::string code = get_error_field(response, "Code");
    return code == "RequestTimeout" || code == "ConditionalRequestConflict" || code == "OperationAborted" ||
           code == "KMS.ThrottlingException";
  }

  bool follow_redirect(const HttpResponse& response) override {
    if (response.status != 301 && response.status != 307 && response.status != 400) return false;
    std::string region = response.get_header("x-amz-bucket-region");
    if (region.empty()) region = get_error_field(response, "Region");
    if (!is_host_label(region)) return false;
    const std::scoped_lock lock(mutex_);
    region_ = region;
    return true;
  }

  Message parse_error(const HttpResponse& response) const override {
    const std::string code = get_error_field(response, "Code");
    Message message{.problem = code.empty() ? "" : code + ": " + get_error_field(response, "Message")};
    if (response.status == 403 && is_anonymous_) {
      message.remedy =
          "no AWS credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
          "AWS_PROFILE";
    } else if (code == "RequestTimeTooSkewed") {
      message.remedy = "correct this machine's clock";
    } else if (response.status == 403 || code == "ExpiredToken" || code == "InvalidToken") {
      message.remedy =
          "check the AWS credentials, and grant s3:GetObject, s3:PutObject, s3:DeleteObject and "
          "s3:ListBucket for this path";
    } else if (response.status / 100 == 3) {
      message.remedy = "give the bucket's region as ?region=REGION";
    }
    return message;
  }

  const S3Settings settings_;
  AwsCredentials credentials_;
  std::atomic<bool> is_anonymous_ = false;
  mutable std::mutex mutex_;
  std::string region_;  ///< the bucket's, once a response has named it
};

std::vector<std::string> take_encryption_headers(TargetUrl& address) {
  const std::string key = address.take_param("kms-key");
  const std::string method = address.take_param("sse", key.empty() ? "" : "aws:kms");
  if (method.empty() && key.empty()) return {};
  if (method != "aws:kms" && method != "aws:kms:dsse" && (method != "AES256" || !key.empty())) {
    throw UsageError({.problem = fmt::format("invalid value {:?} of the query parameter sse", method),
                      .remedy = "use aws:kms or aws:kms:dsse, or AES256 without kms-key"});
  }
  if (key.find_first_of("\r\n") != std::string::npos)
    throw UsageError(
        {.problem = "kms-key contains a line break", .remedy = "give the key's ID, ARN or alias"});
  std::vector<std::string> headers{"x-amz-server-side-encryption: " + method};
  if (!key.empty()) headers.push_back("x-amz-server-side-encryption-aws-kms-key-id: " + key);
  return headers;
}

bool needs_path_style(const std::string& endpoint) {
  const std::string host = parse_url(endpoint).value_or(Url()).host;
  return is_loopback_host(host) || host.starts_with('[') || all_digits(replace_all(host, ".", ""));
}

}  // namespace

std::shared_ptr<ObjectService> open_s3_service(TargetUrl& address, const StoreProperties& properties,
                                               const std::stop_token& stop) {
  S3Settings settings{
      .endpoint = address.take_param("endpoint", get_property(properties, "s3.endpoint")),
      .region = address.take_param(
          "region", get_property(properties, "s3.region", get_property(properties, "client.region"))),
      .encryption_headers = take_encryption_headers(address),
      .credential = {.access_key = get_property(properties, "s3.access-key-id"),
                     .secret_key = get_property(properties, "s3.secret-access-key"),
                     .token = get_property(properties, "s3.session-token")}};
  address.reject_unknown_params("endpoint, region, sse and kms-key");
  if (settings.endpoint.empty())
    settings.endpoint = find_aws_setting({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, "endpoint_url");
  if (settings.region.empty()) settings.region = get_aws_region();
  if (!settings.endpoint.empty()) {
    settings.endpoint = normalize_endpoint(settings.endpoint);
  } else if (!is_host_label(settings.region)) {
    throw UsageError({.problem = fmt::format("invalid AWS region {:?}", settings.region),
                      .remedy = "write it as in eu-central-1"});
  }
  const std::string default_style = settings.endpoint.empty() ? "false" : "true";
  settings.uses_path_style =
      lower(get_property(properties, "s3.path-style-access", default_style)) == "true" ||
      needs_path_style(settings.endpoint);
  return std::make_shared<S3Service>(std::move(settings), stop);
}

}  // namespace spile
