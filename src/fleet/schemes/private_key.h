#pragma once

#include "common/base/files.h"
#include "fleet/schemes/scheme.h"

namespace penrose::schemes {

// The collector's half of a scheme. Thread-safe.
class PrivateKey {
 public:
  virtual ~PrivateKey() = default;

  // The content of the key's file.
  virtual SecretBytes Save() const = 0;
  virtual PublicKeyParts PublicParts() const = 0;

  // The slots of what Sum::Release() gave. Fails if they cannot be read, as after a junk report.
  virtual profile::Profile Open(const profile::Layout& layout, ByteView released) const = 0;
};

std::unique_ptr<PrivateKey> GeneratePrivateKey(const SchemeType& type);

// Fails, naming the file, unless it holds the private half of `public_key`.
std::unique_ptr<PrivateKey> ReadPrivateKey(const SchemeType& type, const PublicKeyParts& public_key,
                                           const Path& file);

}  // namespace penrose::schemes
