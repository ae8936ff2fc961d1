// What every scheme must do. The tests' plain one is held to it too.

#include "support/fixtures.h"
#include "support/keys.h"
#include "support/plain_scheme.h"

namespace penrose::schemes {
namespace {

class SchemeTest : public testing::TestWithParam<const SchemeType*> {
 protected:
  profile::Profile ProfileOf(int64_t factor) const {
    profile::Profile slots(layout->slots());
    for (size_t i = 0; i < slots.size(); ++i) slots[i] = factor * static_cast<int64_t>(i);
    return slots;
  }

  Bytes Seal(int64_t factor) { return scheme->Seal(ProfileOf(factor), id, random); }

  const profile::Layout* layout = &profile::Layout::Full();
  const PrivateKey* key = &test::PrivateKeyOf(*GetParam());
  std::unique_ptr<Scheme> scheme = GetParam()->create(*layout, key->PublicParts());
  SystemRandom random;
  Bytes id = random.Draw(16);
};

std::vector<const SchemeType*> AllAndPlain() {
  std::vector<const SchemeType*> types(AllSchemes().begin(), AllSchemes().end());
  types.push_back(&test::PlainScheme());
  return types;
}

INSTANTIATE_TEST_SUITE_P(, SchemeTest, testing::ValuesIn(AllAndPlain()),
                         [](const auto& each) { return std::string(each.param->name); });

TEST_P(SchemeTest, SavedSumsAndSignedNoiseAddUpExactly) {
  const std::unique_ptr<Sum> total = scheme->NewSum();
  for (const int64_t factor : {1, 10}) {
    const Bytes sealed = Seal(factor);
    EXPECT_EQ(sealed.size(), GetParam()->costs(*layout).sealed_bytes);
    scheme->Accept(sealed, id);
    const std::unique_ptr<Sum> part = scheme->NewSum();
    part->Add(sealed);
    part->Add(Seal(2 * factor));
    total->Merge(part->Save());
  }
  EXPECT_EQ(key->Open(*layout, total->Release(random)), ProfileOf(33));
  total->AddNoise(ProfileOf(-40), random);
  const Bytes released = total->Release(random);
  EXPECT_EQ(released.size(), GetParam()->costs(*layout).released_bytes);
  EXPECT_EQ(key->Open(*layout, released), ProfileOf(-7));
}

TEST_P(SchemeTest, AProfileOfAnotherSizeIsRefusedAndChangesNoSum) {
  Bytes sealed = Seal(1);
  const std::unique_ptr<Sum> sum = scheme->NewSum();
  sum->Add(sealed);
  const Bytes before = sum->Save();
  sealed.pop_back();
  EXPECT_ERROR(scheme->Accept(sealed, id), "bytes, not");
  EXPECT_ERROR(sum->Add(sealed), "bytes, not");
  EXPECT_EQ(sum->Save(), before);
}

TEST(Schemes, APrivateKeyComesBackFromItsFile) {
  const TemporaryFolder folder;
  for (const SchemeType* type : AllSchemes()) {
    const PrivateKey& key = test::PrivateKeyOf(*type);
    const Path file = folder.path() / type->name;
    WriteSecretKey(file, key.Save().view());
    EXPECT_EQ(ToHex(ReadPrivateKey(*type, key.PublicParts(), file)->Save().view()),
              ToHex(key.Save().view()));
  }
}

}  // namespace
}  // namespace penrose::schemes
