#pragma once

#include <span>
#include <string_view>

#include "server/http.hpp"

namespace spile::server {

struct Asset {
  std::string_view path;
  std::string_view content;
};

/// The files of the web page. The build of ui/ generates its definition.
std::span<const Asset> list_assets();

/// `command` is ui or serve. Throws HttpError if there is no such file.
HttpResponse serve_asset(const std::string& path, std::string_view command);

}  // namespace spile::server
