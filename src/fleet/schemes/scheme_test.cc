// What every scheme must do. The tests' plain one is held to it too.

#include <numeric>

#include "support/fixtures.h"
#include "support/keys.h"
#include "support/plain_scheme.h"

namespace penrose::schemes {
namespace {

class SchemeTest : public testing::TestWithParam<const SchemeType*> {
 protected:
  // Each histogram has its whole mass in one bin, which no rounding changes.
  profile::Profile ProfileAt(size_t bin) const {
    profile::Profile slots(layout->slots());
    for (const profile::Histogram& histogram : layout->histograms())
      histogram.In(slots)[bin % histogram.size()] = layout->mass();
    return slots;
  }

  // One for each party.
  std::vector<Bytes> TermsOf(const profile::Profile& profile) {
    const Sealed sealed = scheme->Seal(profile, id, random);
    EXPECT_EQ(sealed.for_aggregator.size(), costs.sealed_bytes);
    EXPECT_EQ(sealed.for_helper.size(), costs.helper_bytes);
    const Accepted accepted = scheme->Accept(sealed.for_aggregator, id, verify_key);
    if (!GetParam()->has_helper) return {accepted.term};
    const HelperScheme& helper = scheme->for_helper();
    const auto verified = helper.Verify(sealed.for_helper, id, verify_key, accepted.verifier_share);
    EXPECT_EQ(verified.message, accepted.expected_message);
    return {accepted.term, helper.TermOf(verified.seed)};
  }

  // Through sums that were saved. Each party adds the noise, unless that is empty.
  profile::Profile Total(const std::vector<profile::Profile>& profiles,
                         const profile::Profile& noise = {}) {
    std::vector<std::vector<Bytes>> terms;
    for (const profile::Profile& profile : profiles) terms.push_back(TermsOf(profile));
    ByteWriter released;
    for (int64_t party = 0; party < GetParam()->parties(); ++party) {
      const std::unique_ptr<Sum> total = scheme->NewSum();
      for (const std::vector<Bytes>& term : terms) {
        const std::unique_ptr<Sum> part = scheme->NewSum();
        part->Add(term.at(party));
        total->Merge(part->Save());
      }
      if (!noise.empty()) total->AddNoise(noise, random);
      released.Put(total->Release(random));
    }
    const Bytes message = released.Finish();
    EXPECT_EQ(message.size(), costs.released_bytes);
    return key->Open(*layout, message);
  }

  const profile::Layout* layout = &profile::Layout::Full();
  const Costs costs = GetParam()->costs(*layout);
  const PrivateKey* key = &test::PrivateKeyOf(*GetParam());
  std::unique_ptr<Scheme> scheme = GetParam()->create(*layout, key->PublicParts(), {});
  SystemRandom random;
  Bytes id = random.Draw(16);
  Bytes verify_key = random.Draw(32);
};

std::vector<const SchemeType*> AllAndPlain() {
  std::vector<const SchemeType*> types(AllSchemes().begin(), AllSchemes().end());
  types.push_back(&test::PlainScheme());
  return types;
}

INSTANTIATE_TEST_SUITE_P(, SchemeTest, testing::ValuesIn(AllAndPlain()),
                         [](const auto& each) { return std::string(each.param->name); });

TEST_P(SchemeTest, SavedSumsAndSignedNoiseAddUp) {
  const std::vector profiles = {ProfileAt(1), ProfileAt(1), ProfileAt(7)};
  profile::Profile expected(layout->slots());
  for (const profile::Profile& profile : profiles)
    std::ranges::transform(expected, profile, expected.begin(), std::plus());
  EXPECT_EQ(Total(profiles), expected);

  profile::Profile noise(layout->slots());
  for (size_t i = 0; i < noise.size(); ++i) noise[i] = -40 * static_cast<int64_t>(i);
  const profile::Profile noised = Total(profiles, noise);
  for (size_t i = 0; i < noise.size(); ++i) {
    EXPECT_LE(std::abs(noised[i] - expected[i] - (GetParam()->parties() * noise[i])),
              GetParam()->steps > 0 ? 1 : 0);
  }
}

TEST_P(SchemeTest, AProfileComesBackWithinOneStep) {
  profile::Profile profile(layout->slots());
  std::ranges::copy(std::array{300, 40'000, 25'236}, layout->Named("time").In(profile).begin());
  const int64_t step = GetParam()->steps > 0 ? (layout->mass() / GetParam()->steps) + 1 : 0;
  const profile::Profile opened = Total({profile});
  for (size_t i = 0; i < profile.size(); ++i) EXPECT_LE(std::abs(opened[i] - profile[i]), step);
  EXPECT_EQ(std::reduce(opened.begin(), opened.end()), layout->mass());
}

TEST_P(SchemeTest, AProfileOfAnotherSizeIsRefusedAndChangesNoSum) {
  Bytes term = TermsOf(ProfileAt(1)).front();
  const std::unique_ptr<Sum> sum = scheme->NewSum();
  sum->Add(term);
  const Bytes before = sum->Save();
  term.pop_back();
  EXPECT_ERROR(scheme->Accept(term, id, verify_key), "bytes, not");
  EXPECT_ERROR(sum->Add(term), "bytes, not");
  EXPECT_EQ(sum->Save(), before);
}

TEST(Schemes, APrivateKeyComesBackFromItsFile) {
  const TemporaryFolder folder;
  for (const SchemeType* type : AllSchemes()) {
    const PrivateKey& key = test::PrivateKeyOf(*type);
    const Path file = folder.path() / type->name;
    WriteSecretKey(file, key.Save().view());
    EXPECT_EQ(ToHex(ReadPrivateKey(*type, key.PublicParts(), file)->Save().view()),
              ToHex(key.Save().view()));
  }
}

}  // namespace
}  // namespace penrose::schemes
