// One of Prio3's two parties pools its folder with the collector's, and deviates as it likes. The
// test plays that party against the other's real server, with real tokens.

#include <cmath>

#include "fleet/deployment/deployment.h"
#include "fleet/protocol/gateway_request.h"
#include "fleet/roles/helper/verification.h"
#include "fleet/simulation/loopback_fleet.h"
#include "support/fixtures.h"

namespace penrose::simulation {
namespace {

using protocol::Part;
using protocol::Period;
using protocol::Report;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kMinCohort = 4;
// It starts a longest bucket.
constexpr Period kFirstPeriod = 18'000;

class Collusion : public testing::Test {
 protected:
  // Makes every folder, and starts the issuer.
  void Deploy(std::optional<protocol::Guarantee> guarantee) {
    deployment::Plan plan{{.min_cohort = kMinCohort,
                           .guarantee = guarantee,
                           .needs_tokens = true,
                           .scheme = &schemes::FindScheme("prio3")}};
    for (const std::string_view role : deployment::kServerRoles)
      plan.addresses.emplace(role, net::Address{"127.0.0.1", 0});
    task_ = std::make_unique<protocol::Task>(deployment::Create(root(), plan, clock, random));
    issuer = std::make_unique<issuer::Service>(issuer::Options::Load(root()), clock, Log::Silent());
    owner = std::make_unique<agent::Reporter>(Load<agent::Options>(), clock, random);
    collector_key = collector::LoadPrivateKey(collector::Options::Load(root()));
  }

  const Path& root() const { return folder.path(); }
  const protocol::Task& task() const { return *task_; }
  Period OpenPeriod() const { return task().OpenPeriod(clock.Now()); }
  void Pass(int64_t periods) { clock.Advance(periods * protocol::kDaySeconds); }

  template <typename Options>
  Options Load() const {
    Options options = Options::Load(root());
    options.issuer.url = issuer->address().Url();
    return options;
  }

  // A traced GPU with all of each histogram in one bin.
  profile::Profile ProfileAt(size_t bin) const {
    profile::Profile slots(task().layout().slots());
    for (const profile::Histogram& histogram : task().layout().histograms())
      histogram.In(slots)[histogram.name == "activity" ? 0 : bin % histogram.size()] = test::kMass;
    return slots;
  }

  std::vector<Report> HonestReports(int64_t count, size_t bin = 0, protocol::Level reach = 0) {
    std::vector<Report> reports;
    while (std::ssize(reports) < count) {
      const Period period = OpenPeriod();
      reports.push_back(owner->Seal({.profile = ProfileAt(bin)}, period,
                                    owner->ObtainToken(period, owner->BeginToken(period)), reach));
    }
    return reports;
  }

  // Well-formed reports of known content, in each way that needs no enrolment: without a token,
  // with one that the issuer did not sign, and twice with that of an honest report.
  std::vector<Report> ForgedReports(const Report& honest) {
    const protocol::PendingToken made_up = owner->BeginToken(OpenPeriod());
    const protocol::HeldToken stolen{protocol::Token::Decode(honest.token), made_up.signing_key};
    const auto forge = [&](const std::optional<protocol::HeldToken>& token) {
      return owner->Seal({.profile = ProfileAt(0)}, OpenPeriod(), token);
    };
    std::vector reports = {forge(std::nullopt), forge({{made_up.token, made_up.signing_key}}),
                           forge(stolen), forge(stolen)};
    reports.back().signature = honest.signature;
    return reports;
  }

  // Whether a term is the fleet part's steps, and not a random share of them.
  static bool IsReadable(ByteView term) {
    int64_t small = 0;
    for (size_t at = 0; at < term.size(); at += 8)
      small += std::ranges::count(term.subspan(at + 1, 7), 0) == 7 ? 1 : 0;
    return small > 0;
  }

  Bytes Added(const std::vector<Bytes>& terms) const {
    const std::unique_ptr<schemes::Sum> sum = task().scheme().NewSum();
    for (const Bytes& term : terms) sum->Add(term);
    return sum->Save();
  }

