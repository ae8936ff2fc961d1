#include "common/base/json.h"
#include "fleet/ohttp/encapsulation.h"
#include "fleet/protocol/directory.h"
#include "fleet/protocol/gateway_request.h"
#include "fleet/protocol/release.h"
#include "fleet/protocol/report.h"
#include "support/fixtures.h"
#include "support/keys.h"

namespace penrose::protocol {
namespace {

Task OtherTask() {
  TaskParameters parameters = test::SmallParameters();
  parameters.min_cohort = 4;
  return test::NewEncryptedTask(parameters);
}

std::string Edited(const std::string& text, const std::string& pointer, const Json& value) {
  Json json = Json::parse(text);
  json[Json::json_pointer(pointer)] = value;
  return ToText(json);
}

TEST(Task, ItsIdCoversEveryField) {
  const Task task = test::NewEncryptedTask();
  EXPECT_EQ(Task::Parse(Json::parse(task.ToText()).dump()).id(), task.id());
  const std::map<std::string, Json> edits = {{"/min_cohort", 1},
                                             {"/period_seconds", 101},
                                             {"/max_reports", 99},
                                             {"/layout/name", "full"},
                                             {"/fingerprint/seed", "0000000000000001"},
                                             {"/paillier/hs", "05"},
                                             {"/paillier/n", std::string(768, 'f')},
                                             {"/operator_key", std::string(64, '0')}};
  for (const auto& edit : edits)
    EXPECT_ERROR(Task::Parse(Edited(task.ToText(), edit.first, edit.second)),
                 "does not match its id");
}

TEST(Task, AProtectionThatIsMissingIsNeverDroppedSilently) {
  const std::string text = test::NewEncryptedTask().ToText();
  EXPECT_ERROR(Task::Parse(Edited(text, "/epsilon", 4)), "both be numbers");
  const std::string noised = test::NewEncryptedTask({.guarantee = Guarantee()}).ToText();
  EXPECT_ERROR(Task::Parse(Edited(noised, "/epsilon", 5)), "does not match its id");
  EXPECT_ERROR(Task::Parse(Edited(noised, "/delta", 1)), "delta is 1; it must be");
  EXPECT_ERROR(Task::Parse(Edited(text, "/admission", "tokens")), "does not match its id");
  EXPECT_ERROR(Task::Parse(Edited(text, "/admission", "attested")), "which this program lacks");
  EXPECT_ERROR(Task::Parse(Edited(text, "/fingerprint/version", 3)), "fingerprint version 3");
  const std::string standard =
      test::NewEncryptedTask({.layout = &profile::Layout::Standard()}).ToText();
  EXPECT_ERROR(Task::Parse(Edited(standard, "/dictionary_sha256", std::string(64, '0'))),
               "another dictionary");
  EXPECT_ERROR(Task::Parse(Edited(text, "/layout/version", 2)), "no layout");
  EXPECT_ERROR(Task::Parse(test::NewTask().ToText()), "no key of a scheme that this program knows");
  EXPECT_ERROR(Task::Parse(Edited(text, "/period_seconds", 0)), "period in seconds is 0");
  EXPECT_ERROR(Task::Parse(Edited(text, "/max_reports", kMaxReportsPerPeriod + 1)),
               "limit on reports");
  EXPECT_ERROR(Task::Parse(Edited(text, "/min_cohort", "3")), "must be an integer");
}

TEST(Task, APeriodIsOpenDuringTheNext) {
  const Task task = test::NewEncryptedTask();
  EXPECT_EQ(task.OpenPeriod(799), 6);
  EXPECT_EQ(task.OpenPeriod(800), 7);
  EXPECT_EQ(task.CloseOf(6), 800);
}

TEST(Report, HasTheDocumentedLayout) {
  const Report report{.scheme = 1,
                      .task = {0xAA},
                      .period = 0x0102,
                      .id = {0xBB},
                      .gpu = profile::GpuModel::FromId(14),
                      .fingerprint = profile::Fingerprint({0xCCDD}),
                      .token = {0xEE},
                      .profile = {1, 2, 3}};
  const Bytes message = report.Encode();
  EXPECT_EQ(ToHex(message), "0101aa" + std::string(62, '0') + "0000000000000102bb" +
                                std::string(30, '0') + "000eccdd" + std::string(1020, '0') +
                                "0001ee010203");
  EXPECT_EQ(Report::Decode(message).Encode(), message);
  EXPECT_ERROR(Report::Decode(std::span(message).first(300)), "the report is cut short");
  EXPECT_ERROR(Report::Decode(Bytes{4}), "format version 4");
}

TEST(Report, FitsThroughTheRelayInEveryLayoutAndScheme) {
  const ohttp::Gateway gateway(1, SecretBytes(Bytes(crypto::kHpkeKeyBytes, 1)));
  for (const profile::Layout& layout : profile::Layout::All()) {
    for (const schemes::SchemeType* scheme : schemes::AllSchemes()) {
      const Report report =
          BlankReport({.layout = &layout, .needs_tokens = true, .scheme = scheme});
      EXPECT_LE(ohttp::Encapsulate(gateway.config(), ohttp::Encode(ReportRequest(report.Encode())))
                    .request.size(),
                kMaxEncapsulatedBytes)
          << layout.name() << " under " << scheme->name;
    }
  }
}

TEST(Messages, AreBoundToTheirTaskAndCheckedToTheirEnd) {
  const Task task = test::NewEncryptedTask();
  Bytes release =
      Release{7, {{{kIdleApplication, profile::GpuModel::Any()}, -2, Bytes(768, 1)}}}.Encode(task);
  EXPECT_EQ(Release::Decode(task, release).Encode(task), release);
  EXPECT_ERROR(Release::Decode(OtherTask(), release), "the release is for another task");
  EXPECT_ERROR(Release::Decode(task, Release{INT64_MAX}.Encode(task)), "impossible period");
  release.push_back(0);
  EXPECT_ERROR(Release::Decode(task, release), "too many");

  const std::vector<CatalogEntry> entries = {{{1}, test::FingerprintOf(1)}};
  Bytes catalog = EncodeCatalog(task, entries);
  EXPECT_EQ(DecodeCatalog(task, catalog), entries);
  EXPECT_ERROR(DecodeCatalog(OtherTask(), catalog), "the catalog is for another task");
  catalog[33] = 0xFF;  // Claims billions of entries.
  EXPECT_ERROR(DecodeCatalog(task, catalog), "cut short");
}

TEST(Directory, OnlyTheOperatorsSignatureCounts) {
  const Task task = test::NewEncryptedTask();
  const Directory directory{1000,
                            {.key_id = 1, .public_key = {9}, .aeads = {crypto::Aead::kAes128Gcm}}};
  const std::string text = directory.Sign(task, test::OperatorKey());
  EXPECT_EQ(Directory::Verify(task, text).gateway.Encode(), directory.gateway.Encode());
  ohttp::KeyConfig tagged = directory.gateway;
  tagged.key_id = 2;
  EXPECT_ERROR(Directory::Verify(task, Edited(text, "/gateway_key_config", ToHex(tagged.Encode()))),
               "signature");
  EXPECT_ERROR(Directory::Verify(task, Edited(text, "/expires", 1001)), "signature");
  EXPECT_ERROR(Directory::Verify(OtherTask(), Edited(text, "/task", ToHex(OtherTask().id()))),
               "signature");
  EXPECT_ERROR(directory.Sign(task, SecretBytes(Bytes(32))), "wrong signing key");
}

}  // namespace
}  // namespace penrose::protocol
