#pragma once

#include "server/web/services.hpp"

namespace spile::server {

/// Results on their way into a browser's download. A navigation cannot carry the page's credential, so each
/// has an address that works once. Thread-safe.
class Downloads {
 public:
  explicit Downloads(std::stop_token stop) : stop_(std::move(stop)) {}

  /// Plans the read, and returns its `id` and `url`.
  Json prepare_download(const ApiRequest& request);
  /// Streams the rows. Throws HttpError.
  HttpResponse open_download(const std::string& id);
  /// A browser does not tell the page why a download has failed; this does.
  Json get_status(const ApiRequest& request);

 private:
  struct Download;

  std::shared_ptr<Download> find_download(const std::string& id);
  void write_rows(Download& download, const HttpResponse::Writer& write);

  std::stop_token stop_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Download>> downloads_;
};

}  // namespace spile::server
