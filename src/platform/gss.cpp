#include "platform/gss.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/gss_abi.hpp"
#include "platform/module.hpp"

namespace spile::platform {
namespace {

using gss::Handle;
using gss::Status;
using OwnedHandle = std::shared_ptr<void>;

constexpr gss::Oid host_based_service{10, "\x2a\x86\x48\x86\xf7\x12\x01\x02\x01\x04"};
constexpr std::uint32_t requested_flags = gss::mutual_flag | gss::replay_flag | gss::sequence_flag |
                                          gss::confidentiality_flag | gss::integrity_flag;

gss::Buffer borrow(GssContext::Bytes bytes) { return {bytes.size(), bytes.data()}; }

std::string to_string(const GssBuffer& buffer) {
  const std::string text(buffer.bytes.begin(), buffer.bytes.end());
  return text.substr(0, text.find('\0'));
}

OwnedHandle own_handle(Handle handle, Status (*release)(Status*, Handle*)) {
  return {handle, [release](Handle owned) {
            if (Status ignored = 0; owned != nullptr) release(&ignored, &owned);
          }};
}

}  // namespace

struct GssLibrary::Impl : gss::Functions {
  std::string mechanism;
  bool has_other_mechanisms = false;

  explicit Impl(const std::string& path) : Functions{} {
    const SharedLibrary library = open_gss_library(path);
    const auto bind = [&]<class Function>(Function& function, const char* name) {
      function = reinterpret_cast<Function>(library.get_symbol(name));
    };
    bind(indicate_mechs, "gss_indicate_mechs");
    bind(release_oid_set, "gss_release_oid_set");
    bind(import_name, "gss_import_name");
    bind(canonicalize_name, "gss_canonicalize_name");
    bind(export_name, "gss_export_name");
    bind(display_name, "gss_display_name");
    bind(release_name, "gss_release_name");
    bind(acquire_cred, "gss_acquire_cred");
    bind(release_cred, "gss_release_cred");
    bind(init_sec_context, "gss_init_sec_context");
    bind(accept_sec_context, "gss_accept_sec_context");
    bind(delete_sec_context, "gss_delete_sec_context");
    bind(wrap, "gss_wrap");
    bind(unwrap, "gss_unwrap");
    bind(get_mic, "gss_get_mic");
    bind(verify_mic, "gss_verify_mic");
    bind(display_status, "gss_display_status");
    bind(release_buffer, "gss_release_buffer");

    gss::OidSet* mechanisms = nullptr;
    call(indicate_mechs, &mechanisms);
    if (mechanisms != nullptr && mechanisms->count > 0) {
      mechanism.assign(static_cast<const char*>(mechanisms->elements->elements),
                       mechanisms->elements->length);
      has_other_mechanisms = mechanisms->count > 1;
    }
    call(release_oid_set, &mechanisms);
    if (mechanism.empty()) throw GssError("it offers no security mechanism");
  }

  gss::Oid get_mechanism_oid() const {
    return {static_cast<std::uint32_t>(mechanism.size()), mechanism.data()};
  }

  GssBuffer own_buffer(gss::Buffer buffer) const {
    const auto release = [function = release_buffer, buffer](void*) mutable {
      if (Status ignored = 0; buffer.value != nullptr) function(&ignored, &buffer);
    };
    return {{static_cast<const std::uint8_t*>(buffer.value), buffer.length}, {nullptr, release}};
  }

  std::string describe_status(Status status, int type) const {
    Status ignored = 0;
    std::uint32_t continuation = 0;
    gss::Buffer text;
    const bool is_known =
        display_status(&ignored, status, type, nullptr, &continuation, &text) == gss::complete;
    const GssBuffer owned = own_buffer(text);
    return is_known ? to_string(owned) : "unknown status";
  }

  /// Supplementary bits are errors too: they report replayed, reordered and missing tokens.
  void check_status(Status major, Status minor) const {
    if (major == gss::complete) return;
    const std::string text = minor != 0 ? describe_status(minor, gss::minor_status_type)
                                        : describe_status(major, gss::major_status_type);
    throw GssError(fmt::format("{} (GSS status {:#x}, {:#x})", text, major, minor),
                   major == gss::context_expired);
  }

  void call(auto function, auto... arguments) const {
    Status minor = 0;
    const Status major = function(&minor, arguments...);
    check_status(major, minor);
  }

  /// Calls a function that returns a buffer in `output`, which is released even after a failure.
  GssBuffer call_with_output(gss::Buffer& output, auto function, auto... arguments) const {
    Status minor = 0;
    const Status major = function(&minor, arguments...);
    GssBuffer owned = own_buffer(output);
    check_status(major, minor);
    return owned;
  }

