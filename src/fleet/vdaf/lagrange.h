#pragma once

#include "fleet/vdaf/field.h"

namespace penrose::vdaf {

// Polynomials of a degree below n, each given by its values at the powers of the n-th root of unity
// (draft-irtf-cfrg-vdaf-20, section 6.1.3).
template <typename Field>
class LagrangeBasis {
 public:
  using Values = std::vector<Field>;

  // n is a power of two.
  explicit LagrangeBasis(size_t n)
      : nodes_(PowersOf(RootOfUnity<Field>(n), n)),
        inverse_size_(Inverse(Field(n))),
        half_steps_(PowersOf(RootOfUnity<Field>(2 * n), n)) {
    for (Field& step : half_steps_) step = step * inverse_size_;
  }

  size_t size() const { return nodes_.size(); }

  // A polynomial's value at `point` is the inner product of these and its values.
  Values WeightsAt(Field point) const {
    // Weight i is node i over n, times the point's distances to all other nodes.
    Values weights = nodes_;
    Field before = inverse_size_;
    Field after(1);
    for (size_t i = 0, j = size() - 1; i < size(); ++i, --j) {
      weights[i] = weights[i] * before;
      weights[j] = weights[j] * after;
      before = before * (point - nodes_[i]);
      after = after * (point - nodes_[j]);
    }
    return weights;
  }

  // The values halfway between the nodes: at the odd powers of the 2n-th root.
  Values BetweenNodes(Values values) const {
    Transform(values);
    // Reversed, that was the inverse transform, and gave n times the coefficients.
    std::reverse(values.begin() + 1, values.end());
    std::ranges::transform(values, half_steps_, values.begin(), std::multiplies());
    Transform(values);
    return values;
  }

  // Of a polynomial whose degree is below n - 1, from its other values. Its top coefficient is 0,
  // and that is the inner product of the values and the nodes.
  Field LastValue(std::span<const Field> others) const {
    return Field() - (InnerProduct(others, nodes_) * nodes_[1]);
  }

  // Over the length of `a`.
  static Field InnerProduct(std::span<const Field> a, std::span<const Field> b) {
    ProductSum<Field> sum;
    for (size_t i = 0; i < a.size(); ++i) sum.Add(a[i], b[i]);
    return sum.Total();
  }

 private:
  static Values PowersOf(Field base, size_t count) {
    Values powers = {Field(1)};
    while (powers.size() < count) powers.push_back(powers.back() * base);
    return powers;
  }

  // The number theoretic transform, from coefficients to values, in Stockham's form.
  void Transform(Values& values) const {
    const size_t half = size() / 2;
    Values next(size());
    for (size_t stride = half; stride > 0; stride /= 2, values.swap(next)) {
      for (size_t first = 0; first < half; first += stride) {
        for (size_t i = first; i < first + stride; ++i) {
          const Field odd = values[first + i + stride] * nodes_[first];
          next[i] = values[first + i] + odd;
          next[i + half] = values[first + i] - odd;
        }
      }
    }
  }

  Values nodes_;
  Field inverse_size_;
  // The powers of the 2n-th root, over n.
  Values half_steps_;
};

}  // namespace penrose::vdaf
