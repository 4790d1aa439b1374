#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <pugixml.hpp>

#include "common/text.hpp"
#include "common/text_file.hpp"
#include "common/url.hpp"
#include "platform/paths.hpp"
#include "rfc/failure.hpp"
#include "rfc/settings/address.hpp"
#include "rfc/settings/formats.hpp"
#include "rfc/settings/url.hpp"

namespace spile::rfc::settings {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_files = 64;

std::string get_attribute(pugi::xml_node node, std::string_view name) {
  return std::string(
      trim(node.find_attribute([&](pugi::xml_attribute a) { return lower(a.name()) == name; }).value()));
}

class Landscape {
 public:
  explicit Landscape(const fs::path& path) { load(path); }

  std::vector<Entry> entries() const {
    std::vector<Entry> entries;
    for (const auto& [service, origin] : services_) {
      const std::string type = upper(get_attribute(service, "type"));
      if (type != "SAPGUI" && type != "REFERENCE") continue;
      Entry& entry = entries.emplace_back(
          Entry{.name = get_attribute(service, "name"), .origin = origin, .is_third_party = true});
      entry.capture_error([&] {
        read_address(entry, type == "SAPGUI" ? service : resolve_reference(entry, service, "link"));
      });
      for (const char* key : {"client", "user", "language"}) {
        if (const std::string value = get_attribute(service, key); !value.empty()) entry.set(key, value);
      }
    }
    return entries;
  }

 private:
  void load(const fs::path& path) {
    if (std::ranges::contains(files_, fs::weakly_canonical(path))) return;
    if (files_.size() == max_files)
      throw UsageError({.problem = files_[0].string() + " includes more than 64 files"});
    files_.push_back(fs::weakly_canonical(path));
    const std::string text = read_text(path, true);
    pugi::xml_document& document = documents_.emplace_back();
    if (const auto parsed =
            document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
        !parsed) {
      throw UsageError({.problem = fmt::format("{} is not valid XML in line {}: {}", path.string(),
                                               1 + std::ranges::count(text.substr(0, parsed.offset), '\n'),
                                               parsed.description())});
    }
    for (const pugi::xml_node section : document.document_element().children()) {
      for (const pugi::xml_node node : section.children()) {
        by_id_.emplace(lower(get_attribute(node, "uuid")), node);
        if (lower(node.name()) == "service") services_.emplace_back(node, path.string());
        if (lower(node.name()) == "include") include(get_attribute(node, "url"), path.parent_path());
      }
    }
  }

  /// A file copied from Windows names a path that does not exist here, so the same file name is also tried in
  /// `directory`.
  void include(const std::string& url, const fs::path& directory) {
    std::string name = percent_decode(url.starts_with("file://") ? url.substr(7) : url);
    std::ranges::replace(name, '\\', '/');
    if (name.starts_with('/') && platform::has_drive_letter(name.substr(1))) name.erase(0, 1);
    for (const fs::path& candidate : {directory / name, directory / fs::path(name).filename()}) {
      if (std::error_code ignored; fs::is_regular_file(candidate, ignored)) return load(candidate);
    }
    missing_ = fs::path(name).filename().string();
  }

  pugi::xml_node resolve_reference(const Entry& entry, pugi::xml_node from, std::string_view name) const {
    const auto found = by_id_.find(lower(get_attribute(from, name)));
    if (found != by_id_.end() && !found->first.empty()) return found->second;
    entry.throw_usage_error(
        fmt::format("has a {} that refers to no element", name),
        missing_.empty() ? ""
                         : fmt::format("put the included file {} beside it", sanitize_message(missing_)));
  }

  void read_address(Entry& entry, pugi::xml_node service) const {
    const std::string server = get_attribute(service, "server");
    entry.set("r3name", get_attribute(service, "systemid"));
    pugi::xml_node routed = service;
    if (!get_attribute(service, "msid").empty() && get_attribute(service, "mode") != "1") {
      const pugi::xml_node message_server = resolve_reference(entry, service, "msid");
      entry.set("mshost", get_attribute(message_server, "host"));
      entry.set("msserv", get_attribute(message_server, "port"));
      entry.set("group", server);
      if (!entry.has("r3name")) entry.properties["r3name"] = get_attribute(message_server, "name");
      if (get_attribute(service, "routerid").empty()) routed = message_server;
    } else {
      const auto [host, port] = split_port(server);
      const int number = parse_port(port).value_or(0);
      if (number / 100 != 32) entry.throw_usage_error("has no server of the form host:32NN");
      entry.set("ashost", host);
      entry.set("sysnr", fmt::format("{:02}", number % 100));
    }
    if (!get_attribute(routed, "routerid").empty())
      entry.set("saprouter", get_attribute(resolve_reference(entry, routed, "routerid"), "router"));
    const std::string partner = get_attribute(service, "sncname"), quality = get_attribute(service, "sncop");
    if (quality == "-1" || (partner.empty() && parse_integer(quality) <= 0)) return;
    entry.set("snc_mode", "1");
    entry.set("snc_partnername", partner);
    if (parse_integer(quality) > 0) entry.set("snc_qop", quality);
  }

  std::vector<fs::path> files_;
  std::deque<pugi::xml_document> documents_;
  std::map<std::string, pugi::xml_node> by_id_;
  std::vector<std::pair<pugi::xml_node, std::string>> services_;
  std::string missing_;
};

}  // namespace

std::vector<Entry> read_landscape(const fs::path& path) { return Landscape(path).entries(); }

}  // namespace spile::rfc::settings
