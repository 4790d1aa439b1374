#pragma once

namespace spile {

/// Starts the AWS SDK once, with HttpClient as its transport. It is never shut down, since an interrupted
/// request for credentials may still be using it.
void initialize_aws_sdk();

}  // namespace spile
