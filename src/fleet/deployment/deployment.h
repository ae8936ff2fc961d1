#pragma once

#include "fleet/deployment/rotation.h"

// Setting a fleet up. Either each party keeps its secrets to itself:
//
//   each server's party   MakeKeys   its secrets, and a public file for the operator
//   the operator          Assemble   a task, from the public files
//   each server's party   Join       that task, if it holds its keys
//
// or one person does it all with Create. A function that makes a folder needs a new or empty one,
// and leaves it so if it fails.
namespace penrose::deployment {

struct Plan {
  protocol::TaskParameters task;
  // By role: where each server's peers reach it. The others have their DefaultAddress().
  std::map<std::string, net::Address> addresses;
  // Of the enrolment whose key goes into the agent's folder; 0 for none.
  int64_t first_quota = 100;
  std::optional<Rotation> rotation;
};

constexpr std::string_view kFirstEnrolment = "first";

// The keys serve for a task of any scheme. `before` is as for WriteKeys(). Returns the public file.
Path MakeKeys(const Path& folder, std::string_view role, const net::Address& address,
              Random& random, const std::optional<Path>& before = std::nullopt);

// Makes three folders in `folder`: the operator's, the agents', and one for all servers to join.
// Only the first has a secret. `predecessor` may be null; its key must not be used again.
protocol::Task Assemble(const Path& folder, const Plan& plan,
                        const std::vector<std::string>& public_files,
                        const protocol::Task* predecessor, const Clock& clock, Random& random);

struct Membership {
  std::string role;
  protocol::Task task;
  // Parties that were given the same public files have the same.
  crypto::Digest servers_digest;
};
// Writes the task and the settings into the folder that MakeKeys() made. `published` is the
// servers' folder of Assemble(). Only the task, the public files and any succession are read from
// there. After a Rotation, `before` is the role's folder under the old task.
Membership Join(const Path& folder, const Path& published, const std::optional<Path>& before,
                const Clock& clock);

// Makes a task, and in `folder` one folder for each role with its keys and settings and nothing
// else.
protocol::Task Create(const Path& folder, const Plan& plan, const Clock& clock, Random& random);

// Signs the key directory for another year, and returns when it now expires. `folder` is the
// operator's own, or the one that Create() or Assemble() made, whose copies are then all renewed.
UnixSeconds RenewDirectory(const Path& folder, const Clock& clock);

}  // namespace penrose::deployment
