#pragma once

#include <set>

#include "targets/dataset/manifest.hpp"

namespace spile {

/// The new content of a dataset, which replaces the old parts on publish() and is discarded otherwise. During
/// its lifetime no other run can publish. Files that Spile did not write are kept.
class DatasetTransaction {
 public:
  virtual ~DatasetTransaction() = default;
  /// `path` is relative to the dataset directory.
  virtual std::unique_ptr<Output> create(const std::string& path) = 0;
  /// The manifest lists the new parts, and the old ones that stay. Calls `on_publish` before the step that
  /// may publish it.
  virtual void publish(const Manifest& manifest, const std::function<void()>& on_publish) = 0;
};

/// Builds a new sibling of `directory`, and swaps the two atomically.
std::unique_ptr<DatasetTransaction> begin_local_transaction(const std::string& directory,
                                                            const std::stop_token& stop);
void check_local_directory(const std::string& directory);
/// Restores `directory` if the machine has failed during its swap. Call it before reading the manifest.
void recover_local_directory(const std::string& directory);

/// Uploads the parts, then the manifest, and then deletes the parts that it no longer lists.
std::unique_ptr<DatasetTransaction> begin_remote_transaction(Store& store, const std::string& directory);

/// The dataset's own parts among `paths`. A subdirectory with a manifest is another dataset. Throws
/// UsageError if they are those of a Delta Lake table.
std::set<std::string> filter_own_parts(const std::vector<std::string>& paths);

}  // namespace spile
