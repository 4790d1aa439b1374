#pragma once

// A GSS-API library (RFC 2744) that is loaded at run time. Failures throw GssError.

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace spile::platform {

/// Its text is the library's own description.
struct GssError : std::runtime_error {
  explicit GssError(const std::string& text, bool has_expired = false)
      : runtime_error(text), is_expired(has_expired) {}
  bool is_expired;  ///< the context's lifetime has ended, so a new one may succeed
};

struct GssName {
  std::string text;  ///< empty for the default identity
  bool is_host_based_service = false;
};

/// Memory that the library has allocated.
struct GssBuffer {
  std::span<const std::uint8_t> bytes;
  std::shared_ptr<void> owner;
};

/// Thread-safe. Copies refer to the same library, which stays loaded.
class GssLibrary {
 public:
  /// Throws LibraryError if `path` cannot be loaded or lacks a function.
  explicit GssLibrary(const std::string& path);

  /// The OID of its default mechanism, as DER without tag and length.
  const std::string& get_mechanism() const;

  /// The exported name token of RFC 2743, section 3.2.
  GssBuffer export_name(const GssName& name) const;

 private:
  friend class GssContext;
  struct Impl;

  std::shared_ptr<const Impl> impl_;
};

/// One side of a security context. Use it from one thread at a time.
class GssContext {
 public:
  using Bytes = std::span<const std::uint8_t>;

  /// An initiator if there is a `partner`, and otherwise an acceptor. This may wait for a key server.
  GssContext(const GssLibrary& library, const GssName& own_name, const GssName& partner = {});
  ~GssContext();

  /// Takes the peer's token, which is empty in an initiator's first step, and returns the next one, if any.
  /// This may wait for a key server.
  GssBuffer advance(Bytes token);
  bool is_established() const;

  /// These describe an established context.
  bool has_mutual_authentication() const;
  bool has_integrity() const;
  bool has_confidentiality() const;
  std::string get_initiator_name() const;  ///< for an acceptor

  /// A token that is not encrypted, or is replayed or out of sequence, is an error.
  GssBuffer wrap(Bytes message);
  GssBuffer unwrap(Bytes token);
  GssBuffer get_mic(Bytes message);
  void verify_mic(Bytes message, Bytes token);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace spile::platform
