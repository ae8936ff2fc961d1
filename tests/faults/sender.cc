// usage: fault_sender SETTINGS STATE PERIOD [NUMBER REACH FINGERPRINT]...
//
// An agent's spool, token store and sender, with reports that each fill one slot of their own in
// the fleet part, and leave a mark in the application part. It prints what becomes of each report,
// and goes on where it was if it is started again.

#include <iostream>
#include <thread>

#include "common/base/text.h"
#include "fleet/roles/agent/report_sender.h"

namespace penrose::agent {
namespace {

// Far above the noise, so that a sum still tells 0, 1 and 2 apart.
constexpr int64_t kUnit = int64_t{1} << 30;
constexpr int64_t kMarkUnit = int64_t{1} << 22;

struct Order {
  int64_t number;
  size_t reach;
  profile::Fingerprint fingerprint;
};

// A report that must verify has one mass in each histogram, and its task no noise.
SpooledReport DraftFor(const protocol::Task& task, protocol::Period period, const Order& order) {
  const profile::Layout& layout = task.layout();
  const bool is_verified = task.parameters().has_helper();
  profile::Profile slots(layout.slots());
  // The traced time becomes the total of each histogram in the fleet part.
  layout.Named("activity").In(slots)[0] = is_verified ? layout.mass() : kUnit;
  slots.at(layout.Named("family").offset + order.number) = 1;
  const std::span<int64_t> classes = layout.Named("time").In(slots);
  classes[(period + order.number) % std::ssize(classes)] =
      is_verified ? layout.mass() : (1 + order.number) * kMarkUnit;
  return {std::to_string(order.number), period, {{{}, order.fingerprint, slots}}};
}

void Print(const SpooledReport& report) {
  std::cout << report.state << ' ' << report.gpu_uuid << ' ' << int{report.reach} << ' '
            << report.problem << '\n'
            << std::flush;
}

void SendAll(const Path& settings, const Path& state, protocol::Period period,
             std::span<const Order> orders) {
  const Options options = Options::Load(settings);
  const ManualClock clock(options.task.StartOf(period + 1) +
                          (options.task.parameters().period_seconds / 2));
  SystemRandom random;
  Spool spool(state / "spool.db", options.task.id());
  ReportSender sender(options, spool, state / "wallet.db", clock, random, Log::Silent());
  for (const Order& order : orders) {
    // An earlier report of the same application keeps this one out of the longer buckets.
    if (order.reach < protocol::kLastLevel)
      spool.TakeReach(
          DraftFor(options.task, period - protocol::kLadder.at(order.reach).periods, order),
          options.task);
    spool.Save(DraftFor(options.task, period, order));
  }
  sender.ScheduleDrafts(period + 1);
  for (const std::string_view ended : {SpooledReport::kSent, SpooledReport::kExpired})
    std::ranges::for_each(spool.InState(ended), Print);
  while (spool.NextDueNs()) {
    for (SpooledReport& report : spool.InState(SpooledReport::kWaiting)) {
      sender.Deliver(report);
      Print(report);
      std::this_thread::sleep_for(std::chrono::milliseconds(80));
    }
  }
}

}  // namespace
}  // namespace penrose::agent

int main(int argc, char** argv) try {
  if (argc < 4 || argc % 3 != 1)
    penrose::Fail("usage: fault_sender SETTINGS STATE PERIOD [NUMBER REACH FINGERPRINT]...");
  const auto number = [&](int position) {
    return penrose::ParseInteger(argv[position]).value_or(0);
  };
  std::vector<penrose::agent::Order> orders;
  for (int i = 4; i < argc; i += 3) {
    orders.push_back({number(i), static_cast<size_t>(number(i + 1)),
                      penrose::profile::Fingerprint::Decode(penrose::FromHex(argv[i + 2]))});
  }
  penrose::agent::SendAll(argv[1], argv[2], number(3), orders);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
