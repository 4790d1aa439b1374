#include "platform/file.hpp"
#include "targets/dataset/dataset_transaction.hpp"

namespace spile {
namespace {

namespace fs = std::filesystem;

fs::path get_canonical_path(const std::string& directory) {
  std::error_code error;
  const fs::path path = fs::weakly_canonical(fs::absolute(directory), error);
  if (error) throw_file_error("write", directory, error);
  return path.has_filename() ? path : path.parent_path();
}

fs::path get_staging_directory(const fs::path& directory) {
  return directory.parent_path() / ("." + directory.filename().string() + ".spile-next");
}

/// Relative to `directory`, each subdirectory before its entries.
std::vector<std::string> list_entries(const fs::path& directory) {
  std::vector<std::string> paths;
  if (!fs::exists(directory)) return paths;
  for (const auto& entry : fs::recursive_directory_iterator(directory))
    paths.push_back(entry.path().lexically_relative(directory).generic_string());
  return paths;
}

bool is_real_directory(const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); }

class LocalTransaction final : public DatasetTransaction {
 public:
  LocalTransaction(const fs::path& directory, const std::stop_token& stop)
      : directory_(directory),
        staging_directory_(get_staging_directory(directory)),
        lock_(directory.string() + ".lock", stop) {
    fs::remove_all(staging_directory_);
    platform::create_directory_like(staging_directory_, directory_);
  }

  ~LocalTransaction() override {
    std::error_code ignored;
    fs::remove_all(staging_directory_, ignored);
  }

  std::unique_ptr<Output> create(const std::string& path) override {
    return open_local_output((staging_directory_ / path).string());
  }

  void publish(const Manifest& manifest, const std::function<void()>& on_publish) override try {
    const auto entries = list_entries(directory_);
    auto dropped = filter_own_parts(entries);
    for (const auto& part : manifest.parts) {
      if (dropped.erase(part.file.path) == 0 && !fs::exists(staging_directory_ / part.file.path)) {
        throw_file_error("find the part", directory_ / part.file.path,
                         make_error_code(std::errc::no_such_file_or_directory));
      }
    }
    dropped.insert(manifest_name);
    for (const auto& entry : entries) {
      if (!dropped.contains(entry)) link_entry(entry, directory_, staging_directory_);
    }
    write_file(staging_directory_ / manifest_name, manifest.to_json());
    const auto staged = list_entries(staging_directory_);
    check_stored_names(manifest, {staged.begin(), staged.end()});
    for (const auto& entry : staged) {
      if (is_real_directory(staging_directory_ / entry)) platform::sync_directory(staging_directory_ / entry);
    }
    on_publish();
    swap_directories();
    // Keeps files that another process created in the old directory after it was listed.
    const std::set<std::string> known(entries.begin(), entries.end());
    for (const auto& entry : list_entries(staging_directory_)) {
      if (!known.contains(entry) && !fs::exists(directory_ / entry))
        link_entry(entry, staging_directory_, directory_);
    }
  } catch (const fs::filesystem_error& error) {
    throw_file_error("keep", error.path1(), error.code());
  }

 private:
  /// Readers take a partition's value from the name of its directory. Some file systems ignore letter case,
  /// or drop a final period.
  void check_stored_names(const Manifest& manifest, const std::set<std::string>& stored) const {
    for (const auto& part : manifest.parts) {
      if (stored.contains(part.file.path)) continue;
      throw TargetError(
          {.problem =
               "the file system does not store the exact name of " + (directory_ / part.file.path).string(),
           .remedy = "partition by other fields, or write a Delta table, whose log holds the values"});
    }
  }

  /// Uses a hard link, so that the entry is in both directories during the swap.
  static void link_entry(const fs::path& entry, const fs::path& from, const fs::path& to) {
    if (!is_real_directory(from / entry)) {
      fs::path ancestor;
      for (const auto& segment : entry.parent_path()) {
        ancestor /= segment;
        platform::create_directory_like(to / ancestor, from / ancestor);
      }
      fs::create_hard_link(from / entry, to / entry);
    } else if (!entry.filename().string().contains('=')) {  // an empty partition is dropped
      platform::create_directory_like(to / entry, from / entry);
    }
  }

  void swap_directories() {
    std::error_code rename_error;
    fs::rename(staging_directory_, directory_, rename_error);  // fails unless the dataset is new or empty
    try {
      if (rename_error) platform::exchange_directories(staging_directory_, directory_);
    } catch (const std::system_error& error) {
      if (const std::error_code code = error.code(); code != std::errc::invalid_argument &&
                                                     code != std::errc::cross_device_link &&
                                                     code != std::errc::device_or_resource_busy)
        throw_file_error("replace", directory_, code);
      throw TargetError({.problem = "the file system cannot exchange " + directory_.string() + " atomically",
                         .remedy = "write a single Parquet file, or a new directory for each run"});
    }
    platform::sync_directory(directory_.parent_path());
  }

  fs::path directory_;
  fs::path staging_directory_;
  AtomicFile lock_;  ///< never committed
};

}  // namespace

void recover_local_directory(const std::string& directory) {
  const fs::path path = get_canonical_path(directory);
  platform::recover_directories(get_staging_directory(path), path);
}

void check_local_directory(const std::string& directory) {
  const fs::path path = get_canonical_path(directory);
  std::error_code ignored;
  if (fs::exists(path, ignored) && !fs::is_directory(path, ignored))
    throw_file_error("write", directory, make_error_code(std::errc::not_a_directory));
  const auto own = platform::find_file_id(path), parent = platform::find_file_id(path.parent_path());
  const std::string relative =
      fs::current_path(ignored).lexically_relative(path).string();  // empty on another drive
  const bool mounted = own && parent && own->device != parent->device;
  if (mounted || (!relative.empty() && !relative.starts_with(".."))) {
    throw UsageError(
        {.problem =
             directory +
             " is a mount point or contains the working directory, so it cannot be replaced atomically",
         .remedy = "use a subdirectory of it for the dataset"});
  }
  AtomicFile::check(path.string() + ".lock");
}

std::unique_ptr<DatasetTransaction> begin_local_transaction(const std::string& directory,
                                                            const std::stop_token& stop) try {
  check_local_directory(directory);
  return std::make_unique<LocalTransaction>(get_canonical_path(directory), stop);
} catch (const fs::filesystem_error& error) {
  throw_file_error("write", directory, error.code());
}

}  // namespace spile