  // A share of a sum without any noise.
  Bytes Released(const std::vector<Bytes>& terms) {
    const std::unique_ptr<schemes::Sum> sum = task().scheme().NewSum();
    sum->Add(Added(terms));
    return sum->Release(random);
  }

  // The colluders know that `others` reports are at bin 0, and subtract them. What is left must be
  // the target, at bin 1, under as much noise as a task with one aggregator has.
  void ExpectNoiseHidesTheTarget(const profile::Profile& sum, int64_t others) const {
    protocol::TaskParameters alone = task().parameters();
    alone.scheme = &schemes::DefaultScheme();
    const privacy::Noise noise = privacy::Calibrate(alone);
    const profile::Profile other = ProfileAt(0);
    const profile::Profile target = ProfileAt(1);
    double squares = 0;
    for (const profile::Histogram& histogram : task().layout().histograms()) {
      for (size_t i = histogram.offset; i < histogram.offset + histogram.size(); ++i) {
        squares += std::pow(static_cast<double>(sum[i] - (others * other[i]) - target[i]) /
                                static_cast<double>(noise.SigmaOf(histogram)),
                            2);
      }
    }
    // Its standard deviation is 0.021.
    EXPECT_NEAR(std::sqrt(squares / static_cast<double>(sum.size())), 1, 0.12);
  }

  SystemRandom random;
  ManualClock clock{((kFirstPeriod + 1) * protocol::kDaySeconds) + 3600};
  TemporaryFolder folder;
  std::unique_ptr<issuer::Service> issuer;
  std::unique_ptr<agent::Reporter> owner;
  std::unique_ptr<schemes::PrivateKey> collector_key;

 private:
  std::unique_ptr<protocol::Task> task_;
};

class AggregatorAndCollector : public Collusion {
 protected:
  void Start(std::optional<protocol::Guarantee> guarantee = {}) {
    Deploy(guarantee);
    helper =
        std::make_unique<helper::Service>(Load<helper::Options>(), clock, random, Log::Silent());
    auto own = aggregator::Options::Load(root());
    own.helper.url = helper->address().Url();
    client = std::make_unique<aggregator::HelperClient>(task(), own.helper, own.helper_token);
  }

  schemes::Accepted Accept(const Report& report, Part part) const {
    return task().scheme(part).Accept(report[part], report.id, client->verify_key());
  }

  std::vector<int> Verify(const std::vector<Report>& reports) const {
    std::vector<protocol::Verification> verifications;
    for (const Report& report : reports) {
      verifications.push_back({protocol::ReportShare::Of(report),
                               {Accept(report, Part::kFleet).verifier_share,
                                Accept(report, Part::kApplication).verifier_share}});
    }
    std::vector<int> statuses;
    for (const protocol::Outcome& outcome : client->Verify(verifications))
      statuses.push_back(outcome.status);
    return statuses;
  }

  std::vector<Report> Verified(std::vector<Report> reports) const {
    EXPECT_THAT(Verify(reports), Each(200));
    return reports;
  }

  static protocol::Batch BatchOf(const std::vector<Report>& reports, Part part = Part::kFleet,
                                 protocol::Level level = 0) {
    protocol::Batch batch{part, level};
    for (const Report& report : reports) batch.members.push_back({report.period, report.id});
    return batch;
  }

  // These ask for the period that has just ended.
  std::vector<protocol::BatchShare> Ask(std::vector<protocol::Batch> batches) const {
    return client->SharesFor({OpenPeriod() - 1, std::move(batches)});
  }
  std::vector<std::string> Refusals(std::vector<protocol::Batch> batches) const {
    std::vector<std::string> refusals;
    for (const auto& [sealed, refusal] : Ask(std::move(batches))) {
      EXPECT_NE(sealed.empty(), refusal.empty());
      refusals.push_back(refusal);
    }
    return refusals;
  }

