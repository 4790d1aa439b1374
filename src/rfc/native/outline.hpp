#pragma once

#include "rfc/native/bytes.hpp"

/// Outliners (rfc/trace.hpp). They copy only from a fixed list of fields that hold no secret and no row. Each
/// returns indented lines.
namespace spile::rfc::native {

/// The headers of NI frames.
std::string outline_frames(Bytes frames);

/// The tags and sizes of a message's records, with the names of functions and parameters.
std::string outline_message(Bytes message);

}  // namespace spile::rfc::native
