#include "trace/importers/common/decimal.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace penrose::trace {
namespace {

TEST(Decimal, KeepsEveryNanosecondOfAnyTime) {
  EXPECT_TRUE(rc::check([](uint64_t bits) {
    const auto ns = static_cast<int64_t>(bits >> 1);
    RC_ASSERT(ParseDecimal(fmt::format("{}.{:03}", ns / 1000, ns % 1000), 3).value_or(-1) == ns);
  }));
}

TEST(Decimal, RoundsHalvesToEven) {
  EXPECT_EQ(ParseDecimal("0.0005", 3), 0);
  EXPECT_EQ(ParseDecimal("0.0015", 3), 2);
  EXPECT_EQ(ParseDecimal("0.00250000000000000000000000001", 3), 3);
  EXPECT_EQ(ParseDecimal("-2.5", 0), -2);
  EXPECT_EQ(ParseDecimal("5e-2", 0), 0);
  EXPECT_EQ(ParseDecimal("1.25E+2", 3), 125000);
  EXPECT_EQ(ParseDecimal(".5", 1), 5);
}

TEST(Decimal, RefusesWhatIsNoNumberOrTooLarge) {
  for (const char* bad :
       {"", "-", ".", "1e", "1e+-1", "1.2.3", "nan", "1 ", "9223372036854775807.5", "1e999999"}) {
    EXPECT_EQ(ParseDecimal(bad, 0), std::nullopt) << bad;
  }
}

TEST(Units, AreKnownInEachToolsSpelling) {
  EXPECT_EQ(NanosecondScale("nsec"), 0);
  EXPECT_EQ(NanosecondScale("\u03bcs"), 3);
  EXPECT_EQ(NanosecondScale("msecond"), 6);
  EXPECT_EQ(NanosecondScale("s"), 9);
  EXPECT_EQ(NanosecondScale("cycle"), std::nullopt);
  EXPECT_EQ(BytesPerUnit("Kbyte/block"), 1000);
  EXPECT_EQ(BytesPerUnit("MiB"), 1 << 20);
  EXPECT_EQ(BytesPerUnit("%"), std::nullopt);
}

}  // namespace
}  // namespace penrose::trace
