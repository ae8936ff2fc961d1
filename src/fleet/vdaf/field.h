#pragma once

#include <cstring>
#include <functional>
#include <optional>

#include "common/base/bytes.h"
#include "common/base/error.h"

// The finite fields of draft-irtf-cfrg-vdaf-20, section 6.1. Penrose uses only Field64. The
// templates of this room also take the tests' Field128, which the draft's vectors need.
namespace penrose::vdaf {

// Integers modulo 2^64 - 2^32 + 1. Its arithmetic has no branch on a value.
class Field64 {
 public:
  using Integer = uint64_t;
  __extension__ using Wide = unsigned __int128;
  static constexpr Integer kModulus = 0xFFFFFFFF00000001;

  constexpr Field64() = default;
  // `value` must be below the modulus.
  constexpr explicit Field64(Integer value) : value_(value) {}
  constexpr Integer value() const { return value_; }
  bool operator==(const Field64&) const = default;

  // The upper half of the field stands for the negative numbers.
  static constexpr Field64 FromSigned(int64_t number) {
    return Field64(static_cast<Integer>(number) - If(number < 0, kCarry));
  }
  constexpr int64_t ToSigned() const {
    return static_cast<int64_t>(value_ + If(value_ > kModulus / 2, kCarry));
  }

  constexpr Field64 operator-(Field64 other) const {
    return Field64(value_ - other.value_ - If(value_ < other.value_, kCarry));
  }
  constexpr Field64 operator+(Field64 other) const {
    return *this - Field64(kModulus - other.value_);
  }
  constexpr Field64 operator*(Field64 other) const { return Reduce(Wide{value_} * other.value_); }

  // In the field 2^64 is 2^32 - 1, and 2^96 is -1.
  static constexpr Field64 Reduce(Wide number) {
    const auto low = static_cast<uint64_t>(number);
    const auto high = static_cast<uint64_t>(number >> 64);
    return Field64(low - If(low >= kModulus, kModulus)) - Field64(high >> 32) +
           Field64((high & kCarry) * kCarry);
  }

 private:
  // What 2^64 leaves.
  static constexpr uint64_t kCarry = 0xFFFFFFFF;
  static constexpr uint64_t If(bool condition, uint64_t value) {
    return value & -static_cast<uint64_t>(condition);
  }

  Integer value_ = 0;
};

template <typename Field>
class ProductSum {
 public:
  void Add(Field a, Field b) { sum_ = sum_ + (a * b); }
  Field Total() const { return sum_; }

 private:
  Field sum_;
};

// Reducing takes most of a product's time, so it is done once, for fewer than 2^32 of them.
template <>
class ProductSum<Field64> {
 public:
  void Add(Field64 a, Field64 b) {
    carries_ += __builtin_add_overflow(sum_, Field64::Wide{a.value()} * b.value(), &sum_) ? 1 : 0;
  }
  // In the field 2^128 is -2^32.
  Field64 Total() const { return Field64::Reduce(sum_) - Field64(carries_ << 32); }

 private:
  Field64::Wide sum_ = 0;
  uint64_t carries_ = 0;
};

// Its time depends on the exponent.
template <typename Field>
constexpr Field Power(Field base, typename Field::Integer exponent) {
  Field result(1);
  for (; exponent > 0; exponent >>= 1, base = base * base) {
    if ((exponent & 1) != 0) result = result * base;
  }
  return result;
}

template <typename Field>
constexpr Field Inverse(Field element) {
  return Power(element, Field::kModulus - 2);
}

// The principal root of an order that is a power of two. Both fields' generators are powers of 7.
template <typename Field>
constexpr Field RootOfUnity(size_t order) {
  return Power(Field(7), (Field::kModulus - 1) / order);
}

template <typename Field>
void AddTo(std::vector<Field>& sum, const std::vector<Field>& term) {
  std::ranges::transform(sum, term, sum.begin(), std::plus());
}

template <typename Field>
void SubtractFrom(std::vector<Field>& difference, const std::vector<Field>& term) {
  std::ranges::transform(difference, term, difference.begin(), std::minus());
}

// Elements are little-endian, as they are in memory.
template <typename Field>
ByteView Encoded(const std::vector<Field>& elements) {
  return {reinterpret_cast<const uint8_t*>(elements.data()), elements.size() * sizeof(Field)};
}

// Of sizeof(Field) bytes. Empty if they are not below the modulus.
template <typename Field>
std::optional<Field> DecodeElement(ByteView bytes) {
  typename Field::Integer value = 0;
  std::memcpy(&value, bytes.first(sizeof value).data(), sizeof value);
  return value < Field::kModulus ? std::optional(Field(value)) : std::nullopt;
}

template <typename Field>
std::vector<Field> TakeElements(ByteReader& reader, size_t count) {
  const ByteView bytes = reader.Take(count * sizeof(Field));
  std::vector<Field> elements(count);
  for (size_t i = 0; i < count; ++i) {
    const std::optional<Field> element = DecodeElement<Field>(bytes.subspan(i * sizeof(Field)));
    if (!element) Fail("a field element is not below the modulus");
    elements[i] = *element;
  }
  return elements;
}

}  // namespace penrose::vdaf
