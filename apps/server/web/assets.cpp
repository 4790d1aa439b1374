#include "server/web/assets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "server/password_hash.hpp"
#include "spile/text.hpp"

namespace spile::server {

HttpResponse serve_asset(const std::string& path, std::string_view command) {
  static const std::map<std::string, std::string> content_types{{".html", "text/html; charset=utf-8"},
                                                                {".js", "text/javascript"},
                                                                {".css", "text/css"},
                                                                {".svg", "image/svg+xml"},
                                                                {".txt", "text/plain; charset=utf-8"},
                                                                {".woff2", "font/woff2"}};
  const auto asset = std::ranges::find(list_assets(), path == "/" ? "/index.html" : path, &Asset::path);
  if (asset == list_assets().end())
    throw HttpError(HttpError::Status::NotFound, {"the page has no such file", "reload it"});
  HttpResponse response{content_types.at(std::filesystem::path(asset->path).extension().string()),
                        std::string(asset->content)};
  // The component libraries add style elements, which the nonce permits.
  const std::string nonce = make_random_text(16);
  response.headers = {
      {"Content-Security-Policy",
       fmt::format(
           "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{}'; img-src 'self' data:; "
           "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
           nonce)},
      {"Referrer-Policy", "no-referrer"},
      {"Cross-Origin-Opener-Policy", "same-origin"},
      {"Cross-Origin-Resource-Policy", "same-origin"}};
  if (path == "/")
    response.body = replace_all(replace_all(response.body, "STYLE_NONCE", nonce), "SPILE_COMMAND", command);
  // Their names hold a hash of their content.
  if (path.starts_with("/assets/")) response.headers["Cache-Control"] = "max-age=31536000, immutable";
  return response;
}

}  // namespace spile::server
