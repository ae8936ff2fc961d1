// For the program that holds all rooms' tests. Its arguments are source files, and it runs only the
// tests that they define.
#include <gmock/gmock.h>

#include <algorithm>
#include <iostream>
#include <set>
#include <span>
#include <string>

namespace {

// GoogleTest would print the long filter. By now it has applied it.
class FilterHider : public testing::EmptyTestEventListener {
 public:
  void OnTestProgramStart(const testing::UnitTest& /*all*/) override {
    GTEST_FLAG_SET(filter, "*");
  }
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  const std::span files(argv + 1, argv + argc);
  std::set<std::string> chosen;
  std::set<std::string> others;
  const testing::UnitTest& all = *testing::UnitTest::GetInstance();
  for (int i = 0; i < all.total_test_suite_count(); ++i) {
    const testing::TestSuite& suite = *all.GetTestSuite(i);
    for (int j = 0; j < suite.total_test_count(); ++j) {
      const testing::TestInfo& test = *suite.GetTestInfo(j);
      const auto defines_it = [&](const char* file) {
        return std::string_view(test.file()).ends_with(file);
      };
      const bool is_chosen = files.empty() || std::ranges::any_of(files, defines_it);
      (is_chosen ? chosen : others).insert(std::string(suite.name()) + "." + test.name());
    }
  }
  if (chosen.empty()) {
    std::cerr << "these files define no test\n";
    return 1;
  }
  // Excluding the others keeps any filter that the user gave.
  std::string filter = GTEST_FLAG_GET(filter);
  if (filter.find('-') == std::string::npos) filter += '-';
  for (const std::string& name : others) {
    if (!chosen.contains(name)) filter += ":" + name;
  }
  GTEST_FLAG_SET(filter, filter);
  testing::UnitTest::GetInstance()->listeners().Append(new FilterHider);
  return RUN_ALL_TESTS();
}
