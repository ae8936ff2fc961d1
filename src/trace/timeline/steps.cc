#include "trace/timeline/steps.h"

#include <map>

#include "common/base/text.h"
#include "trace/timeline/labels.h"
#include "trace/timeline/sorting.h"

namespace penrose::timeline {

StepEvidence StepEvidenceOf(std::string_view label) {
  if (IsProfilerStep(label)) return StepEvidence::kProfilerStep;
  const std::string lower = ToLower(label);
  for (const std::string_view word : {"step", "iter", "iteration", "batch", "train_step",
                                      "train step", "training_step", "training step"}) {
    if (!lower.starts_with(word)) continue;
    // Only a number, or details in brackets, may follow.
    const std::string_view rest = label.substr(word.size());
    const size_t other = rest.find_first_not_of(" _#:=-N");
    if (other == kNowhere || rest[other] == '[' || rest[other] == '(')
      return StepEvidence::kNamedStep;
  }
  if (label.starts_with("Optimizer.step")) return StepEvidence::kClosesStep;
  return IsDataLoader(label) ? StepEvidence::kOpensStep : StepEvidence::kNone;
}

std::vector<Step> FindSteps(std::vector<Record> marks, StepEvidence evidence,
                            std::span<const uint32_t> process_of_lane) {
  SortRecords(marks);
  std::map<uint32_t, std::vector<Record>> by_thread;
  for (const Record& mark : marks) by_thread[mark.lane].push_back(mark);
  std::map<uint32_t, std::vector<Record>> by_process;
  for (auto& [lane, own] : by_thread) {
    std::vector<Record>& most = by_process[process_of_lane[lane]];
    if (own.size() > most.size()) most = std::move(own);
  }

  std::vector<Step> steps;
  for (const auto& [process, own] : by_process) {
    int64_t free_from_ns = INT64_MIN;
    for (size_t i = 0; i < own.size(); ++i) {
      Step step{process, own[i].start_ns, own[i].end_ns};
      if (evidence < StepEvidence::kNamedStep) {
        if (i == 0) continue;
        const auto edge =
            evidence == StepEvidence::kOpensStep ? &Record::start_ns : &Record::end_ns;
        step = {process, own[i - 1].*edge, own[i].*edge};
      }
      // Rounding makes neighbours overlap. A mark inside another step is not a step.
      step.start_ns = std::max(step.start_ns, free_from_ns);
      if (step.end_ns <= step.start_ns) continue;
      steps.push_back(step);
      free_from_ns = step.end_ns;
    }
  }
  return steps;
}

std::span<const Step> StepsOf(std::span<const Step> steps, uint32_t process) {
  return std::ranges::equal_range(steps, process, {}, &Step::process);
}

bool IsInStep(std::span<const Step> steps, uint32_t process, int64_t time_ns) {
  const auto step =
      std::ranges::upper_bound(steps, std::pair(process, time_ns), {},
                               [](const Step& own) { return std::pair(own.process, own.end_ns); });
  return step != steps.end() && step->process == process && step->start_ns <= time_ns;
}

}  // namespace penrose::timeline