  std::unique_ptr<helper::Service> helper;
  std::unique_ptr<aggregator::HelperClient> client;
};

TEST_F(AggregatorAndCollector, ReadNoReportWithAllTheirKeys) {
  Start();
  const Report report = HonestReports(1).front();
  const protocol::ReportShare share = protocol::ReportShare::Of(report);
  const auto decrypt_with = [&](const Path& file) {
    return share.Decrypt(task(), crypto::HpkeKeyPair(ReadSecretKey(root() / file, 32)));
  };
  for (const char* file : {"aggregator/gateway.key", "aggregator/helper.token",
                           "collector/prio3.key", "collector/aggregator.token"})
    EXPECT_ERROR(decrypt_with(file), "not encrypted for");
  const schemes::Accepted own = Accept(report, Part::kFleet);
  EXPECT_FALSE(IsReadable(own.term));

  // The same steps succeed with the helper's key.
  const schemes::HelperScheme& scheme = task().scheme().for_helper();
  const auto verified = scheme.Verify(decrypt_with("helper/helper.key").fleet, report.id,
                                      client->verify_key(), own.verifier_share);
  EXPECT_TRUE(IsReadable(Added({own.term, scheme.TermOf(verified.seed)})));
}

TEST_F(AggregatorAndCollector, CannotRemoveTheHelpersNoise) {
  Start(protocol::Guarantee());
  std::vector<Report> reports = HonestReports(kMinCohort - 1);
  reports.push_back(HonestReports(1, 1).front());
  std::vector<Bytes> terms;
  for (const Report& report : Verified(reports)) terms.push_back(Accept(report, Part::kFleet).term);
  Pass(1);
  const Bytes both =
      ByteWriter().Put(Released(terms)).Put(Ask({BatchOf(reports)})[0].sealed).Finish();
  ExpectNoiseHidesTheTarget(collector_key->Open(task().layout(), both), kMinCohort - 1);
}

TEST_F(AggregatorAndCollector, GetNoSecondRelease) {
  Start(protocol::Guarantee());
  std::vector<Report> reports = Verified(HonestReports(kMinCohort + 1, 0, 2));
  const std::vector batches = {BatchOf(reports), BatchOf(reports, Part::kApplication)};
  Pass(1);
  const Bytes first = Ask(batches).at(0).sealed;
  ASSERT_FALSE(first.empty());
  EXPECT_EQ(Ask(batches).at(0).sealed, first);
  reports.pop_back();
  EXPECT_ERROR(Ask({BatchOf(reports)}), "never released twice");

  // Nor in a later period or bucket, as they are or as if they were new.
  EXPECT_THAT(Verify(reports), Each(410));
  Report moved = reports.front();
  moved.period = OpenPeriod();
  EXPECT_THAT(Verify({moved}), ElementsAre(401));
  Pass(1);
  EXPECT_THAT(Refusals({BatchOf(reports)}), ElementsAre(HasSubstr("not of the batch's bucket")));
  Pass(4);
  EXPECT_THAT(Refusals({BatchOf(reports, Part::kApplication, 1)}), ElementsAre(HasSubstr("spent")));
}

TEST_F(AggregatorAndCollector, GetNoPartInTwoBatches) {
  Start();
  const std::vector<Report> reports = Verified(HonestReports(kMinCohort + 1));
  Pass(1);
  EXPECT_THAT(Refusals({BatchOf(reports), BatchOf({reports.begin() + 1, reports.end()})}),
              Each(HasSubstr("named twice")));
}

TEST_F(AggregatorAndCollector, GetNoBatchBelowKHoweverTheyPadIt) {
  Start();
  const std::vector<Report> targets = Verified(HonestReports(3));
  // These never reach the helper, so their tokens stay unspent.
  const std::vector<Report> dropped = HonestReports(kMinCohort);
  std::vector padded = {targets[2]};
  for (const Report& honest : dropped) {
    const std::vector<Report> forged = ForgedReports(honest);
    EXPECT_THAT(Verify(forged), Each(401));
    padded.insert(padded.end(), forged.begin(), forged.end());
  }
  const std::vector<Report> enough = Verified(HonestReports(kMinCohort));
  Pass(1);
  EXPECT_THAT(Refusals({BatchOf({targets[0]}), BatchOf(std::vector(kMinCohort, targets[1])),
                        BatchOf(padded), BatchOf(enough)}),
              ElementsAre(HasSubstr("fewer than 4 reports"), HasSubstr("named twice"),
                          HasSubstr("never verified"), ""));
}

TEST_F(AggregatorAndCollector, CanUseATokenOfTheirOwnOnlyOnce) {
  Start();
  const auto token = owner->ObtainToken(OpenPeriod(), owner->BeginToken(OpenPeriod()));
  const auto forge = [&] { return owner->Seal({.profile = ProfileAt(0)}, OpenPeriod(), token); };
  EXPECT_THAT(Verify({forge(), forge()}), ElementsAre(200, 409));
}

TEST_F(AggregatorAndCollector, CannotCarryAReportBeyondItsReach) {
  Start();
  Report report = HonestReports(1).front();
  report.reach = 2;
  EXPECT_THAT(Verify({report}), ElementsAre(401));
  Pass(29);
  const std::vector<Report> reports = Verified(HonestReports(kMinCohort, 0, 1));
  Pass(1);
  EXPECT_THAT(
      Refusals({BatchOf(reports, Part::kApplication, 2), BatchOf(reports, Part::kFleet, 1)}),
      ElementsAre(HasSubstr("carried so far"), "no fleet part is carried"));
}

// Its helper checks no token, gives a share of any batch, and adds no noise.
class HelperAndCollector : public Collusion {
 protected:
  void Start(std::optional<protocol::Guarantee> guarantee = {}) {
    Deploy(guarantee);
    const auto route = [](std::string_view path, std::function<Bytes(const net::Request&)> answer) {
      return net::Route{.method = "POST",
                        .path = std::string(path),
                        .content_type = std::string(protocol::kHelperMediaType),
                        .max_body_bytes = protocol::kMaxVerificationBytes,
                        .handle = [answer = std::move(answer)](const net::Request& request) {
                          return net::Response{.body = std::string(AsText(answer(request)))};
                        }};
    };
    helper = std::make_unique<net::Server>(
        helper::Options::Load(root()).server,
        std::vector{
            route(protocol::kVerificationsPath, std::bind_front(&HelperAndCollector::Verify, this)),
            route(protocol::kSharesPath, std::bind_front(&HelperAndCollector::Share, this))},
        Log::Silent());
    auto options = Load<aggregator::Options>();
    options.helper.url = helper->address().Url();
    aggregator = std::make_unique<aggregator::Service>(options, clock, random, Log::Silent());
    net::Peer peer = collector::Options::Load(root()).aggregator;
    peer.url = aggregator->address().Url();
    client = std::make_unique<net::Client>(peer, protocol::kMaxReleaseBytes);
  }

