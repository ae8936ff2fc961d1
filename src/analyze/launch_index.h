#pragma once

#include <span>

#include "analyze/model.h"
#include "analyze/record.h"

namespace penrose::analyze {

// Finds the call that launched a piece of work. One call may launch many kernels, as a graph's
// does. Where an id is used again, the last call before the work is taken.
class LaunchIndex {
 public:
  // Reorders `launches`, which must outlast it.
  LaunchIndex(const Model& model, std::vector<Record>& launches);

  // Null if there is none.
  const Record* Find(const Record& work);

 private:
  const Model* model_;
  // By process; each sorted by id and start.
  std::vector<std::span<const Record>> calls_;
  // By stream, where its last search ended. Ids rise, so the next ends close by.
  std::vector<size_t> places_;
};

}  // namespace penrose::analyze
