#pragma once

#include <memory>

namespace penrose::crypto {

template <auto Free>
struct FreeWith {
  template <typename Type>
  void operator()(Type* object) const {
    Free(object);
  }
};

// Owns an object of a C library.
template <typename Type, auto Free>
using Owned = std::unique_ptr<Type, FreeWith<Free>>;

[[noreturn]] void FailInOpenSsl();

// For OpenSSL calls that fail only when memory or the library does.
inline void Check(int result) {
  if (result <= 0) FailInOpenSsl();
}
template <typename Type>
Type* Check(Type* result) {
  if (result == nullptr) FailInOpenSsl();
  return result;
}

}  // namespace penrose::crypto
