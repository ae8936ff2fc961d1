#pragma once

#include "fleet/simulation/program.h"
#include "fleet/simulation/split_mix.h"

namespace penrose::simulation {

// What a synthetic variation launches where its original launches one kernel.
struct Substitute {
  // How many launches of the kernel itself share its time. With 0, the others take all of it.
  int repeats = 1;
  // Short kernels that follow.
  std::vector<std::string_view> others;
};

// As one model differs from the next: another activation, a further projection, a scaling or a
// mask. The new kernels are PyTorch's common ones, so variations share their names with each other
// and with recorded programs, and only the order and the counts can tell them apart.
Substitute DrawSubstitute(const Program::Kernel& kernel, bool is_most_launched, SplitMix64& random);

}  // namespace penrose::simulation
