// One of libFuzzer's targets. An input's first byte picks among its decoders. If $PENROSE_CORPUS
// names a folder, each decoder's example is put there first.
#include "common/base/error.h"
#include "common/base/files.h"
#include "fuzz/targets.h"

namespace {

using penrose::fuzz::Decoder;

std::vector<const Decoder*> chosen;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const char* corpus = std::getenv("PENROSE_CORPUS");
  for (const Decoder& decoder : penrose::fuzz::Decoders()) {
    if (decoder.target != PENROSE_FUZZ_TARGET) continue;
    if (corpus != nullptr) {
      penrose::WriteFile(
          penrose::Path(corpus) / decoder.name,
          static_cast<char>(chosen.size()) + std::string(penrose::AsText(decoder.example)));
    }
    chosen.push_back(&decoder);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  if (size > 0) chosen[data[0] % chosen.size()]->run({data + 1, size - 1});
  return 0;
} catch (const penrose::Error&) {
  return 0;
}
