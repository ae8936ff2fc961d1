#pragma once

#include "fleet/deployment/keys.h"

// A rotation that agents follow by themselves. The servers keep their addresses and certificates,
// and serve both tasks; the old operator's key signs the successor.
namespace penrose::deployment {

struct Rotation {
  // The old operator's folder, or the whole one that has it.
  Path old_folder;
  // How long until agents switch. It is rounded up to the end of a period.
  int64_t switch_in_seconds = 0;
};

// Where the servers of a task are reached, as far as the folders in `location` tell.
std::map<std::string, net::Address> AddressesAt(const Path& location);
// That of one role's folder, if it has a public file.
std::optional<net::Address> PublishedAddress(const Path& folder, std::string_view role);

// The folder of `role` at `location`, which may be the whole one. Fails if there is none.
Path OldRoleFolder(const Path& location, std::string_view role);

// Fails, saying why, if agents would not follow such a successor.
void RequireFollowable(const Rotation& rotation, const protocol::TaskParameters& successor);

// Signs the task in `root`, which has these keys, and writes the succession into the operator's
// folder and any that is for the servers' parties.
void SignSuccessor(const Rotation& rotation, const Path& root, const PublicKeys& keys,
                   const Clock& clock);
// Keeps the succession in the old operator's folder too, so that no second one is signed.
void RememberSuccessor(const Rotation& rotation, const Path& root);

// Lets the server of `folder` also serve the task of `old_folder`, with that one's settings, and
// takes over what outlives a task.
void ServeWithPredecessor(const Path& folder, const Path& old_folder, const std::string& role,
                          const Clock& clock);

}  // namespace penrose::deployment
