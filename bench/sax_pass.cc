// The baseline for JSON: RapidJSON's streaming parser over a file, doing nothing with what it
// reads.
#include <rapidjson/filereadstream.h>
#include <rapidjson/reader.h>

#include <array>
#include <cstdio>

int main(int argc, char** argv) {
  std::FILE* file = argc == 2 ? std::fopen(argv[1], "rb") : nullptr;
  if (file == nullptr) return 2;
  static std::array<char, 65536> buffer;
  rapidjson::FileReadStream stream(file, buffer.data(), buffer.size());
  rapidjson::BaseReaderHandler<> nothing;
  const bool has_failed = rapidjson::Reader().Parse(stream, nothing).IsError();
  return std::fclose(file) != 0 || has_failed ? 1 : 0;
}
