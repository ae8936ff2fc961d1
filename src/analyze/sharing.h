#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "analyze/sums.h"
#include "analyze/team.h"

namespace cereal {

// Ranks run one program, so a plain structure travels as its bytes. Cereal knows std::array.
template <typename Archive, typename Plain>
  requires(std::is_aggregate_v<Plain> && std::is_trivially_copyable_v<Plain> &&
           !std::ranges::range<Plain>)
void serialize(Archive& archive, Plain& plain) {
  archive(binary_data(&plain, sizeof plain));
}

// In standard C++ a 128-bit integer is not among the arithmetic types that cereal knows.
template <typename Archive>
void serialize(Archive& archive, penrose::analyze::Wide& number) {
  archive(binary_data(&number, sizeof number));
}

}  // namespace cereal

// Passes summaries between the ranks of a team.
namespace penrose::analyze {

template <typename Value>
std::string Pack(const Value& value) {
  std::ostringstream out;
  cereal::BinaryOutputArchive{out}(value);
  return std::move(out).str();
}

template <typename Value>
Value Unpack(std::string message) {
  std::istringstream in(std::move(message));
  Value value{};
  cereal::BinaryInputArchive{in}(value);
  return value;
}

// Merges the other ranks' values into the root's.
template <typename Value>
void MergeAtRoot(Team& team, Value& value) {
  std::vector<std::string> messages(team.size());
  if (!team.is_root()) messages[0] = Pack(value);
  messages = team.Exchange(std::move(messages));
  for (size_t rank = 1; team.is_root() && rank < team.size(); ++rank)
    MergeInto(value, Unpack<Value>(std::move(messages[rank])));
}

// Returns the root's value. It goes down a tree, so that no rank holds a copy for each other.
template <typename Value>
Value FromRoot(Team& team, Value value) {
  for (size_t reached = 1; reached < team.size(); reached *= 2) {
    std::vector<std::string> messages(team.size());
    if (team.rank() < reached && team.rank() + reached < team.size())
      messages[team.rank() + reached] = Pack(value);
    messages = team.Exchange(std::move(messages));
    if (team.rank() >= reached && team.rank() < 2 * reached)
      value = Unpack<Value>(std::move(messages[team.rank() - reached]));
  }
  return value;
}

// Returns the merger of all ranks' values.
template <typename Value>
Value MergeAll(Team& team, Value value) {
  MergeAtRoot(team, value);
  return FromRoot(team, std::move(value));
}

// Entries of which each has one rank as its author.
template <typename Value>
struct RankEntries {
  void Merge(const RankEntries& other) {
    entries.insert(other.entries.begin(), other.entries.end());
  }
  template <typename Archive>
  void serialize(Archive& archive) {
    archive(entries);
  }

  std::map<size_t, Value> entries;
};

}  // namespace penrose::analyze
