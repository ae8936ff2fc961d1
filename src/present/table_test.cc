#include "present/table.h"

#include "present/text.h"
#include "support/fixtures.h"

namespace penrose::present {
namespace {

enum class Bound { kMemory };
std::string_view NameOf(Bound) { return "memory"; }

struct Place {
  int64_t rank = 0;
};
struct Times {
  std::optional<int64_t> kernel_ns;
  double share = 0;
};
struct Kernel : Place {
  std::string name;
  Times times;
  std::array<uint32_t, 3> grid = {1, 1, 1};
  std::optional<Bound> bound;
};
struct Result {
  std::optional<Times> total;
  std::vector<Kernel> kernels;
};

Table<Times> TimesTable() {
  return Table<Times>()
      .Add("kernel_ns", "Time", &Times::kernel_ns, Unit::kNanoseconds)
      .Add("share", "Share", &Times::share, Unit::kShare);
}

Table<Kernel> KernelTable() {
  return Table<Kernel>("Kernels")
      .Add("name", "Kernel", &Kernel::name)
      .Required()
      .Include(Table<Place>().Add("rank", "", &Place::rank))
      .Include(&Kernel::times, TimesTable())
      .Add("grid", "Grid", &Kernel::grid)
      .Add("bound", "Bound", &Kernel::bound);
}

Table<Result> ResultTable() {
  return Table<Result>()
      .Nest("total", &Result::total, TimesTable())
      .Nest("kernels", &Result::kernels, KernelTable());
}

std::vector<Kernel> Kernels() {
  return {{{3}, "gemm", {1'250'000, 0.125}, {128, 2, 1}}, {{4}, "=µ\x1b\"", {}}};
}

TEST(Table, JsonHasEveryColumnInOrder) {
  Kernel kernel = Kernels()[0];
  kernel.bound = Bound::kMemory;
  EXPECT_EQ(ResultTable().ToJson(Result{.kernels = {kernel}}).dump(),
            R"({"total":null,"kernels":[{"name":"gemm","rank":3,"kernel_ns":1250000,)"
            R"("share":0.125,"grid":[128,2,1],"bound":"memory"}]})");
  EXPECT_EQ(KernelTable().ToJson(std::vector<Kernel>()).dump(), "[]");
  EXPECT_FALSE(KernelTable().OmitIfNull().ToJson(Kernels()[0]).contains("bound"));
}

TEST(Table, CsvGuardsAgainstFormulasAndAlwaysHasItsHeader) {
  const std::string header = "name,rank,kernel_ns,share,grid,bound\r\n";
  EXPECT_EQ(KernelTable().ToCsv({}), header);
  EXPECT_EQ(ResultTable().ListKeys(), Keys{"kernels"});
  EXPECT_EQ(ResultTable().ListToCsv({.kernels = Kernels()}, "kernels"),
            header + "\"gemm\",3,1250000,0.125,128x2x1,\r\n\"'=µ\x1b\"\"\",4,,0.0,1x1x1,\r\n");
}

TEST(Table, TextIsAlignedAndPrintableAndLeavesOutEmptyColumns) {
  EXPECT_EQ(KernelTable().ToText(Kernels()),
            "Kernels\n"
            "Kernel     Time  Share     Grid\n"
            "gemm    1.25 ms  12.5%  128x2x1\n"
            "=µ\uFFFD\"          -   0.0%    1x1x1\n");
  EXPECT_EQ(KernelTable().InText({"share", "name"}).ToText(Kernels(), 1),
            "Kernels (1 of 2)\nShare  Kernel\n12.5%  gemm\n");
  EXPECT_EQ(KernelTable().ToText(std::vector<Kernel>()), "");
  EXPECT_EQ(TimesTable().ToText(Kernels()[0].times), "Time   1.25 ms\nShare  12.5%\n");
  EXPECT_THROW(KernelTable().InText({"shape"}).ToText(Kernels()), std::logic_error);
}

TEST(Table, WhatIsForDisplayStaysOutOfJsonAndCsv) {
  const auto table =
      Table<Kernel>()
          .Add("name", "Kernel", &Kernel::name)
          .ShownAs([](const Kernel& kernel) { return kernel.name.substr(0, 1); })
          .Add(
              "twice", "Twice", [](const Kernel& kernel) { return 2 * kernel.rank; }, Unit::kBytes)
          .DisplayOnly()
          .OnPage({"twice"});
  const std::vector<Kernel> one = {Kernels()[0]};
  EXPECT_EQ(table.ToJson(one).dump(), R"([{"name":"gemm"}])");
  EXPECT_EQ(table.ToCsv(one), "name\r\n\"gemm\"\r\n");
  EXPECT_EQ(table.ToText(one), "Kernel  Twice\ng         6 B\n");
  EXPECT_EQ(
      table.ToPageData(Kernels(), {.first_rows = 1, .top_rows = 0}).dump(),
      R"({"title":"","columns":[{"key":"name","title":"Kernel","unit":"plain",)"
      R"("is_in_csv":true},{"key":"twice","title":"Twice","unit":"bytes","is_in_csv":false}],)"
      R"("shown":["twice"],"row_count":2,"rows":[{"name":"gemm","name_text":"g","twice":6}]})");
}

TEST(Table, APageKeepsTheFirstRowsAndTheTopOfEachColumn) {
  struct Row {
    int64_t id = 0;
    std::optional<double> spread;
    int64_t change = 0;
  };
  std::vector<Row> rows(100);
  for (int64_t id = 0; Row & row : rows) row.id = id++;
  rows[40].spread = 7;
  rows[41].spread = 6;
  rows[60].change = 5;
  rows[70].change = -9;
  rows[0].id = INT64_MAX;
  const Json page = Table<Row>()
                        .Add("id", "Id", &Row::id, Unit::kIdentifier)
                        .Add("spread", "Spread", &Row::spread)
                        .Add("change", "Change", &Row::change)
                        .ToPageData(rows, {.first_rows = 2, .top_rows = 1});
  Json kept;
  for (const Json& row : page["rows"]) kept.push_back(row["id"]);
  EXPECT_EQ(kept.dump(), R"(["9223372036854775807",1,40,60,70])");
  EXPECT_EQ(page["row_count"], 100);
}

TEST(Table, ReadsItsOwnJsonAndNamesWhatIsWrong) {
  const auto read = [](std::string_view text) {
    Result result;
    ResultTable().Read(Json::parse(text), result);
    return result;
  };
  const Result result = read(ResultTable().ToJson(Result{Times{7, 1}, Kernels()}).dump());
  EXPECT_EQ(result.total.value_or(Times()).kernel_ns, 7);
  ASSERT_EQ(result.kernels.size(), 2);
  EXPECT_EQ(result.kernels[0].rank, 3);
  EXPECT_EQ(result.kernels[0].times.share, 0.125);
  EXPECT_EQ(result.kernels[1].times.kernel_ns, std::nullopt);
  EXPECT_EQ(read(R"({"kernels": [{"name": "a", "rank": 1e18}]})").kernels[0].rank, 1e18);
  const auto fails = [&](const char* text, const char* message) {
    EXPECT_THAT([&] { read(text); }, testing::ThrowsMessage<Error>(testing::StrEq(message)));
  };
  fails(R"({"kernels": [{}]})", R"("kernels": "name" is missing)");
  fails(R"({"kernels": 1})", R"("kernels": expected a list)");
  fails(R"({"total": {"kernel_ns": 1e19}})", R"("total": "kernel_ns": expected an integer)");
}

TEST(Table, AnAbsentPartIsNullInEachOfItsColumns) {
  const auto table =
      Table<Result>().Include(&Result::total, TimesTable()).Select({"share", "kernel_ns"});
  EXPECT_EQ(table.ToJson(Result()).dump(), R"({"share":null,"kernel_ns":null})");
  Result result;
  table.Read(table.ToJson(Result()), result);
  EXPECT_FALSE(result.total);
  table.Read({{"share", 0.5}, {"kernel_ns", nullptr}}, result);
  EXPECT_EQ(table.ToJson(result).dump(), R"({"share":0.5,"kernel_ns":null})");
}

TEST(Value, IsShownInItsUnit) {
  EXPECT_EQ(ValueToText(19.3e6, Unit::kBytesPerSecond), "19.3 MB/s");
  EXPECT_EQ(ValueToText(0.125, Unit::kChange), "+12.5%");
  EXPECT_EQ(ValueToText(12.6, Unit::kPercent), "13%");
  EXPECT_EQ(ValueToText(0.8666, Unit::kRatio), "0.87");
  EXPECT_EQ(ValueToText(1'234'567, Unit::kPlain), "1234567");
  EXPECT_EQ(ValueToText(1'234'567.0, Unit::kPlain), "1.23e+06");
  EXPECT_EQ(ValueToText(std::string(90, 'a'), Unit::kPlain), std::string(80, 'a') + "...");
  EXPECT_EQ(ValueToText(std::string(90, 'a'), Unit::kSentence), std::string(90, 'a'));
}

TEST(Value, IsBareInCsvOnlyWhereThatIsSafe) {
  EXPECT_EQ(ValueToBareCsv(1.0), "1");
  EXPECT_EQ(ValueToBareCsv("gemm/fp16"), "gemm/fp16");
  EXPECT_EQ(ValueToBareCsv("a,b"), R"("a,b")");
  EXPECT_EQ(ValueToBareCsv("-A1"), R"("'-A1")");
}

TEST(Value, ReadsListsAndMaps) {
  std::vector<std::string> names;
  ReadValue(Json::array({"a", "b"}), names);
  EXPECT_THAT(names, testing::ElementsAre("a", "b"));
  std::map<std::string, int64_t> counts;
  ReadValue({{"a", 2}}, counts);
  EXPECT_THAT(counts, testing::ElementsAre(testing::Pair("a", 2)));
  EXPECT_THROW(ReadValue({{"a", "two"}}, counts), Error);
}

TEST(Text, WrapsAListAndKeepsANumberWithItsUnit) {
  const std::string words(92, 'a');
  EXPECT_EQ(JoinSections({Paragraph("One."), NumberedList("None", {}),
                          NumberedList("Findings", {words + " 12 ms"})}),
            "One.\n\nFindings\n 1. " + words + "\n    12 ms\n");
}

}  // namespace
}  // namespace penrose::present
