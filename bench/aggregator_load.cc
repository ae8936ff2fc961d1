// usage: aggregator_load FOLDER REPORTS
//
// Loads the aggregator that the agent's settings in FOLDER name, for bench/load.mjs. It makes
// its reports once, and then takes orders on standard input and answers each with a line of JSON:
//
//   catalog APPLICATIONS   publishes so many, and spreads the reports over them
//   send FIRST COUNT RATE  sends those reports at RATE a second; 0 is as fast as they are answered
//   cryptography           times, on one thread, what a Paillier aggregator cannot avoid
//   release                times its noise for one cohort

#include <iostream>
#include <thread>

#include "common/base/json.h"
#include "common/base/parallel.h"
#include "common/base/text.h"
#include "fleet/protocol/gateway_request.h"
#include "fleet/roles/agent/reporter.h"
#include "fleet/roles/aggregator/options.h"
#include "fleet/roles/aggregator/releasing.h"
#include "fleet/roles/collector/aggregator_client.h"
#include "fleet/simulation/split_mix.h"
#include "lean_client.h"

namespace penrose::bench {
namespace {

using profile::Fingerprint;
using simulation::SplitMix64;

// As many as four relays have.
constexpr size_t kConnections = 512;
// Adding a ciphertext takes the same time whatever it holds, so the reports share a few.
constexpr size_t kCiphertextSets = 16;

Fingerprint Blend(const Fingerprint& kept, double share, SplitMix64 random) {
  Fingerprint::Values values = kept.values();
  for (uint16_t& value : values)
    value = random.Bernoulli(share) ? value : static_cast<uint16_t>(random.Next());
  return Fingerprint(values);
}

// Synthetic. Applications of one of 50 families agree at 16% of their positions, which is near the
// most that different real ones do.
Fingerprint FingerprintOfApplication(uint64_t application) {
  return Blend(Blend({}, 0, {application % 50}), 0.4, {application, 1});
}

class Load {
 public:
  Load(Path folder, size_t reports) : folder_(std::move(folder)), tokens_(reports) {
    ParallelFor(
        reports,
        [&](size_t i) {
          tokens_[i] = reporter_.ObtainToken(period_, reporter_.BeginToken(period_));
        },
        2 * CoreCount());
    while (sealed_.size() < kCiphertextSets) sealed_.push_back(reporter_.Seal(blank_, period_, {}));
  }

  Json Publish(size_t applications) {
    std::vector<protocol::CatalogEntry> catalog;
    for (size_t i = 0; i < applications; ++i)
      catalog.push_back({SplitMix64{i}.DrawArray<16>(), FingerprintOfApplication(i)});
    const auto options = collector::Options::Load(folder_);
    collector::Store store(options.database, options.task.id());
    collector::AggregatorClient(options, store).PublishCatalog(catalog);
    if (std::exchange(applications_, applications) == applications) return {};
    exchanges_ = std::vector<std::optional<ohttp::Exchange>>(tokens_.size());
    ParallelFor(tokens_.size(), [&](size_t i) {
      protocol::Report report = NewReport(i);
      // As alike as two runs of one program.
      report.fingerprint =
          Blend(catalog[SplitMix64{i, 2}.Next() % applications].fingerprint, 0.85, {i, 3});
      Sign(agent_.task, tokens_[i], report);
      exchanges_[i].emplace(ohttp::Encapsulate(
          agent_.directory.gateway, ohttp::Encode(protocol::ReportRequest(report.Encode()))));
    });
    return {};
  }

  // Latency counts from when a report was due, so a stall cannot hide by delaying the sender.
  Json Send(size_t first, size_t count, double rate) {
    const std::string url = collector::Options::Load(folder_).aggregator.url;
    while (clients_.size() < kConnections) clients_.emplace_back(url.substr(url.rfind('/') + 1));
    std::vector<std::string> responses(count);
    std::vector<int64_t> latencies_ns(count);
    std::atomic<size_t> next = 0;
    const int64_t start_ns = MonotonicNs();
    const auto send_on = [&](size_t connection) {
      for (size_t i = next++; i < count; i = next++) {
        const int64_t due_ns =
            rate > 0 ? start_ns + std::llround(static_cast<double>(i) * kSecondNs / rate)
                     : MonotonicNs();
        std::this_thread::sleep_for(std::chrono::nanoseconds(due_ns - MonotonicNs()));
        responses[i] = clients_[connection].Post(ExchangeAt(first + i).request);
        latencies_ns[i] = MonotonicNs() - due_ns;
      }
    };
    ParallelFor(kConnections, send_on, kConnections);
    const int64_t elapsed_ns = MonotonicNs() - start_ns;
    for (size_t i = 0; i < count; ++i) {
      const Bytes answer = ExchangeAt(first + i).response_key.Open(AsBytes(responses[i]));
      if (ohttp::DecodeResponse(answer).status != protocol::kAccepted)
        Fail("report {} was not accepted", first + i);
    }
    std::ranges::sort(latencies_ns);
    return {{"elapsed_ns", elapsed_ns},
            {"median_ns", latencies_ns[count / 2]},
            {"p99_ns", latencies_ns[count * 99 / 100]}};
  }