  Bytes Verify(const net::Request& request) {
    const SecretBytes key = VerifyKeyOf(task(), net::Credentials(request.authorization, "bearer"));
    const crypto::HpkeKeyPair own_key = helper::Options::Load(root()).key;
    std::vector<protocol::Outcome> outcomes;
    for (const auto& verification : DecodeVerifications(task(), AsBytes(request.body))) {
      const auto [report, messages] =
          helper::VerifyReport(task(), own_key, nullptr, key.view(), verification);
      terms[report.member] = task().scheme().for_helper().TermOf(report.seeds.fleet);
      outcomes.push_back({.messages = messages});
    }
    return EncodeOutcomes(outcomes);
  }

  Bytes Share(const net::Request& request) {
    std::vector<protocol::BatchShare> shares;
    batches = protocol::ShareRequest::Decode(task(), AsBytes(request.body)).batches;
    for (const protocol::Batch& batch : batches) {
      std::vector<Bytes> own;
      for (const protocol::ReportKey& member : batch.members) own.push_back(terms.at(member));
      shares.push_back({Released(own)});
    }
    return EncodeBatchShares(shares);
  }

  std::vector<int> Send(const std::vector<Report>& reports) const {
    const ohttp::KeyConfig gateway = agent::Options::Load(root()).directory.gateway;
    std::vector<int> statuses;
    for (const Report& report : reports) {
      const ohttp::Exchange exchange =
          Encapsulate(gateway, ohttp::Encode(protocol::ReportRequest(report.Encode())));
      const net::Response answer =
          client->Send({.method = "POST",
                        .path = std::string(protocol::kGatewayPath),
                        .content_type = std::string(ohttp::kRequestMediaType),
                        .body = std::string(AsText(exchange.request))});
      statuses.push_back(
          ohttp::DecodeResponse(exchange.response_key.Open(AsBytes(answer.body))).status);
    }
    return statuses;
  }

