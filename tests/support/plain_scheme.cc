#include "support/plain_scheme.h"

#include <atomic>

#include "common/base/error.h"

namespace penrose::test {
namespace {

std::atomic<SchemeFailure::Step> failing_step = SchemeFailure::kNone;

void FailIfTold(SchemeFailure::Step step) {
  if (failing_step == step) Fail("the scheme was told to fail");
}

Bytes EncodePlain(const profile::Profile& slots) {
  ByteWriter out;
  for (const int64_t slot : slots) out.Put(static_cast<uint64_t>(slot));
  return out.Finish();
}

profile::Profile DecodePlain(ByteView bytes, size_t count) {
  RequireSize(bytes, count * sizeof(int64_t), "the plain profile");
  ByteReader in(bytes, "the plain profile");
  profile::Profile slots(count);
  for (int64_t& slot : slots) slot = static_cast<int64_t>(in.Take<uint64_t>());
  return slots;
}

class PlainSum final : public schemes::Sum {
 public:
  explicit PlainSum(size_t slots) : slots_(slots) {}

  void Add(ByteView term) override {
    FailIfTold(SchemeFailure::kAdd);
    Merge(term);
  }

  Bytes Save() const override { return EncodePlain(slots_); }

  void Merge(ByteView saved) override {
    std::ranges::transform(slots_, DecodePlain(saved, slots_.size()), slots_.begin(), std::plus());
  }

  void AddNoise(const profile::Profile& noise, Random& /*random*/) override {
    FailIfTold(SchemeFailure::kAddNoise);
    Merge(EncodePlain(noise));
  }

  Bytes Release(Random& /*random*/) const override {
    FailIfTold(SchemeFailure::kRelease);
    return Save();
  }

 private:
  profile::Profile slots_;
};

class Plain final : public schemes::Scheme {
 public:
  explicit Plain(size_t slots) : slots_(slots) {}

  schemes::PublicKeyParts public_key() const override { return {}; }

  schemes::Sealed Seal(const profile::Profile& profile, ByteView /*report_id*/,
                       Random& /*random*/) const override {
    FailIfTold(SchemeFailure::kSeal);
    return {EncodePlain(profile)};
  }

  schemes::Accepted Accept(ByteView sealed, ByteView /*report_id*/,
                           ByteView /*verify_key*/) const override {
    FailIfTold(SchemeFailure::kAccept);
    DecodePlain(sealed, slots_);
    return {ToBytes(sealed)};
  }

  std::unique_ptr<schemes::Sum> NewSum() const override {
    return std::make_unique<PlainSum>(slots_);
  }

 private:
  size_t slots_;
};

class PlainPrivateKey final : public schemes::PrivateKey {
 public:
  SecretBytes Save() const override { return SecretBytes(Bytes()); }
  schemes::PublicKeyParts PublicParts() const override { return {}; }

  profile::Profile Open(const profile::Layout& layout, ByteView released) const override {
    FailIfTold(SchemeFailure::kOpen);
    return DecodePlain(released, layout.slots());
  }
};

schemes::Costs PlainCosts(const profile::Layout& layout) {
  const size_t bytes = layout.slots() * sizeof(int64_t);
  return {.sealed_bytes = bytes, .released_bytes = bytes};
}

std::unique_ptr<schemes::Scheme> CreatePlain(const profile::Layout& layout,
                                             const schemes::PublicKeyParts& /*key*/,
                                             ByteView /*context*/) {
  return std::make_unique<Plain>(layout.slots());
}

}  // namespace

const schemes::SchemeType& PlainScheme() {
  static constexpr schemes::SchemeType kType = {"plain", 0xFF, {}, PlainCosts, CreatePlain};
  return kType;
}

const schemes::PrivateKey& PlainKey() {
  static const PlainPrivateKey key;
  return key;
}

SchemeFailure::SchemeFailure(Step step) { failing_step = step; }

SchemeFailure::~SchemeFailure() { failing_step = kNone; }

}  // namespace penrose::test
