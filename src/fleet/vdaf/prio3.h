#pragma once

#include "fleet/vdaf/flp.h"
#include "fleet/vdaf/xof.h"

// Prio3 (draft-irtf-cfrg-vdaf-20, section 7.2), with its messages in the draft's encoding.
//
//   client             Shard          a measurement, into an input share for each aggregator
//   each aggregator    VerifyInit     its input share, into a verifier share
//   any aggregator     Combine        all verifier shares, into the verifier message
//   each aggregator    VerifyNext     the message, into the output share that it may add up
//
// The aggregators' sums of output shares add up to the sum of the measurements. Each function
// fails on a message that is malformed or that does not verify.
namespace penrose::vdaf {

using Nonce = std::array<uint8_t, 16>;

struct Prio3Parameters {
  uint32_t algorithm_id = 0;
  // From 2. Aggregator 0 is the leader, whose input share is the only large one.
  uint8_t aggregators = 2;
  // Over Field64, a circuit with joint randomness needs three.
  uint8_t proofs = 1;
  // The application's context, to which all shares are bound.
  Bytes context;
};

struct Shards {
  Bytes public_share;
  std::vector<Bytes> input_shares;
};

// Thread-safe.
template <typename Field>
class Prio3 {
 public:
  using Elements = std::vector<Field>;

  struct Verification {
    // For the other aggregators.
    Bytes verifier_share;
    // For VerifyNext().
    Elements unverified_output;
    Bytes expected_message;
  };

  // The circuit must outlive it.
  Prio3(const Circuit<Field>& circuit, Prio3Parameters parameters)
      : flp_(circuit),
        parameters_(std::move(parameters)),
        share_of_one_(Inverse(Field(parameters_.aggregators))) {}

  size_t rand_bytes() const { return kSeedBytes * aggregators() * (has_joint_rand() ? 2 : 1); }
  size_t public_share_bytes() const { return blind_bytes() * aggregators(); }
  // The leader's input share is its share of the measurement, and then what verifies that.
  size_t measurement_bytes() const { return sizeof(Field) * flp_.shape().measurement_length; }
  size_t proof_bytes() const {
    return (sizeof(Field) * flp_.proof_length() * proofs()) + blind_bytes();
  }
  size_t helper_share_bytes() const { return kSeedBytes + blind_bytes(); }

  // `rand` is rand_bytes() secret random bytes, and the nonce must be random too.
  Shards Shard(const Elements& measurement, const Nonce& nonce, ByteView rand) const {
    RequireSize(rand, rand_bytes(), "the randomness for sharding");
    if (measurement.size() != flp_.shape().measurement_length)
      Fail("the measurement does not have the circuit's length");
    ByteReader seeds(rand, "the randomness for sharding");
    Shards shards{.input_shares = std::vector<Bytes>(aggregators())};
    Share leader{measurement, Elements(flp_.proof_length() * proofs())};
    for (uint8_t helper = 1; helper < aggregators(); ++helper) {
      shards.input_shares[helper] = ToBytes(seeds.Take(helper_share_bytes()));
      const Share share = DecodeShare(helper, shards.input_shares[helper]);
      SubtractFrom(leader.measurement, share.measurement);
      SubtractFrom(leader.proofs, share.proofs);
      Append(shards.public_share, JointRandPart(helper, share, nonce));
    }
    leader.blind = ToBytes(seeds.Take(blind_bytes()));
    shards.public_share = Joined({JointRandPart(0, leader, nonce), shards.public_share});

    const Elements joint_rands = JointRands(JointRandSeed(shards.public_share));
    const Elements prove_rands =
        ExpandForProofs(seeds.TakeArray<kSeedBytes>(), kProveRandomness, flp_.prove_rand_length());
    Elements all_proofs;
    for (size_t i = 0; i < proofs(); ++i)
      Append(all_proofs, flp_.Prove(measurement, Part(prove_rands, i), Part(joint_rands, i)));
    AddTo(leader.proofs, all_proofs);
    shards.input_shares[0] =
        Joined({Encoded(leader.measurement), Encoded(leader.proofs), leader.blind});
    return shards;
  }

  // The aggregators share `verify_key`. They must fix it before any report, and keep it from
  // clients.
  Verification VerifyInit(const Seed& verify_key, uint8_t aggregator, const Nonce& nonce,
                          ByteView public_share, ByteView input_share) const {
    RequireSize(public_share, public_share_bytes(), "the public share");
    const Share share = DecodeShare(aggregator, input_share);
    // It trusts the client only for the others' parts, and VerifyNext() checks those.
    const Bytes own_part = JointRandPart(aggregator, share, nonce);
    const Bytes seed =
        JointRandSeed(Joined({public_share.first(aggregator * blind_bytes()), own_part,
                              public_share.subspan((aggregator + 1) * blind_bytes())}));
    const Elements joint_rands = JointRands(seed);
    const Elements query_rands =
        ExpandForProofs(verify_key, kQueryRandomness, flp_.query_rand_length(), nonce);
    Elements verifiers;
    for (size_t i = 0; i < proofs(); ++i) {
      Append(verifiers, flp_.Query(share.measurement, Part(share.proofs, i), Part(query_rands, i),
                                   Part(joint_rands, i), share_of_one_));
    }
    return {Joined({Encoded(verifiers), own_part}), flp_.circuit().Truncate(share.measurement),
            seed};
  }