  // Empty if there is none.
  std::string FirstRelease() const {
    const SecretBytes token = ReadSecretKey(root() / "collector/aggregator.token", 32);
    const net::Response answer =
        client->Send({.method = "GET",
                      .path = fmt::format("{}0", protocol::kReleaseAfterPath),
                      .authorization = "Bearer " + ToHex(token.view())});
    EXPECT_TRUE(answer.ok());
    return answer.body;
  }

  std::map<protocol::ReportKey, Bytes> terms;
  std::vector<protocol::Batch> batches;
  std::unique_ptr<net::Server> helper;
  std::unique_ptr<aggregator::Service> aggregator;
  std::unique_ptr<net::Client> client;
};

TEST_F(HelperAndCollector, ReadNoReportAndCannotRemoveTheAggregatorsNoise) {
  // So many are sure to pass the threshold.
  constexpr int64_t kOthers = 39;
  Start(protocol::Guarantee{.epsilon = 40});
  ASSERT_THAT(Send(HonestReports(kOthers)), Each(200));
  ASSERT_THAT(Send(HonestReports(1, 1)), Each(200));
  ASSERT_EQ(terms.size(), kOthers + 1);
  for (const auto& [member, term] : terms) EXPECT_FALSE(IsReadable(term));
  Pass(1);
  const auto release = protocol::Release::Decode(task(), AsBytes(FirstRelease()));
  ExpectNoiseHidesTheTarget(collector_key->Open(task().layout(), release.sums.at(0).profile),
                            kOthers);
}

TEST_F(HelperAndCollector, TheOrderOfBatchesDoesNotTellTheirCohorts) {
  Start();
  for (const char* device : {"A100", "H100", "H200", "L4", "T4", "V100"}) {
    for (int64_t i = 0; i < kMinCohort; ++i) {
      const auto token = owner->ObtainToken(OpenPeriod(), owner->BeginToken(OpenPeriod()));
      const profile::Observation observation{.gpu = profile::GpuModel::FromDeviceName(device),
                                             .profile = ProfileAt(0)};
      ASSERT_THAT(Send({owner->Seal(observation, OpenPeriod(), token)}), Each(200));
    }
  }
  Pass(1);
  ASSERT_FALSE(FirstRelease().empty());
  ASSERT_EQ(batches.size(), 6);
  EXPECT_TRUE(std::ranges::is_sorted(batches, {}, &protocol::Batch::members));
}

TEST_F(HelperAndCollector, GetNoSecondRelease) {
  Start();
  const std::vector<Report> late = HonestReports(1);
  ASSERT_THAT(Send(HonestReports(kMinCohort)), Each(200));
  Pass(1);
  const std::string first = FirstRelease();
  ASSERT_FALSE(first.empty());
  EXPECT_THAT(Send(late), ElementsAre(410));
  EXPECT_EQ(FirstRelease(), first);
}

TEST_F(HelperAndCollector, GetNoBatchBelowKHoweverTheyPadIt) {
  Start();
  const Report target = HonestReports(1).front();
  ASSERT_THAT(Send(std::vector(kMinCohort, target)), Each(200));
  // A helper sees a token before the aggregator spends it, and could refuse its honest report.
  for (const Report& honest : HonestReports(kMinCohort))
    EXPECT_THAT(Send(ForgedReports(honest)), Each(401));
  Pass(1);
  EXPECT_EQ(FirstRelease(), "");
}

}  // namespace
}  // namespace penrose::simulation
