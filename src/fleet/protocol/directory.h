#pragma once

#include "fleet/ohttp/key_config.h"
#include "fleet/protocol/task.h"

namespace penrose::protocol {

constexpr std::string_view kDirectoryFormat = "penrose-directory";
constexpr uint8_t kDirectoryVersion = 1;

// The keys that may change during a task, signed by its operator. Every agent gets the same file,
// because a key handed to one agent alone would mark that agent's reports.
struct Directory {
  UnixSeconds expires = 0;
  ohttp::KeyConfig gateway;
  // Vouches for each period's token key. Present just if the task needs tokens.
  std::optional<crypto::VerifyingKey> issuer;

  bool HasKeysOf(const Directory& other) const {
    return gateway.Encode() == other.gateway.Encode() && issuer == other.issuer;
  }

  std::string Sign(const Task& task, const SecretBytes& operator_key) const;
  // Fails unless the task's operator signed it for this task. Does not check `expires`.
  static Directory Verify(const Task& task, std::string_view text);
};

// Directory::Verify() of a file, with its path in errors.
Directory LoadDirectory(const Task& task, const Path& path);

}  // namespace penrose::protocol
