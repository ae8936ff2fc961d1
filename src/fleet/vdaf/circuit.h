#pragma once

#include "fleet/vdaf/field.h"

namespace penrose::vdaf {

// Gives (a share of) a0 b0 + a1 b1 + ... for the inputs a0, b0, a1, b1, ...: the draft's
// ParallelSum of Mul, and the only gadget here.
template <typename Field>
using Gadget = std::function<Field(std::span<const Field> inputs)>;

struct CircuitShape {
  size_t measurement_length = 0;
  size_t joint_rand_length = 0;
  // The length of what Circuit::Evaluate() gives.
  size_t checks = 1;
  // The products in one call of the gadget.
  size_t chunk_length = 1;
  size_t gadget_calls = 1;
};

// A validity circuit (draft-irtf-cfrg-vdaf-20, section 7.3.2).
template <typename Field>
class Circuit {
 public:
  virtual ~Circuit() = default;

  virtual CircuitShape shape() const = 0;
  // All zero for a valid measurement. But for the gadget it must be affine, so that it works on a
  // share too; `one` is that party's share of 1.
  virtual std::vector<Field> Evaluate(std::span<const Field> measurement,
                                      std::span<const Field> joint_rand, Field one,
                                      const Gadget<Field>& gadget) const = 0;
  // The part of a measurement that is added up. It must be linear.
  virtual std::vector<Field> Truncate(std::span<const Field> measurement) const = 0;
};

// Of a circuit that calls the gadget only through CheckBits().
constexpr CircuitShape ShapeForBits(size_t bits, size_t chunk_length, size_t checks) {
  const size_t calls = (bits + chunk_length - 1) / chunk_length;
  return {bits, calls, checks, chunk_length, calls};
}

// SumVec's check (section 7.4.3): a random combination of x (x - 1), which is 0 if all are bits.
template <typename Field>
Field CheckBits(std::span<const Field> bits, size_t chunk_length, std::span<const Field> joint_rand,
                Field one, const Gadget<Field>& gadget) {
  Field sum;
  std::vector<Field> inputs(2 * chunk_length);
  std::vector<Field> powers(chunk_length);
  for (size_t at = 0; const Field random : joint_rand) {
    // From two earlier halves, since a chain of products would wait for each in turn.
    powers[0] = random;
    for (size_t i = 1; i < chunk_length; ++i) powers[i] = powers[i / 2] * powers[(i - 1) / 2];
    for (size_t i = 0; i < chunk_length; ++i, ++at) {
      const Field bit = at < bits.size() ? bits[at] : Field();
      inputs[2 * i] = powers[i] * bit;
      inputs[(2 * i) + 1] = bit - one;
    }
    sum = sum + gadget(inputs);
  }
  return sum;
}

// The numbers that have `width` bits each, the lowest first.
template <typename Field>
std::vector<Field> NumbersFromBits(std::span<const Field> bits, size_t width) {
  std::vector<Field> numbers(bits.size() / width);
  for (size_t bit = width; bit-- > 0;) {
    for (size_t i = 0; i < numbers.size(); ++i)
      numbers[i] = numbers[i] + numbers[i] + bits[(i * width) + bit];
  }
  return numbers;
}

}  // namespace penrose::vdaf
