#pragma once

#include "targets/store/cloud_module.hpp"

namespace spile {

CredentialSource make_aws_source();
CredentialSource make_azure_source();
CredentialSource make_google_source();

}  // namespace spile
