#include "targets/store/local_store.hpp"

#include <algorithm>

#include "targets/address.hpp"
#include "targets/atomic_file.hpp"

namespace spile {
namespace {

namespace fs = std::filesystem;

/// Appends the files in `directory`, with `prefix` before their names. Another writer may delete any entry.
void collect_files(const fs::path& directory, const std::string& prefix, const ListOptions& options,
                   std::vector<StoredFile>& files) {
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error)) {
    const std::string path = prefix + entry->path().filename().string();
    std::error_code entry_error;
    if (options.recursive && !entry->is_symlink(entry_error) && entry->is_directory(entry_error))
      collect_files(entry->path(), path + "/", options, files);
    if (path <= options.start_after || !entry->is_regular_file(entry_error)) continue;
    const auto bytes = entry->file_size(entry_error);
    const auto modified = entry_error ? fs::file_time_type() : entry->last_write_time(entry_error);
    if (entry_error == std::errc::no_such_file_or_directory) continue;
    if (entry_error) throw_file_error("read", entry->path(), entry_error);
    files.push_back(
        {.path = path,
         .bytes = static_cast<std::int64_t>(bytes),
         .modified = std::chrono::floor<std::chrono::seconds>(fs::file_time_type::clock::to_sys(modified))});
  }
  if (error && error != std::errc::no_such_file_or_directory) throw_file_error("list", directory, error);
}

/// Creates `directory` and its parents durably.
void create_synced_directories(const fs::path& directory) {
  if (fs::exists(directory)) return;
  create_synced_directories(directory.parent_path());
  fs::create_directory(directory);
  platform::sync_directory(directory.parent_path());
}

class LocalFile final : public InputFile {
 public:
  LocalFile(const fs::path& path, std::string name)
      : InputFile(std::move(name)), file_(path, platform::File::Mode::Read), size_(file_.get_size()) {}

  std::int64_t get_size() const override { return size_; }

  void read_at(std::int64_t offset, std::span<char> destination) const override try {
    check_range(offset, std::ssize(destination));
    file_.read_at(offset, destination);
  } catch (const std::system_error& error) {
    throw_file_error("read", get_name(), error.code());
  }

 private:
  platform::File file_;
  std::int64_t size_;
};

class LocalStore final : public Store {
 public:
  explicit LocalStore(std::stop_token stop) : stop_(std::move(stop)) {}

  bool is_remote() const override { return false; }
  std::string display_name(const std::string& path) const override {
    return path == "-" ? "standard output" : path;
  }
  std::unique_ptr<Output> create(const std::string& path) override { return open_local_output(path, stop_); }

  bool create_exclusive(const std::string& path, std::string_view content) override {
    const fs::path directory = fs::absolute(path).parent_path();
    const fs::path partial = directory / ("." + generate_random_id() + ".spile-partial");
    try {
      create_synced_directories(directory);
      const platform::File file(partial, platform::File::Mode::CreateNew);
      file.write(content);
      file.sync();
      const bool is_created = platform::rename_without_replacing(partial, path);
      remove(partial.string());
      platform::sync_directory(directory);
      return is_created;
    } catch (const std::system_error& error) {
      remove(partial.string());
      throw_file_error("write", path, error.code());
    }
  }

  std::shared_ptr<InputFile> open(const std::string& path, std::optional<std::int64_t> bytes) override {
    std::error_code error;
    if (!bytes && (AtomicFile::is_stream(path) || (!fs::exists(path, error) && !error))) return nullptr;
    return open_local_file(path, path);
  }

  std::vector<StoredFile> list(const std::string& directory, const ListOptions& options) override {
    std::vector<StoredFile> files;
    collect_files(directory, "", options, files);
    std::ranges::sort(files, {}, &StoredFile::path);
    return files;
  }

  bool remove(const std::string& path) override {
    std::error_code error;
    fs::remove(path, error);
    return !error;
  }

  void check(const std::string& path) override { AtomicFile::check(path); }

 private:
  std::stop_token stop_;
};

}  // namespace

std::shared_ptr<InputFile> open_local_file(const fs::path& path, const std::string& name) try {
  if (fs::is_directory(path)) throw_file_error("read", name, make_error_code(std::errc::is_a_directory));
  return std::make_shared<LocalFile>(path, name);
} catch (const std::system_error& error) {
  throw_file_error("read", name, error.code());
}

std::shared_ptr<Store> open_local_store(const std::stop_token& stop) {
  return std::make_shared<LocalStore>(stop);
}

}  // namespace spile
