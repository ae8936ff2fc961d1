#pragma once

#include <vector>

#include "common/base/files.h"
#include "common/base/random.h"

namespace penrose::collector {

// Those who may read the results with a token of their own.
//
// Each is a file that is named by the token's SHA-256, and holds the reader's name. So a change
// applies to a running collector at once, and restoring its database undoes no revocation.
class Readers {
 public:
  // The folder need not exist.
  explicit Readers(Path folder) : folder_(std::move(folder)) {}

  // Returns the token, which is not kept. Fails if the name is taken.
  std::string Add(const std::string& name, Random& random) const;
  // Fails if there is no such reader.
  void Revoke(const std::string& name) const;
  // Sorted.
  std::vector<std::string> Names() const;

  // Never fails.
  bool Admits(std::string_view token) const;

 private:
  Path FileOf(std::string_view token) const;
  std::vector<Path> Files() const;

  Path folder_;
};

}  // namespace penrose::collector
