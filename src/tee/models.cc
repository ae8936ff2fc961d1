#include <fmt/format.h>

#include <ranges>

#include "common/base/text.h"
#include "tee/training.h"

namespace penrose::tee {
namespace {

// Lists parameters in the order in which torchvision and Hugging Face define them.
class Network {
 public:
  // `uses` is how many times an iteration multiplies by each weight.
  void Weight(int64_t elements, int64_t uses) {
    parameters_.push_back({elements, 2 * static_cast<double>(elements * uses)});
  }
  void Linear(int64_t inputs, int64_t outputs, int64_t uses) {
    Weight(inputs * outputs, uses);
    Weight(outputs, 0);
  }
  void Norm(int64_t width) {
    Weight(width, 0);
    Weight(width, 0);
  }
  // Work without weights of its own.
  void Compute(int64_t operations) {
    parameters_.back().operations += static_cast<double>(operations);
  }
  const std::vector<Parameter>& parameters() const { return parameters_; }

 private:
  std::vector<Parameter> parameters_;
};

Training ResNet(bool has_bottleneck, const std::array<int, 4>& blocks) {
  constexpr int64_t kImages = 64;
  Network net;
  const auto convolve = [&](int64_t inputs, int64_t outputs, int64_t kernel, int64_t side) {
    net.Weight(inputs * outputs * kernel * kernel, kImages * side * side);
    net.Norm(outputs);
  };
  convolve(3, 64, 7, 112);
  int64_t channels = 64;
  int64_t side = 56;
  for (size_t stage = 0; stage < blocks.size(); ++stage) {
    const int64_t width = int64_t{64} << stage;
    const int64_t outputs = has_bottleneck ? 4 * width : width;
    for (int block = 0; block < blocks.at(stage); ++block) {
      const int64_t earlier_side = std::exchange(side, int64_t{56} >> stage);
      if (has_bottleneck) {
        convolve(channels, width, 1, earlier_side);
        convolve(width, width, 3, side);
        convolve(width, outputs, 1, side);
      } else {
        convolve(channels, width, 3, side);
        convolve(width, width, 3, side);
      }
      if (channels != outputs) convolve(channels, outputs, 1, side);
      channels = outputs;
    }
  }
  net.Linear(channels, 1000, kImages);
  return TrainingOf(net.parameters(), fmt::format("{} images of 224 x 224", kImages));
}

struct Transformer {
  int layers;
  int64_t width;
  int64_t sequences;
  int64_t length;

  int64_t tokens() const { return sequences * length; }
  void Attend(Network& net) const {
    net.Compute(4 * tokens() * length * width);
    net.Linear(width, width, tokens());
    net.Norm(width);
  }
  void FeedForward(Network& net) const {
    net.Linear(width, 4 * width, tokens());
    net.Linear(4 * width, width, tokens());
  }
  Training Finish(const Network& net) const {
    return TrainingOf(net.parameters(),
                      fmt::format("{} of {} tokens", Count(sequences, "sequence"), length));
  }
};

Training Bert(const Transformer& shape) {
  Network net;
  // Embeddings of words, positions and segments.
  for (const int64_t rows : {30522, 512, 2}) net.Weight(rows * shape.width, 0);
  net.Norm(shape.width);
  for (int layer = 0; layer < shape.layers; ++layer) {
    for (int projection = 0; projection < 3; ++projection)
      net.Linear(shape.width, shape.width, shape.tokens());
    shape.Attend(net);
    shape.FeedForward(net);
    net.Norm(shape.width);
  }
  net.Linear(shape.width, shape.width, shape.sequences);
  return shape.Finish(net);
}

Training Gpt2(const Transformer& shape) {
  constexpr int64_t kWords = 50257;
  Network net;
  for (const int64_t rows : {kWords, int64_t{1024}}) net.Weight(rows * shape.width, 0);
  for (int layer = 0; layer < shape.layers; ++layer) {
    net.Norm(shape.width);
    net.Linear(shape.width, 3 * shape.width, shape.tokens());
    shape.Attend(net);
    shape.FeedForward(net);
  }
  net.Norm(shape.width);
  // The output layer shares the embedding, whose gradient is therefore ready last.
  net.Compute(2 * shape.tokens() * kWords * shape.width);
  return shape.Finish(net);
}

struct BuiltIn {
  std::string_view name;
  Training (*make)();
};

// A larger transformer leaves room for a smaller batch.
constexpr auto kBuiltIns = std::to_array<BuiltIn>({
    {"resnet18", [] { return ResNet(false, {2, 2, 2, 2}); }},
    {"resnet34", [] { return ResNet(false, {3, 4, 6, 3}); }},
    {"resnet50", [] { return ResNet(true, {3, 4, 6, 3}); }},
    {"resnet101", [] { return ResNet(true, {3, 4, 23, 3}); }},
    {"resnet152", [] { return ResNet(true, {3, 8, 36, 3}); }},
    {"bert-base", [] { return Bert({12, 768, 16, 512}); }},
    {"bert-large", [] { return Bert({24, 1024, 8, 512}); }},
    {"gpt2", [] { return Gpt2({12, 768, 8, 1024}); }},
    {"gpt2-medium", [] { return Gpt2({24, 1024, 4, 1024}); }},
    {"gpt2-large", [] { return Gpt2({36, 1280, 2, 1024}); }},
    {"gpt2-xl", [] { return Gpt2({48, 1600, 1, 1024}); }},
});

std::string WithoutPunctuation(std::string_view name) {
  std::string plain = ToLower(name);
  std::erase_if(plain, [](char c) { return !IsLetter(c) && !IsDigit(c); });
  return plain;
}

}  // namespace

Training TrainingOf(std::span<const Parameter> parameters, std::string_view batch) {
  double forward = 0;
  for (const Parameter& parameter : parameters) forward += parameter.operations;
  Training training{.compute_ns = forward / (1 - kBackwardShare) / kAssumedOperationsPerNs,
                    .compute_source = fmt::format("assumed: {} on each GPU, at {} TFLOP/s", batch,
                                                  kAssumedOperationsPerNs / 1000)};
  double left = forward;
  for (const Parameter& parameter : std::views::reverse(parameters)) {
    left = std::max(left - parameter.operations, 0.0);
    training.gradients.push_back({parameter.elements, kBackwardShare * left / forward});
  }
  return training;
}

std::vector<std::string_view> ModelNames() {
  std::vector<std::string_view> names;
  for (const BuiltIn& model : kBuiltIns) names.push_back(model.name);
  return names;
}

Training BuiltInModel(std::string_view name) {
  for (const BuiltIn& model : kBuiltIns) {
    if (WithoutPunctuation(model.name) != WithoutPunctuation(name)) continue;
    Training training = model.make();
    training.name = model.name;
    return training;
  }
  Fail("there is no model \"{}\"; there are {}", Excerpt(name), fmt::join(ModelNames(), ", "));
}

}  // namespace penrose::tee
