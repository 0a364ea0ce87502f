#include "base/crypto.hpp"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <array>

#include "base/text.hpp"

namespace opledger {
namespace {

constexpr std::size_t digest_bytes = 32;
constexpr std::size_t messages_kept = 512, kept_bytes_max = 256;

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

EVP_MAC_CTX* new_hmac_context() {
  static EVP_MAC* const algorithm = EVP_MAC_fetch(nullptr, "HMAC", nullptr);
  return EVP_MAC_CTX_new(algorithm);
}

}  // namespace

std::string sha256_hex(std::initializer_list<std::string_view> parts) {
  // Fetching the algorithm costs more than hashing an event, so it is done once.
  static EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  thread_local const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::array<char, digest_bytes> digest{};
  EVP_DigestInit_ex2(context.get(), algorithm, nullptr);
  for (const auto part : parts) EVP_DigestUpdate(context.get(), part.data(), part.size());
  require(EVP_DigestFinal_ex(context.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr) == 1, "SHA-256");
  return to_hex({digest.data(), digest.size()});
}

bool secrets_equal(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string secure_random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  require(RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(count)) == 1, "randomness");
  return bytes;
}

Hmac::Hmac(std::string_view key) : context_(new_hmac_context(), EVP_MAC_CTX_free) {
  std::string digest = "SHA256";
  const std::array parameters{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
                              OSSL_PARAM_construct_end()};
  require(EVP_MAC_init(context_.get(), bytes_of(key), key.size(), parameters.data()) == 1, "HMAC key");
}

std::string Hmac::bytes(std::initializer_list<std::string_view> parts) const {
  std::string message;
  message.reserve(128);
  for (const auto part : parts) append(message, part.size(), ':', part);
  if (recent_.empty()) recent_.resize(messages_kept);
  auto& [kept_message, kept_digest] = recent_[std::hash<std::string>()(message) % messages_kept];
  if (!kept_digest.empty() && kept_message == message) return kept_digest;
  std::string digest(digest_bytes, '\0');
  EVP_MAC_init(context_.get(), nullptr, 0, nullptr);
  EVP_MAC_update(context_.get(), bytes_of(message), message.size());
  require(EVP_MAC_final(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr, digest_bytes) == 1,
          "HMAC");
  if (message.size() <= kept_bytes_max) {
    kept_digest = digest;
    kept_message = std::move(message);
  }
  return digest;
}

std::string Hmac::token(std::initializer_list<std::string_view> parts, std::size_t length) const {
  constexpr std::string_view alphabet = "0123456789abcdefghjkmnpqrstvwxyz";
  std::string digest = bytes(parts);
  digest.resize(length);
  for (char& c : digest) c = alphabet[static_cast<unsigned char>(c) & 31];
  return digest;
}

}  // namespace opledger
