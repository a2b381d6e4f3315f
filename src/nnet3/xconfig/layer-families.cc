// Layers whose type lists their stages, such as relu-batchnorm-dropout-layer.

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "nnet3/xconfig/layer.h"

namespace doppio::nnet3 {
namespace {

using Words = std::vector<std::string_view>;

// The components that the words of the type stand for.
class Stages {
 public:
  static bool Knows(std::string_view word) {
    constexpr std::array<std::string_view, 11> kWords{"relu", "sigmoid", "tanh", "batchnorm", "batchrenorm", "renorm",
                                                      "so",   "dropout", "conv", "noconv",    "attention"};
    return std::find(kWords.begin(), kWords.end(), word) != kWords.end();
  }

  Stages(Layer& layer, bool convolutional)
      : layer_(layer),
        repair_(layer.Pass(convolutional ? "self-repair-scale=2e-05 self-repair-lower-threshold=0.05"
                                         : "self-repair-scale=1e-05")),
        rms_(layer.Pass("target-rms=1.0")),
        proportion_(layer.Pass("dropout-proportion=0.5")),
        continuous_(layer.Bool("dropout-per-dim-continuous", false)),
        per_dim_(layer.Bool("dropout-per-dim", false)),
        log_stddev_(layer.Bool("add-log-stddev", false)) {}

  bool log_stddev() const { return log_stddev_; }

  // Statistics are shared by blocks of `filters` columns, unless that is 0.
  void Add(std::string_view word, int32_t filters = 0) {
    const std::string node = fmt::format("{}.{}", layer_.name(), word);
    const std::string block = filters > 0 ? fmt::format(" block-dim={}", filters) : "";
    const int32_t dim = layer_.OutputDim();
    if (word == "relu") return layer_.AddSameDim(node, "RectifiedLinear", block + repair_);
    if (word == "sigmoid") return layer_.AddSameDim(node, "Sigmoid", repair_);
    if (word == "tanh") return layer_.AddSameDim(node, "Tanh", repair_);
    if (word == "so") return layer_.AddSameDim(node, "ScaleAndOffset", filters > 0 ? block : " max-change=0.5");
    if (word == "renorm") {
      return layer_.Add(node, "Normalize", fmt::format("dim={}{} add-log-stddev={}", dim, rms_, log_stddev_),
                        dim + (log_stddev_ ? 1 : 0));
    }
    if (word == "dropout") {
      return layer_.AddSameDim(node, per_dim_ || continuous_ ? "GeneralDropout" : "Dropout",
                               proportion_ + (continuous_ ? " continuous=true" : ""));
    }
    if (!word.starts_with("batch")) Fail("'{}' cannot stand at that place in the layer's type", word);
    AddBatchNorm(layer_, node, word, block + rms_);
  }

 private:
  Layer& layer_;
  std::string repair_;
  std::string rms_;
  std::string proportion_;
  bool continuous_;
  bool per_dim_;
  bool log_stddev_;
};

void BasicLayer(Layer& layer, const Words& words) {
  Stages stages(layer, false);
  if (stages.log_stddev() && words.back() != "renorm") Fail("add-log-stddev needs a layer that ends in renorm");
  const std::string learning = layer.Pass("max-change=0.75 learning-rate-factor");
  const std::string linear_keys = WithOptions(layer, "ng-linear-options", " orthonormal-constraint=1.0" + learning);
  const int32_t dim = layer.Dim("dim", layer.InputDim()) - (stages.log_stddev() ? 1 : 0);
  if (const int32_t bottleneck = layer.Dim("bottleneck-dim", -1); bottleneck > 0) {
    AddLinearMap(layer, layer.name() + ".linear", "Linear", bottleneck, linear_keys);
  }
  AddLinearMap(layer, layer.name() + ".affine", "NaturalGradientAffine", dim,
               WithOptions(layer, "ng-affine-options", learning + layer.Pass("bias-stddev l2-regularize")));
  for (const std::string_view word : words) stages.Add(word);
}

void ConvolutionLayer(Layer& layer, const Words& words) {
  Stages stages(layer, true);
  const int32_t height = layer.Dim("height-in");
  if (layer.InputDim() % height != 0) {
    Fail("height-in={} does not divide the input's dimension {}", height, layer.InputDim());
  }
  int32_t filters = layer.InputDim() / height;
  if (layer.Dim("num-filters-in", filters) != filters)
    Fail("the input has {} filters; leave num-filters-in out", filters);
  const std::string shape = layer.Pass(
      "num-filters-out height-in height-out height-subsample-out=1 height-offsets time-offsets required-time-offsets");
  const std::string training = ConvolutionTrainingKeys(layer);
  for (const std::string_view word : words) {
    if (word == "noconv") continue;
    if (word != "conv") {
      stages.Add(word, filters);
      continue;
    }
    const std::string keys = fmt::format("num-filters-in={}{}{}", filters, shape, training);
    filters = layer.Dim("num-filters-out");
    layer.Add(layer.name() + ".conv", "TimeHeightConvolution", keys, DimProduct(filters, layer.Dim("height-out")));
  }
}

void AttentionLayer(Layer& layer, const Words& words) {
  Stages stages(layer, false);
  const int32_t heads = layer.Dim("num-heads", 1);
  const int32_t key_dim = layer.Dim("key-dim");
  const int32_t value_dim = layer.Dim("value-dim");
  const int32_t positions = layer.Int("num-left-inputs", 0) + 1 + layer.Int("num-right-inputs", 0);
  layer.Has("dim");  // Kaldi takes it, to no effect.
  AddLinearMap(
      layer, layer.name() + ".affine", "NaturalGradientAffine", DimProduct(heads, 2 * key_dim + value_dim + positions),
      WithOptions(layer, "ng-affine-options", layer.Pass("max-change=0.75 learning-rate-factor l2-regularize")));
  for (const std::string_view word : words) {
    if (word != "attention") {
      stages.Add(word);
      continue;
    }
    const float scale = layer.Real("key-scale", 0);
    layer.Add(layer.name() + ".attention", "RestrictedAttention",
              fmt::format("key-scale={}", scale != 0 ? scale : 1 / std::sqrt(key_dim)) +
                  layer.Pass("num-heads=1 key-dim value-dim num-left-inputs num-right-inputs num-left-inputs-required "
                             "num-right-inputs-required time-stride=1 output-context=true"),
              DimProduct(heads, value_dim + (layer.Bool("output-context", true) ? positions : 0)));
  }
}

}  // namespace

bool ExpandFamilyLayer(Layer& layer) {
  Words words = Split(layer.type(), '-');
  if (words.size() < 2 || words.back() != "layer") return false;
  words.pop_back();
  if (!std::all_of(words.begin(), words.end(), Stages::Knows)) return false;
  const auto has = [&](std::string_view word) { return std::find(words.begin(), words.end(), word) != words.end(); };
  if (has("conv") || has("noconv")) {
    ConvolutionLayer(layer, words);
  } else if (has("attention")) {
    AttentionLayer(layer, words);
  } else {
    BasicLayer(layer, words);
  }
  return true;
}

std::vector<std::string_view> FamilyLayerTypes() {
  return {"relu-batchnorm-layer", "relu-batchrenorm-layer",    "relu-batchnorm-dropout-layer",
          "relu-renorm-layer",    "conv-relu-batchnorm-layer", "attention-relu-batchnorm-layer"};
}

}  // namespace doppio::nnet3
