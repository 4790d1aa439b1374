#pragma once

#include "targets/store/input_file.hpp"
#include "targets/store/object_service.hpp"

namespace spile {

/// Reads an object by ranged GET requests.
std::shared_ptr<InputFile> open_object_file(std::shared_ptr<ObjectService> service, const ObjectPath& path,
                                            const ObjectInfo& info);

}  // namespace spile
