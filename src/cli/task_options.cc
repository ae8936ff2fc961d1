#include "cli/task_options.h"

#include "base/text.h"

namespace penrose::cli {

void TaskOptions::Declare(Command command, const std::string& gpus_help) {
  command.Option("--gpus", gpus, 1, protocol::kMaxReportsPerPeriod, gpus_help);
  command.Option("--min-cohort", min_cohort, 1, protocol::kMaxReportsPerPeriod,
                 "Release no sum of fewer reports");
  command.Option("--epsilon", "off", epsilon, "Differential-privacy noise; this version has none");
  command.Option("--layout", "NAME", layout, "The histograms to collect: full or compact");
}

protocol::TaskParameters TaskOptions::ToParameters() const {
  if (epsilon != "off") {
    Fail<UsageError>("--epsilon accepts only \"off\", not \"{}\": this version cannot add noise",
                     Excerpt(epsilon));
  }
  return {.layout = ParseOption("--layout", [&] { return &profile::Layout::Find(layout); }),
          .min_cohort = min_cohort.value_or(0)};
}

}  // namespace penrose::cli
