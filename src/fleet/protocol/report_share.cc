#include "fleet/protocol/report_share.h"

#include "common/base/error.h"

namespace penrose::protocol {
namespace {

// Of a Report or a ReportShare.
template <typename Header>
ByteWriter Labelled(std::string_view label, const Task& task, const Header& header) {
  ByteWriter out;
  out.PutSized(AsBytes(label))
      .Put(task.id())
      .Put(static_cast<uint64_t>(header.period))
      .Put(header.id)
      .Put(header.reach)
      .PutSized(header.token);
  return out;
}

template <typename Header>
Bytes HpkeInfo(const Task& task, const Header& header) {
  return Labelled("penrose-helper-share", task, header).Finish();
}

}  // namespace

ReportShare ReportShare::Of(const Report& report) {
  const Bytes rest = ByteWriter()
                         .Put(report.gpu.id())
                         .Put(report.fingerprint.Encode())
                         .PutSized(report.application_part)
                         .Put(report.profile)
                         .Finish();
  return {.period = report.period,
          .id = report.id,
          .reach = report.reach,
          .token = report.token,
          .helper_share = report.helper_share,
          .rest_digest = crypto::Sha256(rest),
          .signature = report.signature};
}

Bytes ReportShare::SignedContent(const Task& task) const {
  return Labelled("penrose-report", task, *this).PutSized(helper_share).Put(rest_digest).Finish();
}

void ReportShare::RequireSignature(const Task& task) const {
  if (!crypto::Verify(Token::Decode(token).nonce, SignedContent(task), signature))
    Fail("the report does not bear the signature of its token's holder");
}

ByPart<Bytes> ReportShare::Decrypt(const Task& task, const crypto::HpkeKeyPair& helper_key) const {
  const std::optional<Bytes> plaintext = OpenWith(helper_key, HpkeInfo(task, *this), helper_share);
  if (!plaintext) Fail("the helper's share is not encrypted for this report and this helper");
  const std::span<const Part> parts = task.parameters().parts();
  ByteReader in(*plaintext, "the helper's share");
  ByPart<Bytes> shares;
  for (const Part part : parts) shares[part] = ToBytes(in.Take(plaintext->size() / parts.size()));
  in.ExpectEnd();
  return shares;
}

Bytes EncryptToHelper(const Task& task, const Report& report, const ByPart<Bytes>& shares) {
  const SecretBytes both(ByteWriter().Put(shares.fleet).Put(shares.application).Finish());
  return crypto::SealTo(task.helper_key(), HpkeInfo(task, report), both.view());
}

void Sign(const Task& task, const HeldToken& token, Report& report) {
  if (token.signing_key.empty()) return;
  report.signature =
      crypto::Sign(SecretBytes(token.signing_key), ReportShare::Of(report).SignedContent(task));
}

}  // namespace penrose::protocol
