#pragma once

#include <filesystem>
#include <string>

namespace spile::server {

/// Opens an address in the user's browser, if there is one.
///
/// Other users can read a program's arguments, so the browser gets a private file that redirects to the
/// address.
class BrowserLaunch {
 public:
  /// The file is in `private_directory` until this object is destroyed.
  BrowserLaunch(const std::filesystem::path& private_directory, const std::string& url);
  BrowserLaunch(const BrowserLaunch&) = delete;
  BrowserLaunch& operator=(const BrowserLaunch&) = delete;
  ~BrowserLaunch();

 private:
  std::filesystem::path path_;
};

}  // namespace spile::server
