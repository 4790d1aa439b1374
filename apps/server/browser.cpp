#include "server/browser.hpp"

#include <fstream>

#include "platform/process.hpp"
#include "server/password_hash.hpp"

namespace spile::server {

BrowserLaunch::BrowserLaunch(const std::filesystem::path& private_directory, const std::string& url)
    : path_(private_directory / ("open-" + make_random_text(8) + ".html")) {
  std::ofstream(path_) << R"(<!doctype html><title>Spile</title><meta http-equiv="refresh" content="0;url=)"
                       << url << "\">\n";
  platform::open_in_browser(path_);
}

BrowserLaunch::~BrowserLaunch() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

}  // namespace spile::server
