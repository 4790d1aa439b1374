#include "targets/store/store.hpp"

#include "platform/paths.hpp"
#include "spile/error.hpp"
#include "targets/address.hpp"
#include "targets/store/local_store.hpp"
#include "targets/store/object_store.hpp"

namespace spile {

std::optional<std::string> Store::read_content(const std::string& path) {
  const auto file = open(path);
  if (!file) return std::nullopt;
  return file->read_range(0, file->get_size());
}

std::string Store::compute_checksum(const std::string& path) {
  constexpr std::int64_t step = 8 << 20;
  const auto file = open(path);
  if (!file) return "";
  DigestOutput digest;
  for (std::int64_t offset = 0, size = file->get_size(); offset < size; offset += step)
    digest.write(file->read_range(offset, std::min(step, size - offset)));
  return digest.commit().sha256;
}

FileLocation resolve_location(const std::string& target, const std::stop_token& stop,
                              const StoreProperties& properties) {
  if (const std::string scheme = get_url_scheme(target);
      !scheme.empty() && target.substr(scheme.size()).starts_with("://")) {
    return resolve_object_location(target, stop, properties);
  }
  return {open_local_store(stop), platform::expand_path(target), stop};
}

Lease::Lease(Store& store, const std::string& directory, const std::string& name) : store_(store) {
  const std::string prefix = "." + name + ".spile-run-";
  const std::string own = prefix + generate_random_id();
  marker_ = directory + "/" + own;
  const auto marker = store.create(marker_);
  marker->write("\n");
  marker->commit();
  const auto remove_marker = [this](Store* owner) { owner->remove(marker_); };
  std::unique_ptr<Store, decltype(remove_marker)> on_failure(&store, remove_marker);
  for (const StoredFile& file : store.list(directory)) {
    const std::string& other = file.path;
    if (other.starts_with(prefix) && other != own && !store.remove(directory + "/" + other)) {
      throw TargetError({.problem = "cannot take over from the run that left " +
                                    store.display_name(directory + "/" + other),
                         .remedy = "grant delete permission on that path"});
    }
  }
  std::ignore = on_failure.release();
}

void Lease::confirm() const {
  if (store_.open(marker_)) return;
  throw TargetError({.problem = "another run has begun to write the same target, so this run is aborted",
                     .remedy = "run one at a time"});
}

}  // namespace spile
