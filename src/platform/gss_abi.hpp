#pragma once

#include <cstddef>
#include <cstdint>

/// The part of RFC 2744's C interface that Spile calls, so that no library's header is needed to build it.
namespace spile::platform::gss {

using Status = std::uint32_t;
using Handle = void*;

struct Buffer {
  std::size_t length = 0;
  const void* value = nullptr;
};
struct Oid {
  std::uint32_t length = 0;
  const void* elements = nullptr;
};
struct OidSet {
  std::size_t count = 0;
  const Oid* elements = nullptr;
};

inline constexpr Status complete = 0, continue_needed = 1, context_expired = 12 << 16;
inline constexpr std::uint32_t mutual_flag = 2, replay_flag = 4, sequence_flag = 8, confidentiality_flag = 16,
                               integrity_flag = 32;
inline constexpr int initiate_usage = 1, accept_usage = 2;
inline constexpr int major_status_type = 1, minor_status_type = 2;

/// Each is named gss_NAME in the library.
struct Functions {
  Status (*indicate_mechs)(Status*, OidSet**);
  Status (*release_oid_set)(Status*, OidSet**);
  Status (*import_name)(Status*, const Buffer*, const Oid*, Handle*);
  Status (*canonicalize_name)(Status*, Handle, const Oid*, Handle*);
  Status (*export_name)(Status*, Handle, Buffer*);
  Status (*display_name)(Status*, Handle, Buffer*, Oid**);
  Status (*release_name)(Status*, Handle*);
  Status (*acquire_cred)(Status*, Handle, std::uint32_t, const OidSet*, int, Handle*, OidSet**,
                         std::uint32_t*);
  Status (*release_cred)(Status*, Handle*);
  Status (*init_sec_context)(Status*, Handle, Handle*, Handle, const Oid*, std::uint32_t, std::uint32_t,
                             void*, const Buffer*, Oid**, Buffer*, std::uint32_t*, std::uint32_t*);
  Status (*accept_sec_context)(Status*, Handle*, Handle, const Buffer*, void*, Handle*, Oid**, Buffer*,
                               std::uint32_t*, std::uint32_t*, Handle*);
  Status (*delete_sec_context)(Status*, Handle*, Buffer*);
  Status (*wrap)(Status*, Handle, int, std::uint32_t, const Buffer*, int*, Buffer*);
  Status (*unwrap)(Status*, Handle, const Buffer*, Buffer*, int*, std::uint32_t*);
  Status (*get_mic)(Status*, Handle, std::uint32_t, const Buffer*, Buffer*);
  Status (*verify_mic)(Status*, Handle, const Buffer*, const Buffer*, std::uint32_t*);
  Status (*display_status)(Status*, Status, int, const Oid*, std::uint32_t*, Buffer*);
  Status (*release_buffer)(Status*, Buffer*);
};

}  // namespace spile::platform::gss