  void Disconnect() { clients_.clear(); }

  // The best of several rounds, in nanoseconds for each report.
  Json TimeCryptography() {
    const auto options = aggregator::Options::Load(folder_);
    const protocol::TokenKey key =
        tokens::IssuerClient(options.task, options.issuer_key.value_or(crypto::VerifyingKey()),
                             options.issuer)
            .KeyOf(period_);
    const std::unique_ptr<schemes::Sum> sum = options.task.scheme().NewSum();
    sum->Add(sealed_[1].profile);
    const Bytes answer(protocol::kAcknowledgementBytes);
    const auto time = [](const std::function<void(size_t)>& step) {
      constexpr int64_t kSteps = 500;
      int64_t best_ns = INT64_MAX;
      for (int round = 0; round < 5; ++round) {
        const int64_t start_ns = MonotonicNs();
        for (size_t i = 0; i < kSteps; ++i) step(i);
        best_ns = std::min(best_ns, (MonotonicNs() - start_ns) / kSteps);
      }
      return best_ns;
    };
    return {{"hpke", time([&](size_t i) {
               options.gateway.Open(ExchangeAt(i).request).response_key.Seal(answer, random_);
             })},
            {"token", time([&](size_t i) { key.Check(tokens_[i].token); })},
            {"sum", time([&](size_t) { sum->Add(sealed_[0].profile); })}};
  }

  Json TimeRelease() {
    const aggregator::Releaser releaser(agent_.task, 1, random_, {});
    const std::unique_ptr<schemes::Sum> sum = agent_.task.scheme().NewSum();
    sum->Add(sealed_[0].profile);
    const int64_t start_ns = MonotonicNs();
    releaser.Draw(period_, {.sums = {{{}, 1000, sum->Save()}}});
    return {{"elapsed_ns", MonotonicNs() - start_ns}};
  }

 private:
  // Shares are bound to their report, and so cannot be reused.
  protocol::Report NewReport(size_t i) {
    if (agent_.task.parameters().has_helper()) return reporter_.Seal(blank_, period_, tokens_[i]);
    protocol::Report report = sealed_[i % kCiphertextSets];
    report.id = random_.DrawArray<16>();
    report.token = tokens_[i].token.Encode();
    return report;
  }

  const ohttp::Exchange& ExchangeAt(size_t i) const {
    const std::optional<ohttp::Exchange>& exchange = exchanges_.at(i);
    if (!exchange) Fail("there is no catalog yet");
    return *exchange;
  }

  Path folder_;
  SystemClock clock_;
  SystemRandom random_;
  agent::Options agent_ = agent::Options::Load(folder_);
  protocol::Period period_ = agent_.task.OpenPeriod(clock_.Now());
  agent::Reporter reporter_{agent_, clock_, random_};
  profile::Observation blank_{.profile = profile::Profile(agent_.task.layout().slots())};
  std::vector<protocol::HeldToken> tokens_;
  std::vector<protocol::Report> sealed_;
  size_t applications_ = 0;
  std::vector<std::optional<ohttp::Exchange>> exchanges_;
  std::vector<LeanClient> clients_;
};

void TakeOrders(Load& load) {
  for (std::string order; std::cin >> order;) {
    size_t first = 0;
    size_t count = 0;
    double rate = 0;
    Json answer;
    if (order == "catalog" && std::cin >> count) {
      load.Disconnect();
      answer = load.Publish(count);
    } else if (order == "send" && std::cin >> first >> count >> rate) {
      answer = load.Send(first, count, rate);
    } else {
      answer = order == "release" ? load.TimeRelease() : load.TimeCryptography();
    }
    std::cout << ToText(answer, -1) << std::flush;
  }
}

}  // namespace
}  // namespace penrose::bench

int main(int argc, char** argv) try {
  if (argc != 3) penrose::Fail("usage: aggregator_load FOLDER REPORTS");
  penrose::bench::Load load(argv[1], penrose::ParseInteger(argv[2]).value_or(0));
  penrose::bench::TakeOrders(load);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
