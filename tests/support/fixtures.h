#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <map>

#include "common/base/error.h"
#include "common/base/files.h"

namespace penrose::test {

// Of the layouts `full` and `compact`.
constexpr int64_t kMass = 65536;

// The message of the Error that `work` throws, or "no error".
std::string ErrorOf(const std::function<void()>& work);

#define EXPECT_ERROR(statement, part)                                          \
  EXPECT_THAT(::penrose::test::ErrorOf([&] { static_cast<void>(statement); }), \
              ::testing::HasSubstr(part))

// A file that lasts as long as the object.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view content);
  const Path& path() const { return path_; }

 private:
  TemporaryFolder folder_;
  Path path_ = folder_.path() / "file";
};

Path SourceFolder();
// The collection of real traces: $PENROSE_SHARED, or `shared` beside the checkout.
Path SharedFolder();

#define SKIP_WITHOUT_SHARED_FOLDER()                                        \
  if (!std::filesystem::exists(::penrose::test::SharedFolder() / "traces")) \
  GTEST_SKIP() << "there are no real traces in " << ::penrose::test::SharedFolder()

// The rows of a tab-separated file, by its header's names.
using TsvRow = std::map<std::string, std::string>;
std::vector<TsvRow> ReadTsv(const Path& path);

// A row for each of the collection's traces.
std::vector<TsvRow> ReadManifest();

}  // namespace penrose::test
