#pragma once

#include <functional>
#include <stdexcept>

#include "common/base/bytes.h"

// Every decoder of bytes that come from another party, for libFuzzer and for the property tests.
namespace penrose::fuzz {

struct Decoder {
  // The fuzzer that it belongs to.
  std::string_view target;
  std::string_view name;
  // One that it accepts.
  Bytes example;
  // May throw an Error. Anything else, such as std::logic_error for a broken promise, is a fault.
  std::function<void(ByteView)> run;
};

const std::vector<Decoder>& Decoders();

inline void Promise(bool holds) {
  if (!holds) throw std::logic_error("a decoder broke its promise");
}

inline void Same(ByteView first, ByteView second) { Promise(std::ranges::equal(first, second)); }

// Their parts of those.
void AddPrio3Decoders(std::vector<Decoder>& all);
void AddTraceReaders(std::vector<Decoder>& all);

}  // namespace penrose::fuzz
