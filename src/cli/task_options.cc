#include "cli/task_options.h"

#include <fmt/format.h>

#include <ranges>

#include "common/base/text.h"

namespace penrose::cli {
double NumberWithin(std::string_view option, const std::string& text, double least, double most) {
  const double value = ParseNumber(text).value_or(least - 1);
  if (value < least || value > most) {
    Fail<UsageError>("{} takes {}a number from {} to {}, not \"{}\"", option,
                     option == "--epsilon" ? "off or " : "", least, most, Excerpt(text));
  }
  return value;
}

int64_t TimeWithin(std::string_view option, const std::string& text, int64_t least_seconds) {
  const int64_t seconds = ParseSeconds(text).value_or(0);
  if (seconds < least_seconds || seconds > protocol::kMaxPeriodSeconds) {
    Fail<UsageError>("{} takes a time from {} to 31d, such as 90s, 5m or 1h, not \"{}\"", option,
                     FormatPeriod(least_seconds), Excerpt(text));
  }
  return seconds;
}

std::vector<std::string> SplitList(std::string_view list) {
  std::vector<std::string> items;
  for (const auto item : std::views::split(list, ','))
    items.emplace_back(Trim({item.begin(), item.end()}));
  return items;
}

void TaskOptions::Declare(Command command, const std::string& gpus_help) {
  command.Option("--gpus", gpus, 1, protocol::kMaxReportsPerPeriod, gpus_help);
  command.Option("--min-cohort", min_cohort, 1, protocol::kMaxReportsPerPeriod,
                 "Release no sum of fewer reports (default 20)");
  command.Option("--epsilon", "E|off", epsilon,
                 "Differential privacy for one GPU in one period (default 4)");
  command.Option("--delta", "D", delta, "The chance that it fails (default 1e-6)");
  command.Option("--admission", "tokens|open", admission,
                 "Whether a report needs the issuer's token (default tokens)");
  command.Option("--layout", fmt::format("{}", fmt::join(profile::Layout::Names(), "|")), layout,
                 "The histograms to collect (default standard)");
  command.Option("--scheme", fmt::format("{}", fmt::join(schemes::SchemeNames(), "|")), scheme,
                 "How reports are added up (default paillier); prio3 rejects false reports, and "
                 "needs a helper");
  command.Flag("--single-organisation", single_organisation,
               "A plain fleet profiler: --min-cohort 1 --epsilon off --admission open");
}

protocol::TaskParameters TaskOptions::ApplyTo(protocol::TaskParameters base) const {
  if (single_organisation) {
    base.min_cohort = 1;
    base.guarantee.reset();
    base.needs_tokens = false;
  }
  base.min_cohort = min_cohort.value_or(base.min_cohort);
  if (ToLower(epsilon) == "off") {
    base.guarantee.reset();
  } else if (!epsilon.empty()) {
    base.guarantee = {
        NumberWithin("--epsilon", epsilon, protocol::kLeastEpsilon, protocol::kMostEpsilon),
        base.guarantee.value_or(protocol::Guarantee()).delta};
  }
  if (!delta.empty()) {
    if (!base.guarantee) Fail<UsageError>("--delta has no meaning without noise");
    base.guarantee->delta =
        NumberWithin("--delta", delta, protocol::kLeastDelta, protocol::kMostDelta);
  }
  if (!admission.empty()) {
    if (admission != "tokens" && admission != "open")
      Fail<UsageError>("--admission takes tokens or open, not \"{}\"", Excerpt(admission));
    base.needs_tokens = admission == "tokens";
  }
  if (!layout.empty())
    base.layout = ParseOption("--layout", [&] { return &profile::Layout::Find(layout); });
  if (!scheme.empty())
    base.scheme = ParseOption("--scheme", [&] { return &schemes::FindScheme(scheme); });
  return base;
}

}  // namespace penrose::cli
