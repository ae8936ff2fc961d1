#pragma once

#include "common/base/random.h"
#include "common/db/sqlite.h"
#include "fleet/protocol/task.h"

namespace penrose::issuer {

// An owner's right to a token for each of so many GPUs in every period. All of the owner's machines
// hold its key.
struct Enrolment {
  std::string name;
  int64_t gpus = 0;
  bool is_revoked = false;
};

// The issuer's SQL. Not thread-safe; any number may share one file.
class Store {
 public:
  // Fails if the database belongs to another task.
  Store(const Path& path, const protocol::TaskId& task);

  db::Transaction Begin() { return db::Transaction(database_); }

  // Keeps only the key's digest. Fails if the name is taken, unless that enrolment is revoked.
  void Enrol(const std::string& name, int64_t gpus, ByteView key);
  // These fail if there is no such enrolment.
  void SetQuota(const std::string& name, int64_t gpus);
  void Revoke(const std::string& name);
  std::vector<Enrolment> Enrolments();
  std::optional<Enrolment> Find(ByteView key);
  enum class Quotas : uint8_t { kLower, kOwn };
  // Copies new enrolments and keys. Where the two differ, a revocation wins, and the quota that
  // `quotas` names. Returns the number of changes.
  int64_t Inherit(Store& predecessor, Quotas quotas = Quotas::kLower);

  std::optional<SecretBytes> PrivateKey(protocol::Period period);
  void AddPrivateKey(protocol::Period period, ByteView key);

  int64_t CountIssued(const std::string& name, protocol::Period period);
  bool WasIssued(const std::string& name, protocol::Period period, const crypto::Digest& request);
  void AddIssued(const std::string& name, protocol::Period period, const crypto::Digest& request);

  // Overwrites the keys and the records of earlier periods.
  void EraseBefore(protocol::Period period);

 private:
  db::Sqlite database_;
};

}  // namespace penrose::issuer
