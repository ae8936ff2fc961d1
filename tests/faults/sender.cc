// usage: fault_sender SETTINGS STATE PERIOD FIRST COUNT
//
// An agent's spool, token store and sender, with reports that each fill one slot of their own.
// It prints each slot whose report is acknowledged, and goes on where it was if it is started
// again.

#include <iostream>
#include <thread>

#include "common/base/text.h"
#include "fleet/roles/agent/report_sender.h"

namespace penrose::agent {
namespace {

// Far above the noise, so that a sum still tells 0, 1 and 2 apart.
constexpr int64_t kUnit = int64_t{1} << 30;

SpooledReport DraftForSlot(const protocol::Task& task, protocol::Period period, int64_t slot) {
  profile::GramCounts grams;
  profile::GramCounts::Sequence sequence(grams);
  sequence.Add(slot % 2);
  sequence.Finish();
  profile::Profile slots(task.layout().slots());
  slots.at(slot) = kUnit;
  return {std::to_string(slot), period, {{{}, grams.ToFingerprint(0), slots}}};
}

void SendAll(const Path& settings, const Path& state, protocol::Period period, int64_t first,
             int64_t count) {
  const Options options = Options::Load(settings);
  const ManualClock clock(options.task.StartOf(period + 1) +
                          (options.task.parameters().period_seconds / 2));
  SystemRandom random;
  Spool spool(state / "spool.db", options.task.id());
  ReportSender sender(options, spool, state / "wallet.db", clock, random, Log::Silent());
  for (int64_t slot = first; slot < first + count; ++slot)
    spool.Save(DraftForSlot(options.task, period, slot));
  sender.ScheduleDrafts(period + 1);
  for (const SpooledReport& report : spool.InState(SpooledReport::kSent))
    std::cout << "sent " << report.gpu_uuid << '\n';
  while (spool.NextDueNs()) {
    for (SpooledReport& report : spool.InState(SpooledReport::kWaiting)) {
      sender.Deliver(report);
      std::cout << report.state << ' ' << report.gpu_uuid << ' ' << report.problem << '\n'
                << std::flush;
      std::this_thread::sleep_for(std::chrono::milliseconds(80));
    }
  }
}

}  // namespace
}  // namespace penrose::agent

int main(int argc, char** argv) try {
  if (argc != 6) penrose::Fail("usage: fault_sender SETTINGS STATE PERIOD FIRST COUNT");
  const auto number = [&](int position) {
    return penrose::ParseInteger(argv[position]).value_or(0);
  };
  penrose::agent::SendAll(argv[1], argv[2], number(3), number(4), number(5));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
