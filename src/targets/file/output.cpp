#include "targets/file/output.hpp"

#include <openssl/evp.h>

#include "common/text.hpp"
#include "targets/atomic_file.hpp"
#include "targets/rows/format.hpp"

namespace spile {
namespace {

class LocalOutput final : public Output {
 public:
  LocalOutput(const std::string& path, const std::stop_token& stop) : Output(path), file_(path, stop) {}

 private:
  void put(std::string_view bytes) override { file_.write(bytes); }
  void publish() override { file_.commit(); }

  AtomicFile file_;
};

}  // namespace

Output::Output(std::string name) : name_(std::move(name)), digest_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!digest_ || EVP_DigestInit_ex(digest_.get(), EVP_sha256(), nullptr) != 1) {
    throw TargetError({.problem = "OpenSSL offers no SHA-256", .remedy = "check OPENSSL_CONF"});
  }
}

void Output::write(std::string_view bytes) {
  put(bytes);
  EVP_DigestUpdate(digest_.get(), bytes.data(), bytes.size());
  bytes_ += std::ssize(bytes);
}

WrittenFile Output::commit(const BeforePublishHook& before_publish) {
  char digest[32];
  EVP_DigestFinal_ex(digest_.get(), reinterpret_cast<unsigned char*>(digest), nullptr);
  char hex[2 * sizeof digest];
  const std::string sha256 = lower({hex, write_binary(hex, {digest, sizeof digest})});
  if (before_publish) before_publish(sha256);
  publish();
  return {.path = name_, .bytes = bytes_, .sha256 = sha256};
}

std::unique_ptr<Output> open_local_output(const std::string& path, const std::stop_token& stop) {
  return std::make_unique<LocalOutput>(path, stop);
}

}  // namespace spile
