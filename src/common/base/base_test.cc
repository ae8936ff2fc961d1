#include <atomic>

#include "common/base/clock.h"
#include "common/base/json.h"
#include "common/base/parallel.h"
#include "common/base/settings.h"
#include "common/base/text.h"
#include "support/fixtures.h"

namespace penrose {
namespace {

namespace fs = std::filesystem;

TEST(Bytes, IntegersAreBigEndian) {
  const Bytes message =
      ByteWriter().Put(uint16_t{0x0102}).PutSized(AsBytes("ab")).Put(uint32_t{7}).Finish();
  EXPECT_EQ(ToHex(message), "01020002616200000007");
  ByteReader in(message, "the message");
  EXPECT_EQ(in.Take<uint16_t>(), 0x0102);
  EXPECT_EQ(AsText(in.TakeSized()), "ab");
  EXPECT_ERROR(in.ExpectEnd(), "4 bytes too many");
  EXPECT_ERROR(in.Take<uint64_t>(), "the message is cut short");
}

TEST(Bytes, HexTakesEitherCaseAndNothingElse) {
  EXPECT_EQ(FromHex("00fFa0"), (Bytes{0, 255, 160}));
  for (const char* bad : {"0", "0g", "-1", " 1", "0x"}) EXPECT_ERROR(FromHex(bad), "hexadecimal");
}

TEST(Text, InvalidUtf8IsReplacedAndValidKept) {
  EXPECT_EQ(ToValidUtf8("\u00e9\U0001F600\n"), "\u00e9\U0001F600\n");
  EXPECT_EQ(ToValidUtf8("a\xFFz"), "a\uFFFDz");
  EXPECT_EQ(ToValidUtf8("\xC0\xAF"), "\uFFFD\uFFFD");            // Overlong.
  EXPECT_EQ(ToValidUtf8("\xED\xA0\x80"), "\uFFFD\uFFFD\uFFFD");  // A surrogate.
  EXPECT_EQ(ToValidUtf8("\xE2\x82"), "\uFFFD\uFFFD");            // Cut short.
}

TEST(Text, PrintableTextCannotSteerATerminal) {
  EXPECT_EQ(Printable("a\x1B[2J\n\xC2\x9B"), "a\uFFFD[2J\uFFFD\uFFFD");
  EXPECT_EQ(Excerpt("a\u00e9z", 2), "a...");
}

TEST(Text, TimesAreParsedAndFormatted) {
  EXPECT_EQ(ParseSeconds("90"), 90);
  EXPECT_EQ(ParseSeconds("5m"), 300);
  EXPECT_EQ(ParseSeconds("2d"), 172800);
  for (const char* bad : {"", "s", "-1s", "1.5h", "5 m", "99999999999999999d"})
    EXPECT_EQ(ParseSeconds(bad), std::nullopt);
  EXPECT_EQ(FormatNanoseconds(999.7), "1 us");
  EXPECT_EQ(FormatNanoseconds(1'250'000), "1.25 ms");
  EXPECT_EQ(FormatNanoseconds(-1'250'000), "-1.25 ms");
  EXPECT_EQ(FormatNanoseconds(2e12), "2000 s");
  EXPECT_EQ(FormatUtc(86461), "1970-01-02T00:01:01Z");
}

TEST(Files, AReplacedFileKeepsItsModeWhateverTheUmask) {
  const TemporaryFolder folder;
  const Path path = folder.path() / "directory.json";
  const mode_t usual = umask(077);
  WriteFile(path, "old");
  EXPECT_EQ(static_cast<int>(status(path).permissions()), 0600);
  ASSERT_EQ(chmod(path.c_str(), 0644), 0);
  WriteFile(path, "new");
  umask(usual);
  EXPECT_EQ(static_cast<int>(status(path).permissions()), 0644);
}

TEST(Files, SecretsArePrivateAndNeverOverwritten) {
  const TemporaryFolder folder;
  const Path path = folder.path() / "key";
  WriteSecretKey(path, Bytes{1, 2});
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_ERROR(WriteSecretKey(path, Bytes{3, 4}), "File exists");
  EXPECT_EQ(ToHex(ReadSecretKey(path, 2).view()), "0102");
  EXPECT_ERROR(ReadSecretKey(path, 3), "key: the key has 2 bytes, not 3");
}

TEST(Files, WritingReplacesAndLeavesNoDraft) {
  const TemporaryFolder folder;
  WriteFile(folder.path() / "a", "old text");
  WriteFile(folder.path() / "a", "new");
  EXPECT_EQ(ReadFile(folder.path() / "a"), "new");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
  EXPECT_ERROR(WriteFile(folder.path() / "no/b", ""), "no/b: No such file");
  EXPECT_ERROR(ReadFile("/dev/zero"), "larger than 16 MiB");
}

TEST(Json, DocumentsOfAnotherKindOrVersionAreNamed) {
  EXPECT_EQ(ParseDocument("\xEF\xBB\xBF{\"format\": \"a\", \"version\": 1}", "a", 1),
            NewDocument("a", 1));
  EXPECT_ERROR(ParseDocument(ToText(NewDocument("b", 1)), "a", 1), "not a a file");
  EXPECT_ERROR(ParseDocument(ToText(NewDocument("a", 2)), "a", 1), "version 2");
  EXPECT_ERROR(ParseDocument(std::string(100000, '['), "a", 1), "damaged");
}

TEST(Settings, AreFoundFromAnyOfThreePlacesAndChecked) {
  const TemporaryFolder root;
  CreateFolder(root.path() / "relay");
  const Path file = root.path() / "relay/relay.toml";
  WriteFile(file, "key = 'k.pem'\r\nwait = 5\r\n");
  for (const Path& location : {root.path(), root.path() / "relay", file}) {
    EXPECT_EQ(Settings::Load(location, "relay", {"key", "wait"}).File("key"),
              root.path() / "relay/k.pem");
  }
  const Settings settings = Settings::Load(file, "relay", {"key", "wait", "other"});
  EXPECT_ERROR(settings.Text("wait"), "\"wait\" must be a string");
  EXPECT_ERROR(settings.Integer("wait", 1, 4), "from 1 to 4");
  EXPECT_ERROR(settings.Text("other"), "\"other\" is missing");
  EXPECT_ERROR(Settings::Load(file, "relay", {"key"}), "unknown setting \"wait\"");
  EXPECT_ERROR(Settings::Load(root.path(), "agent", {}), "holds no agent.toml");
  WriteFile(file, "\nkey = ");
  EXPECT_ERROR(Settings::Load(file, "relay", {"key"}), "line 2");
}

TEST(ParallelFor, RunsEachOnceAndReportsTheFirstFailure) {
  std::atomic<size_t> sum = 0;
  ParallelFor(1000, [&](size_t i) { sum += i; }, 4);
  EXPECT_EQ(sum, 499500);
  const auto fail_from_seven = [](size_t i) {
    if (i >= 7) Fail("item {}.", i);
  };
  EXPECT_ERROR(ParallelFor(1000, fail_from_seven, 4), "item 7.");
}

}  // namespace
}  // namespace penrose
