#pragma once

#include "fleet/protocol/report.h"
#include "fleet/protocol/token.h"

namespace penrose::protocol {

// What the aggregator passes on to the helper of one report. It has no fingerprint or GPU model.
struct ReportShare {
  Period period = 0;
  ReportId id{};
  Level reach = 0;
  Bytes token;
  // It opens only with the four fields above, so the aggregator cannot change them.
  Bytes helper_share;
  // Of the report's other fields.
  crypto::Digest rest_digest{};
  // Of all of the above.
  Bytes signature;

  static ReportShare Of(const Report& report);

  Bytes SignedContent(const Task& task) const;
  // Fails unless the key in the token has signed it. Whether the token is valid is not checked.
  void RequireSignature(const Task& task) const;
  // Fails unless its sender encrypted it for this task, report and key.
  ByPart<Bytes> Decrypt(const Task& task, const crypto::HpkeKeyPair& helper_key) const;
};

// Gives Report::helper_share, from each part's schemes::Sealed::for_helper.
Bytes EncryptToHelper(const Task& task, const Report& report, const ByPart<Bytes>& shares);

// The last step in making a report. It does nothing if the token has no key.
void Sign(const Task& task, const HeldToken& token, Report& report);

}  // namespace penrose::protocol
