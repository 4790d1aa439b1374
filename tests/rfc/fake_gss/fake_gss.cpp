// A GSS-API library without cryptography, for the exchanges that MIT Kerberos does not have. It has the
// mechanism of CommonCryptoLib. The digit that ends the partner's name is the number of handshake tokens, and
// the words in that name select faults.
#include <algorithm>
#include <string>

#include "platform/gss_abi.hpp"

using namespace spile::platform::gss;

namespace {

constexpr Status bad_signature = 6 << 16, defective_token = 9 << 16;
constexpr Oid mechanism{6, "\x2b\x24\x03\x01\x25\x01"};
OidSet mechanisms{1, &mechanism};

std::string to_string(const Buffer* buffer) {
  return {static_cast<const char*>(buffer->value), buffer->length};
}
std::string& get_text(Handle handle) { return *static_cast<std::string*>(handle); }

Status set_buffer(Buffer* buffer, const std::string& text) {
  char* const bytes = new char[text.size()];
  std::ranges::copy(text, bytes);
  *buffer = {text.size(), bytes};
  return complete;
}

Status set_handle(Handle* handle, const std::string& text) {
  if (*handle == nullptr) *handle = new std::string(text);
  return complete;
}

Status release_handle(Handle* handle) {
  delete static_cast<std::string*>(*handle);
  *handle = nullptr;
  return complete;
}

/// A token is the number of tokens that remain, counting itself.
Status send_token(int remaining_count, Buffer* output) {
  if (remaining_count > 0) set_buffer(output, std::to_string(remaining_count));
  return remaining_count > 1 ? continue_needed : complete;
}

Status answer_token(const Buffer* input, Buffer* output) {
  return input->length == 1 ? send_token(to_string(input)[0] - '1', output) : defective_token;
}

Status invert_bytes(const Buffer* input, Buffer* output) {
  std::string text = to_string(input);
  for (char& c : text) c = static_cast<char>(~c);
  return set_buffer(output, text);
}

}  // namespace

extern "C" {

Status gss_indicate_mechs(Status*, OidSet** set) { return *set = &mechanisms, complete; }
Status gss_release_oid_set(Status*, OidSet**) { return complete; }
Status gss_import_name(Status*, const Buffer* text, const Oid*, Handle* name) {
  return set_handle(name, to_string(text));
}
Status gss_canonicalize_name(Status*, Handle name, const Oid*, Handle* canonical) {
  return set_handle(canonical, get_text(name));
}
Status gss_export_name(Status*, Handle name, Buffer* token) {
  return set_buffer(token, "exported " + get_text(name));
}
Status gss_display_name(Status*, Handle name, Buffer* text, Oid**) {
  return set_buffer(text, get_text(name));
}
Status gss_release_name(Status*, Handle* name) { return release_handle(name); }
Status gss_acquire_cred(Status*, Handle, std::uint32_t, const OidSet*, int, Handle* credential, OidSet**,
                        std::uint32_t*) {
  return set_handle(credential, "");
}
Status gss_release_cred(Status*, Handle* credential) { return release_handle(credential); }
Status gss_delete_sec_context(Status*, Handle* context, Buffer*) { return release_handle(context); }
Status gss_display_status(Status*, Status, int, const Oid*, std::uint32_t*, Buffer* text) {
  return set_buffer(text, "fake failure");
}
Status gss_release_buffer(Status*, Buffer* buffer) {
  return delete[] static_cast<const char*>(buffer->value), complete;
}

Status gss_init_sec_context(Status*, Handle, Handle* context, Handle partner, const Oid*,
                            std::uint32_t requested_flags, std::uint32_t, void*, const Buffer* input, Oid**,
                            Buffer* output, std::uint32_t* flags, std::uint32_t*) {
  const std::string& name = get_text(partner);
  set_handle(context, name);
  *flags = requested_flags & ~(name.contains("one-sided") ? mutual_flag : 0) &
           ~(name.contains("unencrypted") ? confidentiality_flag : 0);
  return input == nullptr ? send_token(name.back() - '0', output) : answer_token(input, output);
}

Status gss_accept_sec_context(Status*, Handle* context, Handle, const Buffer* input, void*, Handle* initiator,
                              Oid**, Buffer* output, std::uint32_t*, std::uint32_t*, Handle*) {
  set_handle(context, "");
  set_handle(initiator, "DEMO");
  return answer_token(input, output);
}

Status gss_wrap(Status*, Handle context, int, std::uint32_t, const Buffer* input, int* is_encrypted,
                Buffer* output) {
  *is_encrypted = get_text(context).contains("wraps-in-clear") ? 0 : 1;
  return get_text(context).contains("expired") ? context_expired : invert_bytes(input, output);
}

Status gss_unwrap(Status*, Handle context, const Buffer* input, Buffer* output, int* is_encrypted,
                  std::uint32_t*) {
  *is_encrypted = get_text(context).contains("receives-clear") ? 0 : 1;
  return invert_bytes(input, output);
}

Status gss_get_mic(Status*, Handle, std::uint32_t, const Buffer* input, Buffer* mic) {
  return set_buffer(mic, std::to_string(input->length));
}

Status gss_verify_mic(Status*, Handle, const Buffer* input, const Buffer* mic, std::uint32_t*) {
  return to_string(mic) == std::to_string(input->length) ? complete : bad_signature;
}

}  // extern "C"
