#include "fleet/roles/collector/readers.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/crypto/hash.h"

namespace penrose::collector {
namespace {

constexpr size_t kReadTokenBytes = 32;

std::string ReaderIn(const Path& file) { return Printable(Trim(ReadFile(file))); }

}  // namespace

Path Readers::FileOf(std::string_view token) const {
  return folder_ / ToHex(crypto::Sha256(AsBytes(token)));
}

std::vector<Path> Readers::Files() const {
  std::vector<Path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, error)) {
    if (entry.path().filename().string().size() == 2 * sizeof(crypto::Digest))
      files.push_back(entry.path());
  }
  if (error && error != std::errc::no_such_file_or_directory)
    Fail("cannot read {}: {}", folder_.string(), error.message());
  return files;
}

std::string Readers::Add(const std::string& name, Random& random) const {
  RequireName("a reader", name);
  if (std::ranges::binary_search(Names(), name))
    Fail("\"{}\" is a reader already; to give it a new token, revoke it first", name);
  std::string token = ToHex(random.Draw(kReadTokenBytes));
  CreateFolder(folder_);
  WriteFile(FileOf(token), name + "\n");
  return token;
}

void Readers::Revoke(const std::string& name) const {
  std::vector<Path> files = Files();
  std::erase_if(files, [&](const Path& file) { return ReaderIn(file) != name; });
  if (files.empty())
    Fail("there is no reader \"{}\"; `penrose reader list` shows them", Excerpt(name));
  for (const Path& file : files) {
    std::error_code error;
    std::filesystem::remove(file, error);
    if (error) Fail("cannot remove {}: {}", file.string(), error.message());
  }
  SyncToDisk(folder_);
}

std::vector<std::string> Readers::Names() const {
  std::vector<std::string> names;
  for (const Path& file : Files()) names.push_back(ReaderIn(file));
  std::ranges::sort(names);
  return names;
}

bool Readers::Admits(std::string_view token) const {
  std::error_code ignored;
  return token.size() == 2 * kReadTokenBytes && is_regular_file(FileOf(token), ignored);
}

}  // namespace penrose::collector
