// One report of the full layout under packed Paillier-3072 and under Prio3, beside the same
// counters under textbook Paillier-2048 with a ciphertext for each. All run on one thread, in this
// process. Exits with 1 if a ratio misses its target.

#include <benchmark/benchmark.h>

#include <functional>
#include <iostream>
#include <map>

#include "common/base/error.h"
#include "fleet/protocol/report_share.h"
#include "fleet/schemes/paillier/encryptor.h"
#include "fleet/schemes/paillier/private_key.h"
#include "fleet/schemes/paillier/slots.h"

namespace penrose {
namespace {

namespace paillier = schemes::paillier;
using crypto::BigNum;
using crypto::Check;
using crypto::Scratch;

// Paillier (1999) with g = n + 1, which already spares it the exponentiation g^m.
class Textbook {
 public:
  static constexpr int kBits = 2048;
  static constexpr size_t kCiphertextBytes = 2 * kBits / 8;

  Textbook() {
    BigNum p;
    BigNum q;
    Check(BN_generate_prime_ex(p, kBits / 2, 0, nullptr, nullptr, nullptr));
    Check(BN_generate_prime_ex(q, kBits / 2, 0, nullptr, nullptr, nullptr));
    Check(BN_mul(n_, p, q, Scratch()));
    Check(BN_sqr(n_squared_, n_, Scratch()));
    montgomery_ = crypto::NewMontgomery(n_squared_);
    Check(BN_sub_word(p, 1));
    Check(BN_sub_word(q, 1));
    Check(BN_mul(phi_, p, q, Scratch()));
  }

  std::vector<BigNum> Encrypt(const profile::Profile& counters) const {
    std::vector<BigNum> ciphertexts(counters.size());
    for (size_t i = 0; i < counters.size(); ++i) {
      BigNum mask;
      Check(BN_priv_rand_range(mask, n_));
      Check(BN_mod_exp_mont(mask, mask, n_, n_squared_, Scratch(), montgomery_.get()));
      Check(BN_copy(ciphertexts[i], n_));
      Check(BN_mul_word(ciphertexts[i], counters[i]));
      Check(BN_add_word(ciphertexts[i], 1));
      Check(BN_mod_mul(ciphertexts[i], ciphertexts[i], mask, n_squared_, Scratch()));
    }
    return ciphertexts;
  }

  void Add(std::vector<BigNum>& sum, const std::vector<BigNum>& term) const {
    for (size_t i = 0; i < sum.size(); ++i)
      Check(BN_mod_mul(sum[i], sum[i], term[i], n_squared_, Scratch()));
  }

  // Not the textbook's: the shortcut that paillier::EncryptedSum takes, to show packing's own part.
  void AddUnconverted(std::vector<BigNum>& sum, const std::vector<BigNum>& term) const {
    for (size_t i = 0; i < sum.size(); ++i)
      Check(BN_mod_mul_montgomery(sum[i], sum[i], term[i], montgomery_.get(), Scratch()));
  }

  int64_t Decrypt(const BigNum& ciphertext) const {
    BigNum value;
    BigNum inverse;
    Check(BN_mod_exp_mont(value, ciphertext, phi_, n_squared_, Scratch(), montgomery_.get()));
    Check(BN_div(value, nullptr, value, n_, Scratch()));
    Check(BN_mod_inverse(inverse, phi_, n_, Scratch()));
    Check(BN_mod_mul(value, value, inverse, n_, Scratch()));
    return static_cast<int64_t>(BN_get_word(value));
  }

 private:
  BigNum n_;
  BigNum n_squared_;
  BigNum phi_;
  std::shared_ptr<BN_MONT_CTX> montgomery_;
};

class MedianReporter : public benchmark::ConsoleReporter {
 public:
  MedianReporter() : ConsoleReporter(OO_Tabular) {}

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.aggregate_name != "median") continue;
      medians[run.run_name.function_name] = run.GetAdjustedCPUTime();
      ConsoleReporter::ReportRuns({run});
    }
  }

  std::map<std::string, double> medians;
};

void Measure(const char* name, const std::function<void()>& work) {
  // The library owns what is registered, which the analyser cannot see.
#ifndef __clang_analyzer__
  const auto loop = [work](benchmark::State& state) {
    while (state.KeepRunning()) work();
  };
  benchmark::RegisterBenchmark(name, loop)
      ->Unit(benchmark::kMicrosecond)
      ->Repetitions(5)
      ->MinTime(0.3);
#else
  static_cast<void>(std::pair(name, work));
#endif
}

