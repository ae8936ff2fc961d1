#include <rapidcheck.h>

#include "fuzz/targets.h"
#include "support/fixtures.h"

namespace penrose::fuzz {
namespace {

Bytes Damaged(Bytes bytes) {
  for (int edits = *rc::gen::inRange(1, 5); edits > 0 && !bytes.empty(); --edits) {
    // Half fall near the start, where the lengths and types are.
    const size_t end =
        *rc::gen::arbitrary<bool>() ? bytes.size() : std::min<size_t>(bytes.size(), 64);
    const auto at = bytes.begin() + *rc::gen::resize(100, rc::gen::inRange<ptrdiff_t>(
                                                              0, static_cast<ptrdiff_t>(end)));
    const uint8_t value = *rc::gen::resize(100, rc::gen::arbitrary<uint8_t>());
    switch (*rc::gen::element('c', 'c', 'c', 'i', 'd', 't')) {
      case 'c':
        *at = value;
        break;
      case 'i':
        bytes.insert(at, value);
        break;
      case 'd':
        bytes.erase(at);
        break;
      default:
        bytes.erase(at, bytes.end());
    }
  }
  return bytes;
}

TEST(Decoders, TakeTheirExamplesAndRefuseOrKeepTheirPromiseOnAnyDamage) {
  for (const Decoder& decoder : Decoders()) {
    SCOPED_TRACE(decoder.name);
    EXPECT_EQ(test::ErrorOf([&] { decoder.run(decoder.example); }), "no error");
    EXPECT_TRUE(rc::check(std::string(decoder.name), [&] {
      const Bytes input = Damaged(decoder.example);
      test::ErrorOf([&] { decoder.run(input); });
    }));
  }
}

}  // namespace
}  // namespace penrose::fuzz
