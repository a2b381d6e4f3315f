// Layers of one fixed form. The order of a layer's components is Kaldi's, because it fixes which random numbers each
// one starts from.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "base/text.h"
#include "nnet3/xconfig/layer.h"

namespace doppio::nnet3 {
namespace {

void InputLayer(Layer& layer) {
  const int32_t known = layer.name() == "input" ? layer.scope().options.feat_dim : 0;
  const int32_t dim = layer.Dim("dim", known);
  if (known != 0 && dim != known) Fail("dim={}, but the features have dimension {}; leave the key out", dim, known);
  layer.IncludeInInit(true);
  layer.AddLine(fmt::format("input-node name={} dim={}", layer.name(), dim));
  layer.DefineNode(layer.name(), dim);
}

void PlainOutput(Layer& layer) {
  layer.Has("dim");  // Kaldi takes it, to no effect.
  const int32_t delay = layer.Int("output-delay", 0);
  layer.AddLine(fmt::format("output-node name={} input={} objective={}", layer.name(),
                            delay == 0 ? layer.output() : fmt::format("Offset({}, {})", layer.output(), delay),
                            layer.Text("objective-type", "linear")));
}

void OutputLayer(Layer& layer) {
  const int32_t known = layer.scope().options.num_targets;
  const int32_t dim = layer.Has("dim") && known != 0 ? known : layer.Dim("dim", known != 0 ? known : layer.InputDim());
  const std::string learning = layer.Pass("learning-rate-factor l2-regularize");
  const float constraint = layer.Real("orthonormal-constraint", 1);
  const std::string linear_keys =
      WithOptions(layer, "ng-linear-options",
                  fmt::format(" orthonormal-constraint={} param-stddev={} max-change=0.75{}", constraint,
                              std::abs(constraint) / std::sqrt(layer.InputDim()), learning));
  if (const int32_t bottleneck = layer.Dim("bottleneck-dim", -1); bottleneck > 0) {
    AddLinearMap(layer, layer.name() + ".linear", "Linear", bottleneck, linear_keys);
  }
  AddLinearMap(
      layer, layer.name() + ".affine", "NaturalGradientAffine", dim,
      WithOptions(layer, "ng-affine-options", learning + layer.Pass("max-change=1.5 param-stddev=0 bias-stddev=0")));
  if (layer.Bool("include-log-softmax", true)) layer.AddSameDim(layer.name() + ".log-softmax", "LogSoftmax");
  PlainOutput(layer);
}

void AddFixedAffine(Layer& layer, const std::string& file, int32_t dim) {
  const std::string start = fmt::format("component name={} type=FixedAffineComponent", layer.name());
  const bool plain = file.find_first_of(" \t=") == std::string::npos;
  layer.AddLine(fmt::format("{} matrix={}", start, plain ? file : '"' + file + '"'),
                fmt::format("{} input-dim={} output-dim={}", start, layer.InputDim(), dim));
  layer.AddNode(layer.name(), layer.name(), layer.Input(), dim);
}

void FixedAffineLayer(Layer& layer) {
  if (!layer.Has("affine-transform-file")) Fail("the key 'affine-transform-file' is missing");
  const int32_t delay = layer.Int("delay", 0);
  if (layer.Bool("write-init-config", true)) {
    const std::string input = delay == 0 ? layer.Input() : fmt::format("Offset({}, {})", layer.Input(), delay);
    layer.scope().result.init.push_back({"output-node name=output input=" + input, ""});
  }
  AddFixedAffine(layer, layer.Text("affine-transform-file"), layer.Dim("dim", layer.InputDim()));
}

// Undoes the liftering and the cosine transform of MFCCs, which leaves log filterbank energies.
void IdctLayer(Layer& layer) {
  constexpr int32_t kLargest = 4096;
  const int32_t dim = layer.Dim("dim", layer.InputDim());
  const int32_t cepstra = layer.InputDim();
  if (cepstra > kLargest) Fail("the input has dimension {}, which is too large for MFCCs", cepstra);
  if (dim > kLargest) Fail("dim={} is too large for a filterbank", dim);
  const double lifter = layer.Real("cepstral-lifter", 22);
  Matrix transform(dim, cepstra + 1);
  for (int32_t k = 0; k < cepstra; ++k) {
    const double lift = lifter == 0 ? 1 : 1 + 0.5 * lifter * std::sin(std::numbers::pi * k / lifter);
    const double scale = std::sqrt((k == 0 ? 1.0 : 2.0) / dim) / lift;
    for (int32_t bin = 0; bin < dim; ++bin) {
      transform(bin, k) = static_cast<float>(scale * std::cos(std::numbers::pi / dim * (bin + 0.5) * k));
    }
  }
  const std::string file = layer.Text("affine-transform-file", layer.scope().folder + "/" + layer.name() + ".mat");
  layer.scope().result.matrices.emplace_back(file, std::move(transform));
  layer.IncludeInInit(layer.Bool("include-in-init", false));
  AddFixedAffine(layer, file, dim);
}

void LinearComponent(Layer& layer) {
  AddLinearMap(layer, layer.name(), "Linear", layer.Dim("dim", layer.InputDim()),
               layer.Pass("orthonormal-constraint max-change=0.75 l2-regularize param-stddev learning-rate-factor"));
}

// Kaldi's affine-layer takes learning-rate-factor and drops it. Here it has its effect.
void AffineLayer(Layer& layer) {
  // The component's own default is rounded differently, and would change the last bit of the weights.
  const std::string stddev =
      layer.type() == "affine-layer" ? fmt::format("param-stddev={}", 1 / std::sqrt(layer.InputDim())) : "param-stddev";
  const std::string keys = layer.Pass(
      "max-change=0.75 l2-regularize learning-rate-factor bias-mean bias-stddev orthonormal-constraint " + stddev);
  AddLinearMap(layer, layer.name(), "NaturalGradientAffine", layer.Dim("dim", layer.InputDim()),
               WithOptions(layer, "ng-affine-options", keys));
}

void PerElementLayer(Layer& layer) {
  layer.AddSameDim(layer.name(),
                   layer.type() == "scale-component" ? "NaturalGradientPerElementScale" : "PerElementOffset",
                   layer.Pass("max-change=0.75 l2-regularize learning-rate-factor param-mean param-stddev"));
}

void RenormComponent(Layer& layer) { layer.AddSameDim(layer.name(), "Normalize", layer.Pass("target-rms=1.0")); }

// The mean of the input's blocks, which after a convolution is each filter's mean over the heights.
void ChannelAverageLayer(Layer& layer) {
  const int32_t dim = layer.Dim("dim");
  if (layer.InputDim() % dim != 0) Fail("dim={} does not divide the input's dimension {}", dim, layer.InputDim());
  AddLinearMap(layer, layer.name(), "SumBlock", dim,
               fmt::format(" scale={}", static_cast<double>(dim) / layer.InputDim()));
}

void BatchNormComponent(Layer& layer) {
  layer.IncludeInInit(layer.Bool("include-in-init", false));
  AddBatchNorm(layer, layer.name(), Split(layer.type(), '-')[0], layer.Pass("target-rms=1.0"));
}

void NoOpComponent(Layer& layer) { layer.AddSameDim(layer.name(), "NoOp"); }

void SequenceReverseComponent(Layer& layer) { layer.AddSameDim(layer.name(), "SequenceReverse"); }

void DimRangeComponent(Layer& layer) {
  layer.AddRange(layer.name(), layer.Input(), layer.Int("dim-offset", 0), layer.Dim("dim"));
}

void SpecAugmentComponent(Layer& layer) {
  layer.AddSameDim(layer.name(), "SpecAugment",
                   layer.Pass("policy freq-masks freq-max-proportion freq-max-bins time-masks time-max-proportion "
                              "time-max-frames time-masks-per-frame mask-value mask-fill probability time-warp "
                              "sampling"));
}

void SpecAugmentLayer(Layer& layer) {
  layer.IncludeInInit(layer.Bool("include-in-init", false));
  layer.AddSameDim(layer.name() + ".freq-mask", "GeneralDropout",
                   fmt::format(" specaugment-max-proportion={}", layer.Real("freq-max-proportion", 0.5F)));
  layer.AddSameDim(layer.name() + ".time-mask", "SpecAugmentTimeMask",
                   fmt::format(" zeroed-proportion={}{}", layer.Real("time-zeroed-proportion", 0.2F),
                               layer.Pass("time-mask-max-frames=20")));
}

// The input, its first difference and its second, normalized. Kaldi cannot sum a node at two scales, so the negative
// terms read it under another name. An input that can have none is left to ExportForKaldi.
void DeltaLayer(Layer& layer) {
  const int32_t dim = DimProduct(layer.InputDim(), 3);
  std::string copy = layer.Input();
  if (layer.scope().node_dims.contains(copy) && !layer.scope().ranges.contains(copy)) {
    copy = layer.name() + ".copy";
    layer.AddRange(copy, layer.Input(), 0, layer.InputDim());
  }
  layer.Add(layer.name() + ".differences", "NoOp", fmt::format("dim={}", dim), dim,
            fmt::format("Append({0}, Sum(Scale(-1, Offset({1}, -1)), Offset({0}, 1)), "
                        "Sum(Offset({0}, -2), Offset({0}, 2), Scale(-2, {1})))",
                        layer.Input(), copy));
  AddBatchNorm(layer, layer.name(), layer.Text("norm", "batchnorm"));
}

void CombineFeatureMapsLayer(Layer& layer) {
  const int32_t height = layer.Dim("height");
  const std::array filters{layer.Dim("num-filters1"), layer.Dim("num-filters2"),
                           std::max(layer.Int("num-filters3", 0), 0)};
  const int32_t dim = DimProduct(height, filters[0] + filters[1] + filters[2]);
  if (dim != layer.InputDim()) {
    Fail("the filters times the height make {}, but the input has dimension {}", dim, layer.InputDim());
  }
  std::vector<int32_t> columns;
  for (int32_t h = 0; h < height; ++h) {
    int32_t block = 0;
    for (const int32_t count : filters) {
      for (int32_t f = 0; f < count; ++f) columns.push_back(block + h * count + f);
      block += height * count;
    }
  }
  layer.Add(layer.name(), "Permute", "column-map=" + Join(columns, ","), dim);
}

void StatsLayer(Layer& layer) {
  const std::string config = layer.Text("config");
  const size_t open = std::min(config.find('('), config.size());
  const std::string_view kinds = std::string_view(config).substr(0, open);
  const bool stddev = kinds.starts_with("mean+stddev");
  const bool count = kinds.ends_with("+count");
  std::vector<int32_t> numbers;
  if (config.ends_with(')') && open < config.size()) {
    for (const std::string_view item :
         Split(std::string_view(config).substr(open + 1, config.size() - open - 2), ':')) {
      numbers.push_back(std::clamp(ParseNumber<int32_t>(item).value_or(-1 << 30), -1 << 30, 1 << 30));
    }
  }
  if (kinds != fmt::format("mean{}{}", stddev ? "+stddev" : "", count ? "+count" : "") || numbers.size() != 4 ||
      numbers[0] > 0 || numbers[0] == -1 << 30 || numbers[1] < 1 || numbers[2] < 1 || numbers[3] < 0) {
    Fail(
        "config={} is not like mean+stddev(-99:3:9:99), which gives the left context, the input's period, the "
        "output's period and the right context",
        Printable(config));
  }
  const auto [left, input_period, period, right] = std::array{-numbers[0], numbers[1], numbers[2], numbers[3]};
  const int32_t moments = DimProduct(layer.InputDim(), stddev ? 2 : 1);
  const int32_t dim = moments + (count ? 1 : 0);
  if (layer.Dim("dim", dim) != dim) Fail("the statistics have dimension {}; leave the key 'dim' out", dim);
  layer.Add(fmt::format("{}-extraction-{}-{}", layer.name(), left, right), "StatisticsExtraction",
            fmt::format("input-dim={} input-period={} output-period={} include-variance={}", layer.InputDim(),
                        input_period, period, stddev),
            moments + 1);
  layer.Add(fmt::format("{}-pooling-{}-{}", layer.name(), left, right), "StatisticsPooling",
            fmt::format("input-dim={} input-period={} left-context={} right-context={} num-log-count-features={} "
                        "output-stddevs={}",
                        moments + 1, period, left, right, count ? 1 : 0, stddev),
            dim);
  layer.SetOutput(fmt::format("Round({}, {})", layer.output(), period));
}

void TdnnfLayer(Layer& layer) {
  const std::string& name = layer.name();
  const int32_t dim = layer.Dim("dim");
  const int32_t stride = layer.Int("time-stride", 1);
  const float bypass = layer.Real("bypass-scale", 0.66F);
  if (bypass != 0 && dim != layer.InputDim()) {
    Fail("the bypass needs dim={} to equal the input's dimension {}; change one, or set bypass-scale=0", dim,
         layer.InputDim());
  }
  const std::string context = layer.Text("context", "default");
  if (context != "default" && context != "shift-left" && context != "left-only" && context != "none") {
    Fail("context={}, but it must be default, shift-left, left-only or none", Printable(context));
  }
  const bool spliced = stride != 0 && context != "none";
  const std::string first = spliced ? fmt::format("{},0", -stride) : "0";
  std::string second = context == "shift-left" ? first : "0";
  if (spliced && context == "default") second = fmt::format("0,{}", stride);

  const std::string learning = layer.Pass("l2-regularize max-change=0.75");
  AddLinearMap(layer, name + ".linear", "Tdnn", layer.Dim("bottleneck-dim"),
               learning + " use-bias=false orthonormal-constraint=-1 time-offsets=" + first);
  AddLinearMap(layer, name + ".affine", "Tdnn", dim, learning + " time-offsets=" + second);
  layer.AddSameDim(name + ".relu", "RectifiedLinear", layer.Pass("self-repair-scale=1e-05"));
  const std::string norm = layer.Text("norm", "batchnorm");
  AddBatchNorm(layer, name + "." + norm, norm);
  if (layer.Real("dropout-proportion", -1) != -1) {
    layer.AddSameDim(name + ".dropout", "GeneralDropout", layer.Pass("dropout-proportion") + " continuous=true");
  }
  if (bypass == 0) return;
  layer.Add(name + ".noop", "NoOp", fmt::format("dim={}", dim), dim,
            fmt::format("Sum(Scale({}, {}), {})", bypass, layer.Input(), layer.output()));
}

void PrefinalLayer(Layer& layer) {
  const std::string& name = layer.name();
  const std::string learning = layer.Pass("l2-regularize max-change=0.75");
  const std::string norm = layer.Text("norm", "batchnorm");
  AddLinearMap(layer, name + ".affine", "NaturalGradientAffine", layer.Dim("big-dim"), learning);
  layer.AddSameDim(name + ".relu", "RectifiedLinear", layer.Pass("self-repair-scale=1e-05"));
  AddBatchNorm(layer, name + "." + norm + "1", norm);
  AddLinearMap(layer, name + ".linear", "Linear", layer.Dim("small-dim"), learning + " orthonormal-constraint=-1");
  AddBatchNorm(layer, name + "." + norm + "2", norm);
}

struct LayerType {
  std::string_view name;
  void (*expand)(Layer&);
};

constexpr auto kTypes = std::to_array<LayerType>({
    {"input", InputLayer},
    {"output", PlainOutput},
    {"output-layer", OutputLayer},
    {"fixed-affine-layer", FixedAffineLayer},
    {"idct-layer", IdctLayer},
    {"linear-component", LinearComponent},
    {"affine-layer", AffineLayer},
    {"affine-component", AffineLayer},
    {"scale-component", PerElementLayer},
    {"offset-component", PerElementLayer},
    {"renorm-component", RenormComponent},
    {"batchnorm-component", BatchNormComponent},
    {"batchrenorm-component", BatchNormComponent},
    {"no-op-component", NoOpComponent},
    {"sequence-reverse-component", SequenceReverseComponent},
    {"dim-range-component", DimRangeComponent},
    {"spec-augment-component", SpecAugmentComponent},
    {"spec-augment-layer", SpecAugmentLayer},
    {"delta-layer", DeltaLayer},
    {"combine-feature-maps-layer", CombineFeatureMapsLayer},
    {"stats-layer", StatsLayer},
    {"tdnnf-layer", TdnnfLayer},
    {"prefinal-layer", PrefinalLayer},
    {"res-block", ResBlock},
    {"res2-block", Res2Block},
    {"channel-average-layer", ChannelAverageLayer},
});

}  // namespace

bool ExpandFeedForwardLayer(Layer& layer) {
  for (const LayerType& type : kTypes) {
    if (type.name != layer.type()) continue;
    type.expand(layer);
    return true;
  }
  return false;
}

std::vector<std::string_view> FeedForwardLayerTypes() {
  std::vector<std::string_view> names;
  names.reserve(kTypes.size());
  for (const LayerType& type : kTypes) names.push_back(type.name);
  return names;
}

}  // namespace doppio::nnet3
