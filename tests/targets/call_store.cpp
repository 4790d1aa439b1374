// Makes one call of a Store, and prints its result.
//
//   call_store CALL ADDRESS [NAME=VALUE..]
//
// The settings are the call's arguments and a catalog's properties. Content comes from standard input.

#include <fmt/format.h>

#include <future>
#include <iostream>

#include "spile/error.hpp"
#include "targets/store/azure_address.hpp"
#include "targets/store/services.hpp"

using namespace spile;

namespace {

void consume_input(const std::function<void(std::string_view)>& consume) {
  std::string block(1 << 20, '\0');
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), stdin))
    consume(std::string_view(block).substr(0, count));
}

std::string read_range(Store& store, const std::string& path, StoreProperties& settings) {
  const auto file = store.open(
      path, settings.contains("bytes") ? std::optional(std::stoll(settings["bytes"])) : std::nullopt);
  if (!file) return "missing";
  return file->read_range(std::stoll(settings["offset"]), std::stoll(settings["count"]));
}

/// Reads each byte on a thread of its own.
std::string read_concurrently(Store& store, const std::string& path) {
  const auto file = store.open(path);
  std::vector<std::future<std::string>> reads;
  reads.reserve(file->get_size());
  for (std::int64_t offset = 0; offset < file->get_size(); ++offset)
    reads.push_back(std::async(std::launch::async, [=] { return file->read_range(offset, 1); }));
  std::string text;
  for (auto& read : reads) text += read.get();
  return text;
}

/// The part sizes of an upload to S3. No request is sent.
std::string plan_parts(TargetUrl address, std::int64_t bytes) {
  const auto service = open_s3_service(address, {}, {});
  std::string text;
  for (std::int64_t index = 0, sent_bytes = 0; sent_bytes < bytes; ++index) {
    const auto part_bytes = service->get_part_bytes(static_cast<int>(index), sent_bytes);
    text += fmt::format("{}\n", part_bytes);
    sent_bytes += static_cast<std::int64_t>(part_bytes);
  }
  return text;
}

std::string run_call(const std::string& call, const std::string& address, StoreProperties& settings) {
  if (call == "plan_parts") return plan_parts(parse_target_url(address), std::stoll(settings["bytes"]));
  if (call == "endpoint") {
    TargetUrl url = parse_target_url(address);
    const std::string endpoint = take_azure_account(url, settings).endpoint;
    return fmt::format("{}/{}/{}", endpoint, url.host, url.path);
  }
  const auto [store, path, stop] = resolve_location(address, {}, settings);
  if (call == "read") return read_range(*store, path, settings);
  if (call == "read_concurrently") return read_concurrently(*store, path);
  if (call == "remove") return fmt::to_string(store->remove(path));
  std::string text;
  if (call == "create_exclusive") {
    consume_input([&](std::string_view bytes) { text += bytes; });
    return fmt::to_string(store->create_exclusive(path, text));
  }
  if (call == "write") {
    const auto output = store->create(path);
    consume_input([&](std::string_view bytes) { output->write(bytes); });
    return output->commit().path;
  }
  if (call == "list") {
    for (const StoredFile& file : store->list(
             path, {.recursive = settings.contains("recursive"), .start_after = settings["start_after"]}))
      text += fmt::format("{}\t{}\t{}\n", file.path, file.bytes, file.modified.time_since_epoch().count());
  } else if (call == "abort_stale_uploads") {
    store->abort_stale_uploads(path, [](const std::string& other) { return other.ends_with(".own"); });
  } else {
    store->check(path);
  }
  return text;
}

}  // namespace

int main(int argc, char** argv) try {
  StoreProperties settings;
  for (const std::string argument : std::span(argv, argc).subspan(3))
    settings[argument.substr(0, argument.find('='))] = argument.substr(argument.find('=') + 1);
  std::cout << run_call(argv[1], argv[2], settings);
} catch (const Error& error) {
  std::cerr << error.what();
  return error.exit_status();
}
