#pragma once

#include <bit>

#include "fleet/vdaf/circuit.h"
#include "fleet/vdaf/lagrange.h"

namespace penrose::vdaf {

// A fully linear proof that a measurement satisfies a circuit (draft-irtf-cfrg-vdaf-20, section
// 7.3). Each input of the gadget has a wire polynomial, which goes through a random seed and then
// through that input's value in each call. The proof is the seeds, and the gadget polynomial: the
// gadget applied to the wire polynomials. Verifiers take the gadget's outputs from that, and check
// at a random point that it fits the wires.
template <typename Field>
class Flp {
 public:
  using Elements = std::vector<Field>;
  using View = std::span<const Field>;

  // The circuit must outlive it.
  explicit Flp(const Circuit<Field>& circuit)
      : circuit_(&circuit),
        shape_(circuit.shape()),
        wires_(std::bit_ceil(1 + shape_.gadget_calls)),
        products_(2 * wires_.size()) {}

  const Circuit<Field>& circuit() const { return *circuit_; }
  const CircuitShape& shape() const { return shape_; }
  size_t prove_rand_length() const { return arity(); }
  size_t query_rand_length() const { return shape_.checks > 1 ? shape_.checks + 1 : 1; }
  size_t proof_length() const { return arity() + products_.size() - 1; }
  size_t verifier_length() const { return arity() + 2; }

  Elements Prove(View measurement, View prove_rand, View joint_rand) const {
    std::vector<Elements> wires(arity(), Elements(wires_.size()));
    Elements polynomial(products_.size());
    size_t node = 0;
    const Gadget<Field> record = [&](View inputs) {
      for (size_t j = 0; j < arity(); ++j) wires[j][node] = inputs[j];
      return polynomial[2 * node++] = SumOfProducts(inputs);
    };
    record(prove_rand);
    circuit_->Evaluate(measurement, joint_rand, Field(1), record);
    for (size_t j = 0; j < arity(); j += 2) {
      const Elements left = wires_.BetweenNodes(std::move(wires[j]));
      const Elements right = wires_.BetweenNodes(std::move(wires[j + 1]));
      for (size_t i = 0; i < left.size(); ++i)
        polynomial[(2 * i) + 1] = polynomial[(2 * i) + 1] + (left[i] * right[i]);
    }
    Elements proof(prove_rand.begin(), prove_rand.end());
    // The last value follows from the others.
    proof.insert(proof.end(), polynomial.begin(), polynomial.end() - 1);
    return proof;
  }

  // From shares of a measurement and its proof, a share of the verifier: the circuit's output, and
  // the wire polynomials and the gadget polynomial at the random point.
  Elements Query(View measurement, View proof, View query_rand, View joint_rand, Field one) const {
    const Field point = query_rand.back();
    // There a wire polynomial would give a part of the measurement away.
    if (Power(point, wires_.size()) == Field(1)) Fail("the proof's test point is a root of unity");
    Elements polynomial(proof.begin() + static_cast<ptrdiff_t>(arity()), proof.end());
    polynomial.push_back(products_.LastValue(polynomial));

    const Elements weights = wires_.WeightsAt(point);
    std::vector<ProductSum<Field>> wires(arity());
    size_t node = 0;
    const Gadget<Field> look_up = [&](View inputs) {
      const Field weight = weights[node];
      for (auto wire = wires.begin(); const Field input : inputs) (wire++)->Add(weight, input);
      return polynomial[2 * node++];
    };
    look_up(proof.first(arity()));
    const Elements checks = circuit_->Evaluate(measurement, joint_rand, one, look_up);
    Elements verifier = {checks.size() > 1 ? Basis::InnerProduct(checks, query_rand) : checks[0]};
    for (const ProductSum<Field>& wire : wires) verifier.push_back(wire.Total());
    verifier.push_back(Basis::InnerProduct(polynomial, products_.WeightsAt(point)));
    return verifier;
  }

  bool Decide(View verifier) const {
    return verifier.front() == Field() &&
           SumOfProducts(verifier.subspan(1, arity())) == verifier.back();
  }

 private:
  using Basis = LagrangeBasis<Field>;

  size_t arity() const { return 2 * shape_.chunk_length; }

  static Field SumOfProducts(View inputs) {
    ProductSum<Field> sum;
    for (size_t j = 0; j < inputs.size(); j += 2) sum.Add(inputs[j], inputs[j + 1]);
    return sum.Total();
  }

  const Circuit<Field>* circuit_;
  CircuitShape shape_;
  Basis wires_;
  // For the gadget polynomial. Its even nodes are those of the wires.
  Basis products_;
};

}  // namespace penrose::vdaf
