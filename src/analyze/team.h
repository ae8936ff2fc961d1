#pragma once

#include <string>
#include <vector>

namespace penrose::analyze {

// The processes that share one analysis. All run the same program, and make the same calls here
// in the same order, from one thread each. Whoever owns the team ends them all if one fails.
class Team {
 public:
  virtual ~Team() = default;
  virtual size_t rank() const = 0;
  virtual size_t size() const = 0;
  // Sends message i to rank i, and returns what each rank sent to this one.
  virtual std::vector<std::string> Exchange(std::vector<std::string> messages) = 0;

  bool is_root() const { return rank() == 0; }
};

class LoneTeam final : public Team {
 public:
  size_t rank() const override { return 0; }
  size_t size() const override { return 1; }
  std::vector<std::string> Exchange(std::vector<std::string> messages) override { return messages; }
};

}  // namespace penrose::analyze
