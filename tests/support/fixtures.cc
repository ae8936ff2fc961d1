#include "support/fixtures.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace penrose::test {
namespace {

std::vector<std::string> Split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

}  // namespace

std::string ErrorOf(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TemporaryFile::TemporaryFile(std::string_view content) {
  std::ofstream(path_, std::ios::binary) << content;
}

Path SourceFolder() { return PENROSE_SOURCE_DIR; }

Path SharedFolder() {
  const char* chosen = std::getenv("PENROSE_SHARED");
  return chosen != nullptr ? Path(chosen) : Path(PENROSE_SOURCE_DIR).parent_path() / "shared";
}

std::vector<TsvRow> ReadTsv(const Path& path) {
  const std::vector<std::string> lines = Split(ReadFile(path), '\n');
  const std::vector<std::string> names = Split(lines.at(0), '\t');
  std::vector<TsvRow> rows(lines.size() - 1);
  for (size_t line = 1; line < lines.size(); ++line) {
    const std::vector<std::string> cells = Split(lines[line], '\t');
    for (size_t i = 0; i < cells.size(); ++i) rows[line - 1][names.at(i)] = cells[i];
  }
  return rows;
}

std::vector<TsvRow> ReadManifest() { return ReadTsv(SharedFolder() / "traces/MANIFEST.tsv"); }

}  // namespace penrose::test
