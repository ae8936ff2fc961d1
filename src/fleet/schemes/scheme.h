#pragma once

#include <memory>

#include "common/base/random.h"
#include "fleet/profile/layout.h"

// Secure aggregation: how profiles are added up without anyone reading a single one.
//
//   agent        Scheme::Seal      a profile, into a report
//   aggregator   Scheme::Accept    each report
//                Sum::Add          it to its cohort's sum, which is stored between batches
//                Sum::AddNoise     when the period has closed
//                Sum::Release      the sum, for the collector
//   collector    PrivateKey::Open  what was released
//
// A scheme may divide each profile between the aggregator and a helper. The two then verify it
// together, and each adds up, noises and releases its own shares.
//
// Nothing that this header reaches can decrypt a sum. That is in private_key.h, which
// scripts/check_layers.py keeps from every server but the collector.
namespace penrose::schemes {

// No sum overflows while each slot's sum is from -kSlotLimit to kSlotLimit - 1.
constexpr int64_t kSlotLimit = int64_t{1} << 39;

// A public key, in the order of SchemeType::key_parts.
using PublicKeyParts = std::vector<Bytes>;

struct Sealed {
  Bytes for_aggregator;
  // Empty without a helper. The aggregator must not see it.
  Bytes for_helper;
};

// What the aggregator makes of its part of a sealed profile.
struct Accepted {
  // For Sum::Add(). With a helper, only if that answers the verifier share with this message.
  Bytes term;
  Bytes verifier_share;
  Bytes expected_message;
};

// The helper's side of a scheme. Thread-safe.
class HelperScheme {
 public:
  struct Verified {
    // Its answer to the aggregator.
    Bytes message;
    // All that it need keep of the profile.
    Bytes seed;
  };

  virtual ~HelperScheme() = default;

  // Fails unless the two parties' shares are of a profile that an honest agent could have sealed.
  virtual Verified Verify(ByteView sealed, ByteView report_id, ByteView verify_key,
                          ByteView verifier_share) const = 0;
  // For Sum::Add().
  virtual Bytes TermOf(ByteView seed) const = 0;
};

// A sum of sealed profiles. Not thread-safe. Its scheme must outlive it.
class Sum {
 public:
  virtual ~Sum() = default;

  // If it fails, the sum is as it was.
  virtual void Add(ByteView term) = 0;

  // Save() gives a stored format, which must stay readable. Merge() adds such a sum to this one.
  virtual Bytes Save() const = 0;
  virtual void Merge(ByteView saved) = 0;

  // Adds a signed value to each slot. Only Release() may follow.
  virtual void AddNoise(const profile::Profile& noise, Random& random) = 0;
  // Gives Costs::released_bytes bytes; or the first half of them, to which the helper adds the
  // second. After AddNoise(), they show the holder of the private key the noised sum and nothing
  // else.
  virtual Bytes Release(Random& random) const = 0;
};

// A scheme under one task's public key and layout. Thread-safe if `random` is.
class Scheme {
 public:
  virtual ~Scheme() = default;

  // In the canonical form, which the task's id covers.
  virtual PublicKeyParts public_key() const = 0;

  // `profile` is in the layout; its values are not checked. A scheme may bind the result to the
  // report's id, so Accept() must get the same one.
  virtual Sealed Seal(const profile::Profile& profile, ByteView report_id,
                      Random& random) const = 0;
  // Fails, with a reason for the sender, if `sealed` must not be added. The aggregator and the
  // helper share `verify_key`, which is empty if there is no helper.
  virtual Accepted Accept(ByteView sealed, ByteView report_id, ByteView verify_key) const = 0;

  // The sum of no reports.
  virtual std::unique_ptr<Sum> NewSum() const = 0;

  // Fails unless the scheme has a helper.
  virtual const HelperScheme& for_helper() const;
};

// What a scheme takes for one layout.
struct Costs {
  // Of one report's profile, and of one cohort's released sum.
  size_t sealed_bytes = 0;
  size_t released_bytes = 0;
  // For the simulator: a sum has so many blocks, and each takes so long on one core.
  size_t blocks = 0;
  double noise_seconds_per_block = 0;
  double open_seconds_per_block = 0;
  // With a helper: the size of Sealed::for_helper, and of the proof at the end of the sealed bytes.
  size_t helper_bytes = 0;
  size_t proof_bytes = 0;
};

// What is known of a scheme without a key. A task names one.
struct SchemeType {
  // The member of task.json that holds the public key; also names the private key's file.
  std::string_view name;
  // The second byte of a report.
  uint8_t id;
  // The members of the public key in task.json.
  std::span<const std::string_view> key_parts;

  Costs (*costs)(const profile::Layout& layout);
  // Fails on a key that is malformed or weak. A scheme may bind all that it seals to `context`.
  std::unique_ptr<Scheme> (*create)(const profile::Layout& layout, const PublicKeyParts& key,
                                    ByteView context);

  bool has_helper = false;
  // Unless it is 0, Seal() applies profile::RoundToSteps() with so many.
  int64_t steps = 0;

  // Those that add up sums, each with noise of its own.
  int64_t parties() const { return has_helper ? 2 : 1; }
};

// Those that a task can name, the default first.
std::span<const SchemeType* const> AllSchemes();
inline const SchemeType& DefaultScheme() { return *AllSchemes().front(); }
std::vector<std::string_view> SchemeNames();
// Fails on a name that none has.
const SchemeType& FindScheme(std::string_view name);

}  // namespace penrose::schemes