  // In the aggregators' order.
  Bytes Combine(std::span<const Bytes> verifier_shares) const {
    if (verifier_shares.size() != aggregators()) Fail("an aggregator's verifier share is missing");
    Elements verifiers(flp_.verifier_length() * proofs());
    Bytes parts;
    for (const Bytes& share : verifier_shares) {
      ByteReader reader(share, "a verifier share");
      AddTo(verifiers, TakeElements<Field>(reader, verifiers.size()));
      Append(parts, reader.Take(blind_bytes()));
      reader.ExpectEnd();
    }
    for (size_t i = 0; i < proofs(); ++i) {
      if (!flp_.Decide(Part(verifiers, i))) Fail("the report's proof does not verify");
    }
    return JointRandSeed(parts);
  }

  static Elements VerifyNext(Verification verification, ByteView message) {
    if (!std::ranges::equal(message, verification.expected_message))
      Fail("the report's joint randomness is not that of its shares");
    return std::move(verification.unverified_output);
  }

  // A helper's output share again, from the seed with which its input share begins. So it need keep
  // no more of a report that has verified.
  Elements OutputShareOf(uint8_t helper, const Seed& seed) const {
    return flp_.circuit().Truncate(MeasurementShareOf(helper, seed));
  }

 private:
  // Draft 20 keeps the wire format of draft 18.
  static constexpr uint8_t kVersion = 18;
  static constexpr uint8_t kVdafClass = 0;
  enum Usage : uint16_t {
    kMeasurementShare = 1,
    kProofShare,
    kJointRandomness,
    kProveRandomness,
    kQueryRandomness,
    kJointRandSeed,
    kJointRandPart,
  };

  // Without joint randomness, blinds, parts and the seed are all empty.
  struct Share {
    Elements measurement;
    Elements proofs;
    Bytes blind;
  };

  uint8_t aggregators() const { return parameters_.aggregators; }
  uint8_t proofs() const { return parameters_.proofs; }
  bool has_joint_rand() const { return flp_.shape().joint_rand_length > 0; }
  size_t blind_bytes() const { return has_joint_rand() ? kSeedBytes : 0; }

  template <typename List, typename More>
  static void Append(List& list, const More& more) {
    list.insert(list.end(), more.begin(), more.end());
  }
  static Bytes Joined(std::initializer_list<ByteView> parts) {
    Bytes all;
    for (const ByteView part : parts) Append(all, part);
    return all;
  }
  // That of one proof.
  std::span<const Field> Part(const Elements& all, size_t proof) const {
    const size_t length = all.size() / proofs();
    return std::span(all).subspan(proof * length, length);
  }

  Xof XofFor(const Seed& seed, Usage usage, std::initializer_list<ByteView> binder) const {
    ByteWriter tag;
    tag.Put(kVersion).Put(kVdafClass).Put(parameters_.algorithm_id).Put<uint16_t>(usage);
    return {seed, tag.Put(parameters_.context).Finish(), binder};
  }

  // `length` elements for each proof.
  Elements ExpandForProofs(const Seed& seed, Usage usage, size_t length,
                           ByteView binder = {}) const {
    return XofFor(seed, usage, {std::array{proofs()}, binder})
        .template NextElements<Field>(length * proofs());
  }

  Elements MeasurementShareOf(uint8_t helper, const Seed& seed) const {
    return XofFor(seed, kMeasurementShare, {std::array{helper}})
        .template NextElements<Field>(flp_.shape().measurement_length);
  }

  Share DecodeShare(uint8_t aggregator, ByteView input_share) const {
    ByteReader reader(input_share, "an input share");
    Share share;
    if (aggregator == 0) {
      share.measurement = TakeElements<Field>(reader, flp_.shape().measurement_length);
      share.proofs = TakeElements<Field>(reader, flp_.proof_length() * proofs());
    } else {
      const Seed seed = reader.TakeArray<kSeedBytes>();
      share.measurement = MeasurementShareOf(aggregator, seed);
      share.proofs =
          ExpandForProofs(seed, kProofShare, flp_.proof_length(), std::array{aggregator});
    }
    share.blind = ToBytes(reader.Take(blind_bytes()));
    reader.ExpectEnd();
    return share;
  }

  Bytes JointRandPart(uint8_t aggregator, const Share& share, const Nonce& nonce) const {
    if (!has_joint_rand()) return {};
    return ToBytes(XofFor(ToArray<kSeedBytes>(share.blind, "a blind"), kJointRandPart,
                          {std::array{aggregator}, nonce, Encoded(share.measurement)})
                       .NextSeed());
  }

  Bytes JointRandSeed(ByteView parts) const {
    return has_joint_rand() ? ToBytes(XofFor({}, kJointRandSeed, {parts}).NextSeed()) : Bytes();
  }

  Elements JointRands(ByteView seed) const {
    if (!has_joint_rand()) return {};
    return ExpandForProofs(ToArray<kSeedBytes>(seed, "a seed"), kJointRandomness,
                           flp_.shape().joint_rand_length);
  }

  Flp<Field> flp_;
  Prio3Parameters parameters_;
  Field share_of_one_;
};

}  // namespace penrose::vdaf
