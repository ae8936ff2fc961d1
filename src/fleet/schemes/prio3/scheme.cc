#include "fleet/schemes/prio3/scheme.h"

#include <cmath>

#include "common/crypto/hpke.h"
#include "fleet/profile/rounding.h"

namespace penrose::schemes::prio3 {
namespace {

using vdaf::Field64;
using Vdaf = vdaf::Prio3<Field64>;

constexpr uint8_t kLeader = 0;
constexpr uint8_t kHelper = 1;

vdaf::BoundedHistograms CircuitFor(const profile::Layout& layout) {
  std::vector<size_t> sizes;
  for (const profile::Histogram& histogram : layout.histograms()) sizes.push_back(histogram.size());
  return vdaf::BoundedHistograms(std::move(sizes));
}

vdaf::Nonce NonceOf(ByteView report_id) {
  return ToArray<sizeof(vdaf::Nonce)>(report_id, "the report's id");
}

// One party's shares, as field elements end to end.
class ShareSum final : public Sum {
 public:
  ShareSum(const profile::Layout& layout, const crypto::HpkePublicKey& collector)
      : collector_(collector),
        step_(Field64::FromSigned(StepOf(layout))),
        steps_(layout.slots()),
        noise_(layout.slots()) {}

  void Add(ByteView term) override {
    RequireSize(term, steps_.size() * sizeof(Field64), "the share");
    ByteReader in(term, "the share");
    vdaf::AddTo(steps_, vdaf::TakeElements<Field64>(in, steps_.size()));
  }

  Bytes Save() const override { return ToBytes(vdaf::Encoded(steps_)); }
  void Merge(ByteView saved) override { Add(saved); }
  void AddNoise(const profile::Profile& noise, Random& /*random*/) override { noise_ = noise; }

  Bytes Release(Random& /*random*/) const override {
    std::vector<Field64> share(steps_.size());
    for (size_t i = 0; i < share.size(); ++i)
      share[i] = (steps_[i] * step_) + Field64::FromSigned(noise_.at(i));
    return crypto::SealTo(collector_, AsBytes(kReleasedShareInfo), vdaf::Encoded(share));
  }

 private:
  crypto::HpkePublicKey collector_;
  Field64 step_;
  std::vector<Field64> steps_;
  profile::Profile noise_;
};

// What each party gets of a profile is the public share, and then its own input share.
class Prio3Scheme final : public Scheme, public HelperScheme {
 public:
  Prio3Scheme(const profile::Layout& layout, ByteView collector_key, ByteView context)
      : layout_(&layout),
        collector_(ToArray<crypto::kHpkeKeyBytes>(collector_key, "the collector's key")),
        circuit_(CircuitFor(layout)),
        vdaf_(circuit_, vdaf::BoundedHistograms::Parameters(ToBytes(context))) {
    if (StepOf(layout) == 0) Fail("the {} layout's mass is too small for Prio3", layout.name());
  }

  PublicKeyParts public_key() const override { return {ToBytes(collector_)}; }

  Sealed Seal(const profile::Profile& profile, ByteView report_id, Random& random) const override {
    profile::Profile steps = RoundToSteps(*layout_, profile, kSteps, random);
    for (int64_t& slot : steps)
      slot =
          std::llround(static_cast<double>(slot * kSteps) / static_cast<double>(layout_->mass()));
    const vdaf::Shards shards = vdaf_.Shard(circuit_.Encode(steps), NonceOf(report_id),
                                            SecretBytes(random.Draw(vdaf_.rand_bytes())).view());
    const auto sealed_for = [&](uint8_t party) {
      return ByteWriter().Put(shards.public_share).Put(shards.input_shares[party]).Finish();
    };
    return {sealed_for(kLeader), sealed_for(kHelper)};
  }

  Accepted Accept(ByteView sealed, ByteView report_id, ByteView verify_key) const override {
    RequireSize(sealed,
                vdaf_.public_share_bytes() + vdaf_.measurement_bytes() + vdaf_.proof_bytes(),
                "the aggregator's share");
    Vdaf::Verification own = VerifyInit(kLeader, sealed, report_id, verify_key);
    return {ToBytes(vdaf::Encoded(own.unverified_output)), std::move(own.verifier_share),
            std::move(own.expected_message)};
  }

  std::unique_ptr<Sum> NewSum() const override {
    return std::make_unique<ShareSum>(*layout_, collector_);
  }

  const HelperScheme& for_helper() const override { return *this; }

  Verified Verify(ByteView sealed, ByteView report_id, ByteView verify_key,
                  ByteView verifier_share) const override {
    Vdaf::Verification own = VerifyInit(kHelper, sealed, report_id, verify_key);
    Bytes message = vdaf_.Combine(std::array{ToBytes(verifier_share), own.verifier_share});
    Vdaf::VerifyNext(std::move(own), message);
    return {std::move(message),
            ToBytes(sealed.subspan(vdaf_.public_share_bytes(), vdaf::kSeedBytes))};
  }

  Bytes TermOf(ByteView seed) const override {
    return ToBytes(vdaf::Encoded(
        vdaf_.OutputShareOf(kHelper, ToArray<vdaf::kSeedBytes>(seed, "a stored seed"))));
  }

 private:
  Vdaf::Verification VerifyInit(uint8_t party, ByteView sealed, ByteView report_id,
                                ByteView verify_key) const {
    ByteReader in(sealed, "the share");
    const ByteView public_share = in.Take(vdaf_.public_share_bytes());
    return vdaf_.VerifyInit(ToArray<vdaf::kSeedBytes>(verify_key, "the verification key"), party,
                            NonceOf(report_id), public_share, in.TakeRest());
  }

  const profile::Layout* layout_;
  crypto::HpkePublicKey collector_;
  vdaf::BoundedHistograms circuit_;
  Vdaf vdaf_;
};

// The times are rough estimates. They are small beside those of verifying the reports.
Costs CostsOf(const profile::Layout& layout) {
  const vdaf::BoundedHistograms circuit = CircuitFor(layout);
  const Vdaf vdaf(circuit, vdaf::BoundedHistograms::Parameters({}));
  return {.sealed_bytes = vdaf.public_share_bytes() + vdaf.measurement_bytes() + vdaf.proof_bytes(),
          .released_bytes = 2 * (crypto::kHpkeOverheadBytes + (layout.slots() * sizeof(Field64))),
          .blocks = 1,
          .noise_seconds_per_block = 0.001,
          .open_seconds_per_block = 0.0005,
          .helper_bytes = vdaf.public_share_bytes() + vdaf.helper_share_bytes(),
          .proof_bytes = vdaf.proof_bytes()};
}

std::unique_ptr<Scheme> Create(const profile::Layout& layout, const PublicKeyParts& key,
                               ByteView context) {
  return std::make_unique<Prio3Scheme>(layout, key.at(0), context);
}

}  // namespace

const SchemeType& Type() {
  static constexpr std::array<std::string_view, 1> kKeyParts = {"collector_key"};
  static constexpr SchemeType kType = {.name = "prio3",
                                       .id = 2,
                                       .key_parts = kKeyParts,
                                       .costs = CostsOf,
                                       .create = Create,
                                       .has_helper = true,
                                       .steps = kSteps};
  return kType;
}

}  // namespace penrose::schemes::prio3
