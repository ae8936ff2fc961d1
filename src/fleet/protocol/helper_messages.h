#pragma once

#include "fleet/protocol/report_share.h"
#include "fleet/protocol/routes.h"

// The aggregator's two requests to the helper, and their answers. Either may be repeated.
//
//   as reports arrive     Verification...   ->  an Outcome for each
//   once for each period  ShareRequest      ->  a BatchShare for each of its batches
//
// The helper keeps each report that verifies, and the aggregator later names those that it counted.
// So the two need no common transaction to agree on a sum.
namespace penrose::protocol {

// The key with which the two verify proofs, from the aggregator's bearer token. The helper has that
// token's digest from before the task began, so the key cannot be chosen to suit a report.
SecretBytes VerifyKeyOf(const Task& task, std::string_view bearer_token);

struct Verification {
  ReportShare report;
  // The aggregator's.
  ByPart<Bytes> verifier_shares;
};

struct Outcome {
  Status status = kAccepted;
  // For the report's sender, if it is refused.
  std::string refusal;
  ByPart<Bytes> messages;
};

Bytes EncodeVerifications(const Task& task, std::span<const Verification> verifications);
std::vector<Verification> DecodeVerifications(const Task& task, ByteView message);
Bytes EncodeOutcomes(std::span<const Outcome> outcomes);
std::vector<Outcome> DecodeOutcomes(ByteView message);

// Names a report, as a member of a sum.
struct ReportKey {
  Period period = 0;
  ReportId id{};

  auto operator<=>(const ReportKey&) const = default;
};

// End to end. The aggregator also stores them so.
Bytes EncodeMembers(std::span<const ReportKey> members);
std::vector<ReportKey> DecodeMembers(ByteView bytes);

// One part of the reports in one released sum. It does not name their cohort.
struct Batch {
  Part part = Part::kFleet;
  Level level = 0;
  std::vector<ReportKey> members;
};

// It closes the period, and all before it.
struct ShareRequest {
  Period period = 0;
  std::vector<Batch> batches;

  static ShareRequest Decode(const Task& task, ByteView message);
  Bytes Encode(const Task& task) const;
};

struct BatchShare {
  // From schemes::Sum::Release(); empty if the batch is refused.
  Bytes sealed;
  std::string refusal;
};

Bytes EncodeBatchShares(std::span<const BatchShare> shares);
std::vector<BatchShare> DecodeBatchShares(ByteView message);

}  // namespace penrose::protocol
