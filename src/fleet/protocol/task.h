#pragma once

#include <optional>

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/crypto/hash.h"
#include "common/crypto/hpke.h"
#include "common/crypto/signature.h"
#include "fleet/profile/layout.h"
#include "fleet/protocol/ladder.h"
#include "fleet/schemes/scheme.h"

namespace penrose::protocol {

using TaskId = crypto::Digest;

// Kept free at both ends of every slot's range, so that adding noise cannot overflow it.
constexpr int64_t kNoiseHeadroom = int64_t{1} << 32;
// The most reports whose sum is sure to stay within its slots.
constexpr int64_t kMaxReportsPerPeriod =
    (schemes::kSlotLimit - kNoiseHeadroom) / profile::Layout::kMaxMass;
constexpr int64_t kDaySeconds = 86400;
constexpr int64_t kMaxPeriodSeconds = 31 * kDaySeconds;

// The lower ends keep the noise far inside its headroom.
constexpr double kLeastEpsilon = 0.05;
constexpr double kMostEpsilon = 100;
constexpr double kLeastDelta = 1e-15;
constexpr double kMostDelta = 0.01;

// Differential privacy for one GPU.
struct Guarantee {
  double epsilon = 4;
  double delta = 1e-6;

  bool operator==(const Guarantee&) const = default;
};

// A report's parts are sealed, added up and released apart.
enum class Part : uint8_t { kFleet, kApplication };

template <typename Value>
struct ByPart {
  Value fleet{};
  Value application{};

  Value& operator[](Part part) { return part == Part::kFleet ? fleet : application; }
  const Value& operator[](Part part) const { return part == Part::kFleet ? fleet : application; }
};

// What the operator chooses.
struct TaskParameters {
  const profile::Layout* layout = &profile::Layout::Standard();
  int64_t period_seconds = kDaySeconds;
  // k: no smaller cohort is released.
  int64_t min_cohort = 20;
  int64_t max_reports = kMaxReportsPerPeriod;
  // A successor task keeps it, and with it the catalog.
  uint64_t fingerprint_seed = 0;
  // For each period. If empty, there is no noise and sums are exact.
  std::optional<Guarantee> guarantee;
  // If false, admission is open: anyone may send any number of reports.
  bool needs_tokens = false;
  const schemes::SchemeType* scheme = &schemes::DefaultScheme();

  bool operator==(const TaskParameters&) const = default;

  // Whether reports have an application part, which can be carried up the ladder. That makes it a
  // task of version 2, with reports and releases of that version.
  bool has_ladder() const { return layout->application_part() != nullptr; }
  uint8_t version() const { return has_ladder() ? 2 : 1; }
  bool has_helper() const { return scheme->has_helper; }

  // Those that its reports have.
  std::span<const Part> parts() const;
  const profile::Layout& LayoutOf(Part part) const {
    return part == Part::kFleet ? *layout : *layout->application_part();
  }

  // Fails, naming the first parameter that is out of range.
  void Validate() const;
};

// The public description of one collection, the same for every party. Immutable.
class Task {
 public:
  // `key` is the collector's. `helper_key` is unused if the scheme has no helper.
  Task(const TaskParameters& parameters, const schemes::PublicKeyParts& key,
       const crypto::VerifyingKey& operator_key, const crypto::HpkePublicKey& helper_key = {});

  // Fails if the text was edited, or asks for a protection that this program cannot give.
  static Task Parse(std::string_view text);
  std::string ToText() const;

  // SHA-256 of a canonical encoding of everything else.
  const TaskId& id() const { return id_; }
  const TaskParameters& parameters() const { return parameters_; }
  const profile::Layout& layout() const { return *parameters_.layout; }
  // Only for a part that its reports have.
  const schemes::Scheme& scheme(Part part = Part::kFleet) const { return *schemes_[part]; }
  const crypto::VerifyingKey& operator_key() const { return operator_key_; }
  const crypto::HpkePublicKey& helper_key() const { return helper_key_; }

  UnixSeconds StartOf(Period period) const { return period * parameters_.period_seconds; }
  // A period's reports are sent during the next period, and it closes when that one ends.
  Period OpenPeriod(UnixSeconds now) const { return (now / parameters_.period_seconds) - 1; }
  UnixSeconds CloseOf(Period period) const { return StartOf(period + 2); }

  // Fails, naming `what`, unless `id` is this task's.
  void RequireId(ByteView id, std::string_view what) const;

 private:
  TaskParameters parameters_;
  crypto::VerifyingKey operator_key_;
  crypto::HpkePublicKey helper_key_;
  TaskId id_;
  ByPart<std::shared_ptr<const schemes::Scheme>> schemes_;
};

// Task::Parse() of a file, with its path in errors.
Task LoadTask(const Path& path);

// Enough of an id for people to tell tasks apart.
std::string ShortId(ByteView id);

}  // namespace penrose::protocol
