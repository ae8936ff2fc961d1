#include "support/events.h"

namespace penrose::trace {
namespace {

// The kernels of all pieces, or nothing if those do not join up.
std::optional<std::vector<std::string>> ReadInPieces(const Path& path, int64_t bytes) try {
  const TraceFile file(path);
  test::ReadEvents read;
  std::vector<Seam> seams;
  for (const Piece& piece : file.Cut({.bytes = bytes}))
    seams.push_back(file.Read(read, piece).seam);
  EXPECT_GT(seams.size(), 1);
  return JoinUp(seams) ? std::optional(read.lines) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

// How many of 50 ways to cut the content joined up. Those must give what the whole gives.
int CutsThatJoin(const std::string& content) {
  const test::TemporaryFile file(content);
  const test::ReadEvents whole(content);
  int joined = 0;
  for (int64_t pieces = 2; pieces < 52; ++pieces) {
    const auto lines = ReadInPieces(file.path(), std::ssize(content) / pieces);
    if (!lines) continue;
    EXPECT_EQ(*lines, whole.lines) << pieces;
    ++joined;
  }
  return joined;
}

std::string Repeated(std::string_view pattern) {
  std::string text;
  for (int i = 0; i < 200; ++i) text += fmt::format(fmt::runtime(pattern), i, i * 77 % 200);
  return text;
}

TEST(Pieces, OfOrdinaryFilesJoinUpWhereverTheyAreCut) {
  const std::string events = Repeated(
      R"({{"args": {{"name": "{{\"ph\"", "list": [{{"a": 1}}, {{"a": 2}}]}}, "ph": "X", "cat": "kernel", "name": "k", "ts": {0}, "dur": 1}},)");
  EXPECT_EQ(CutsThatJoin("[" + events), 50);
  EXPECT_EQ(CutsThatJoin(R"({"traceEvents": [)" + events + R"({}], "rest": ")" +
                         std::string(3000, 'x') + "\"}"),
            50);
  EXPECT_EQ(
      CutsThatJoin("Start (ns),Duration (ns),GrdX,Name\r\n" + Repeated("{0},{1},1,\"k, {0}\"\r\n")),
      50);
  EXPECT_EQ(CutsThatJoin("Start;Duration;Grid X;Name\nms;us;;\n" + Repeated("{0},5;1,250;1;k\n")),
            50);
  EXPECT_EQ(CutsThatJoin("ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n" +
                         Repeated("{0},k,Grid Size,,4\n{0},k,Duration,ns,{1}\n{0},k,x,,1\n")),
            50);
}

TEST(Pieces, ThatWouldMisreadAreFoundOut) {
  // Cells that hold what looks like a row.
  EXPECT_LT(
      CutsThatJoin("Start (ns),Duration (ns),GrdX,Name\n" + Repeated("{0},1,1,\"k\n1,1,1,x\n\"\n")),
      25);
  // Units that change, launches whose rows are scattered, and events within events.
  EXPECT_EQ(
      CutsThatJoin("Start,Duration,Grid X,Name\nms,us\n1,1,1,k\ns,s\n" + Repeated("{0},1,1,k\n")),
      0);
  EXPECT_EQ(CutsThatJoin("ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n" +
                         Repeated("{0},k,Grid Size,,4\n") + Repeated("{1},k,Duration,ns,5\n")),
            0);
  EXPECT_LT(
      CutsThatJoin(
          "[" +
          Repeated(
              R"({{"ph": "X", "cat": "kernel", "name": "k", "ts": {0}, "dur": 1, "args": {{"of": {{"ph": "X"}}}}}},)")),
      25);
}

}  // namespace
}  // namespace penrose::trace
