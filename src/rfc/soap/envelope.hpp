#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "rfc/connection.hpp"
#include "spile/error.hpp"

/// The documents of /sap/bc/soap/rfc. There is no network I/O here.
namespace spile::rfc::soap {

std::string write_request(const Call& call);

/// False for a web page, or anything else that an intermediate server may answer with.
bool is_envelope(std::string_view body);

/// Overwrites `reply`, or returns the fault. Throws ConnectionError.
std::optional<ServerError::Details> read_response(std::string_view body, const Call& call, Reply& reply);

/// Returns the text content of `html` on one line.
std::string extract_html_text(std::string_view html);

/// Overwrites `decompressed`. Throws ConnectionError, also if it would grow past what `call` allows.
void gunzip(std::string_view compressed, const Call& call, Buffer& decompressed);

}  // namespace spile::rfc::soap