  OwnedHandle make_name(const GssName& name) const {
    Handle handle = nullptr;
    const gss::Buffer text{name.text.size(), name.text.c_str()};
    if (!name.text.empty())
      call(import_name, &text, name.is_host_based_service ? &host_based_service : nullptr, &handle);
    return own_handle(handle, release_name);
  }
};

GssLibrary::GssLibrary(const std::string& path) : impl_(std::make_shared<Impl>(path)) {}

const std::string& GssLibrary::get_mechanism() const { return impl_->mechanism; }

GssBuffer GssLibrary::export_name(const GssName& name) const {
  const gss::Oid mechanism = impl_->get_mechanism_oid();
  Handle canonical = nullptr;
  impl_->call(impl_->canonicalize_name, impl_->make_name(name).get(), &mechanism, &canonical);
  const OwnedHandle owner = own_handle(canonical, impl_->release_name);
  gss::Buffer token;
  return impl_->call_with_output(token, impl_->export_name, canonical, &token);
}

struct GssContext::Impl {
  std::shared_ptr<const GssLibrary::Impl> library;
  OwnedHandle partner;  ///< null for an acceptor
  OwnedHandle credential;
  OwnedHandle initiator;
  Handle context = nullptr;
  std::uint32_t flags = 0;
  bool is_established = false;
};

GssContext::GssContext(const GssLibrary& library, const GssName& own_name, const GssName& partner)
    : impl_(std::make_unique<Impl>(library.impl_, library.impl_->make_name(partner))) {
  const GssLibrary::Impl& api = *impl_->library;
  // Without this choice MIT Kerberos also tries SPNEGO, whose error message hides the cause.
  const gss::Oid mechanism = api.get_mechanism_oid();
  const gss::OidSet mechanisms{1, &mechanism};
  Handle credential = nullptr;
  api.call(api.acquire_cred, api.make_name(own_name).get(), 0U,
           api.has_other_mechanisms ? &mechanisms : nullptr,
           impl_->partner ? gss::initiate_usage : gss::accept_usage, &credential, nullptr, nullptr);
  impl_->credential = own_handle(credential, api.release_cred);
}

GssContext::~GssContext() {
  if (Status ignored = 0; impl_->context != nullptr)
    impl_->library->delete_sec_context(&ignored, &impl_->context, nullptr);
}

GssBuffer GssContext::advance(Bytes token) {
  const GssLibrary::Impl& api = *impl_->library;
  const gss::Buffer input = borrow(token);
  gss::Buffer output;
  Handle initiator = nullptr;
  Status minor = 0;
  const Status major =
      impl_->partner
          ? api.init_sec_context(&minor, impl_->credential.get(), &impl_->context, impl_->partner.get(),
                                 nullptr, requested_flags, 0, nullptr, token.empty() ? nullptr : &input,
                                 nullptr, &output, &impl_->flags, nullptr)
          : api.accept_sec_context(&minor, &impl_->context, impl_->credential.get(), &input, nullptr,
                                   &initiator, nullptr, &output, &impl_->flags, nullptr, nullptr);
  impl_->initiator = own_handle(initiator, api.release_name);
  GssBuffer next_token = api.own_buffer(output);
  if (major != gss::continue_needed) api.check_status(major, minor);
  impl_->is_established = major == gss::complete;
  return next_token;
}

bool GssContext::is_established() const { return impl_->is_established; }
bool GssContext::has_mutual_authentication() const { return (impl_->flags & gss::mutual_flag) != 0; }
bool GssContext::has_integrity() const { return (impl_->flags & gss::integrity_flag) != 0; }
bool GssContext::has_confidentiality() const { return (impl_->flags & gss::confidentiality_flag) != 0; }

std::string GssContext::get_initiator_name() const {
  gss::Buffer text;
  return to_string(impl_->library->call_with_output(text, impl_->library->display_name,
                                                    impl_->initiator.get(), &text, nullptr));
}

GssBuffer GssContext::wrap(Bytes message) {
  const gss::Buffer input = borrow(message);
  gss::Buffer output;
  int is_encrypted = 0;
  GssBuffer token = impl_->library->call_with_output(output, impl_->library->wrap, impl_->context, 1, 0U,
                                                     &input, &is_encrypted, &output);
  if (is_encrypted == 0) throw GssError("the library did not encrypt a message");
  return token;
}

GssBuffer GssContext::unwrap(Bytes token) {
  const gss::Buffer input = borrow(token);
  gss::Buffer output;
  int is_encrypted = 0;
  std::uint32_t quality = 0;
  GssBuffer message = impl_->library->call_with_output(output, impl_->library->unwrap, impl_->context, &input,
                                                       &output, &is_encrypted, &quality);
  if (is_encrypted == 0) throw GssError("the message was not encrypted");
  return message;
}

GssBuffer GssContext::get_mic(Bytes message) {
  const gss::Buffer input = borrow(message);
  gss::Buffer output;
  return impl_->library->call_with_output(output, impl_->library->get_mic, impl_->context, 0U, &input,
                                          &output);
}

void GssContext::verify_mic(Bytes message, Bytes token) {
  const gss::Buffer input = borrow(message), mic = borrow(token);
  std::uint32_t quality = 0;
  impl_->library->call(impl_->library->verify_mic, impl_->context, &input, &mic, &quality);
}

}  // namespace spile::platform
