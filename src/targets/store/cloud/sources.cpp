#include "targets/store/cloud/sources.hpp"

const spile::CloudModule* spile::spile_get_cloud_module() {
  static constexpr CloudModule module{make_aws_source, make_azure_source, make_google_source};
  return &module;
}