// All that the agent does for a report but Oblivious HTTP: both shares, the proofs, the encryption
// to the helper and the token's signature. Its time does not depend on the values.
void MeasurePrio3(const char* name, const profile::Layout& layout, Random& random) {
  const schemes::SchemeType& scheme = schemes::FindScheme("prio3");
  const protocol::Task task({.layout = &layout, .scheme = &scheme},
                            GeneratePrivateKey(scheme)->PublicParts(), {},
                            crypto::HpkeKeyPair(SecretBytes(random.Draw(32))).public_key());
  const profile::ReportParts parts = PartsOf(layout, profile::Profile(layout.slots(), 1));
  const protocol::HeldToken token{.signing_key = random.Draw(crypto::kSigningKeyBytes)};
  Measure(name, [=, &random] {
    protocol::Report report{.id = random.DrawArray<sizeof(protocol::ReportId)>()};
    SealParts(task, parts, random, report);
    Sign(task, token, report);
  });
}

bool Judge(std::string_view what, double ratio, double target) {
  fmt::print("{:<17} {:6.1f}x  (target {}x: {})\n", what, ratio, target,
             ratio >= target ? "met" : "MISSED");
  return ratio >= target;
}

int Run() {
  SystemRandom random;
  profile::Profile counters(profile::Layout::Full().slots());
  for (int64_t& counter : counters)
    counter = static_cast<int64_t>(random.Draw64() % profile::Layout::kMaxMass);

  const Textbook textbook;
  const std::vector<BigNum> textbook_report = textbook.Encrypt(counters);
  std::vector<BigNum> textbook_sum = textbook_report;
  const auto key = paillier::PrivateKey::Generate();
  const paillier::Encryptor encryptor(key.public_key());
  const Bytes report = encryptor.Encrypt(counters, random);
  paillier::EncryptedSum sum(key.public_key(), paillier::CiphertextsFor(counters.size()));

  textbook.Add(textbook_sum, textbook_report);
  sum.Add(report);
  if (textbook.Decrypt(textbook_sum[0]) != 2 * counters[0] ||
      key.Decrypt(sum.Finish(), counters.size()) != counters) {
    Fail("a scheme does not decrypt what it encrypted");
  }

  Measure("textbook/encrypt", [&] { benchmark::DoNotOptimize(textbook.Encrypt(counters)); });
  Measure("textbook/add", [&] { textbook.Add(textbook_sum, textbook_report); });
  Measure("textbook/add_unconverted",
          [&] { textbook.AddUnconverted(textbook_sum, textbook_report); });
  Measure("packed/encrypt", [&] { benchmark::DoNotOptimize(encryptor.Encrypt(counters, random)); });
  // Unlike the baseline, this includes parsing and range-checking the message.
  Measure("packed/add", [&] { sum.Add(report); });
  Measure("packed/decrypt",
          [&] { benchmark::DoNotOptimize(key.Decrypt(report, counters.size())); });
  Measure("packed/make_table",
          [&] { benchmark::DoNotOptimize(paillier::Encryptor(key.public_key())); });
  MeasurePrio3("prio3/seal", profile::Layout::Full(), random);
  MeasurePrio3("prio3/seal_standard", profile::Layout::Standard(), random);
  MedianReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);

  const size_t textbook_bytes = counters.size() * Textbook::kCiphertextBytes;
  fmt::print("\n{} counters: {} bytes packed, {} unpacked\n", counters.size(), report.size(),
             textbook_bytes);
  bool met = Judge("fewer bytes",
                   static_cast<double>(textbook_bytes) / static_cast<double>(report.size()), 45);
  for (const auto& [step, target] : {std::pair<std::string, double>("encrypt", 100), {"add", 25}}) {
    const double packed = reporter.medians["packed/" + step];
    const double unpacked = reporter.medians["textbook/" + step];
    if (packed > 0 && unpacked > 0)
      met = Judge("faster to " + step, unpacked / packed, target) && met;
  }
  const double sealing = reporter.medians["prio3/seal"];
  if (const double unpacked = reporter.medians["textbook/encrypt"]; unpacked > 0 && sealing > 0)
    met = Judge("faster by Prio3", unpacked / sealing, 1000) && met;
  return met ? 0 : 1;
}

}  // namespace
}  // namespace penrose

int main(int argc, char** argv) try {
  // Interleaving spreads a busy neighbour's effect over both schemes.
  std::string interleave = "--benchmark_enable_random_interleaving=true";
  std::vector<char*> arguments(argv, argv + argc);
  arguments.insert(arguments.begin() + 1, interleave.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;
  return penrose::Run();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
