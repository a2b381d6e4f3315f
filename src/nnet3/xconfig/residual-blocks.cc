// Residual blocks: two 3 x 3 convolutions, or one between two 1 x 1 convolutions with fewer filters, and a bypass.

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "nnet3/xconfig/layer.h"

namespace doppio::nnet3 {
namespace {

// Adds the numbered stages of a block, and keeps the shape of the latest.
class ResidualStages {
 public:
  struct Convolution {
    int32_t filters;
    bool wide;  // 3 x 3, or else 1 x 1.
  };

  ResidualStages(Layer& layer, int32_t height, int32_t filters)
      : layer_(layer),
        height_(height),
        filters_(filters),
        padding_(layer.Bool("allow-zero-padding", true) ? " required-time-offsets=0" : "") {
    layer.Has("self-repair-lower-threshold3");  // Known even without a third stage.
  }

  std::vector<Convolution> Convolutions() const {
    const int32_t filters = layer_.Dim("num-filters");
    const int32_t narrow = layer_.Dim("num-bottleneck-filters", -1);
    if (narrow < 0) return {{filters, true}, {filters, true}};
    return {{narrow, false}, {narrow, true}, {filters, false}};
  }

  // A stage whose columns share their settings or statistics across heights.
  void AddBlockwise(std::string_view stage, int32_t number, std::string_view type, const std::string& keys = "") {
    layer_.AddSameDim(Name(stage, number), type, fmt::format(" block-dim={}{}", filters_, keys));
  }

  void AddRelu(int32_t number) {
    const float threshold = layer_.Real(fmt::format("self-repair-lower-threshold{}", number), 0.05F);
    AddBlockwise("relu", number, "RectifiedLinear",
                 layer_.Pass("self-repair-scale=2e-05") + fmt::format(" self-repair-lower-threshold={}", threshold));
  }

  void AddNorm(int32_t number) {
    const std::string norm = layer_.Text("norm", "batchnorm");
    AddBatchNorm(layer_, Name(norm, number), norm, fmt::format(" block-dim={}", filters_));
  }

  // The periods are the distances between the taps of a wide one.
  void AddConvolution(const std::string& node, Convolution shape, int32_t height_out, int32_t time_period,
                      int32_t height_period) {
    const std::string offsets = shape.wide ? fmt::format("time-offsets=-{0},0,{0} height-offsets=-{1},0,{1}{2}",
                                                         time_period, height_period, padding_)
                                           : "time-offsets=0 height-offsets=0";
    const std::string keys =
        fmt::format("height-in={} height-out={} height-subsample-out={} num-filters-in={} num-filters-out={} {}",
                    height_, height_out, height_ > height_out ? 2 : 1, filters_, shape.filters, offsets);
    layer_.Add(node, "TimeHeightConvolution", keys + ConvolutionTrainingKeys(layer_),
               DimProduct(height_out, shape.filters));
    height_ = height_out;
    filters_ = shape.filters;
  }

  std::string Name(std::string_view stage, int32_t number) const {
    return fmt::format("{}.{}{}", layer_.name(), stage, number);
  }

 private:
  Layer& layer_;
  int32_t height_;
  int32_t filters_;
  std::string padding_;
};

}  // namespace

// Each stage is a rectifier, a normalization and a convolution.
void ResBlock(Layer& layer) {
  const int32_t height = layer.Dim("height");
  const int32_t filters = layer.Dim("num-filters");
  if (DimProduct(height, filters) != layer.InputDim()) {
    Fail("height={} times num-filters={} is not the input's dimension {}", height, filters, layer.InputDim());
  }
  const std::string source = layer.Text("bypass-source", "noop");
  if (source != "noop" && source != "input" && source != "relu" && source != "batchnorm") {
    Fail("bypass-source={}, but it must be noop, input, relu or batchnorm", Printable(source));
  }
  ResidualStages stages(layer, height, filters);
  std::string bypass = layer.Input();
  int32_t number = 0;
  for (const ResidualStages::Convolution& shape : stages.Convolutions()) {
    ++number;
    stages.AddRelu(number);
    if (number == 1 && source == "relu") bypass = layer.output();
    stages.AddNorm(number);
    if (number == 1 && source == "batchnorm") bypass = layer.output();
    stages.AddConvolution(stages.Name("conv", number), shape, height, layer.Dim("time-period", 1),
                          layer.Dim("height-period", 1));
  }
  if (source != "noop") return layer.SetOutput(Pair("Sum", layer.output(), bypass));
  layer.SetOutput(Pair("Sum", bypass, layer.output()));
  layer.AddSameDim(layer.name() + ".noop", "NoOp");
}

// Each stage is a convolution, a normalization with a learned scale and offset, and a rectifier. The bypass joins
// before the last rectifier, through a 1 x 1 convolution if the block changes the shape.
void Res2Block(Layer& layer) {
  const int32_t height = layer.Dim("height", layer.Has("height-in") ? -1 : 0);
  const int32_t height_in = layer.Dim("height-in", height);
  const int32_t height_out = layer.Dim("height-out", std::max(height, 0));
  if (layer.InputDim() % height_in != 0) {
    Fail("the height {} does not divide the input's dimension {}", height_in, layer.InputDim());
  }
  const int32_t filters_in = layer.InputDim() / height_in;
  const int32_t filters_out = layer.Dim("num-filters");
  const int32_t period = layer.Dim("time-period", 1);
  const bool halves = height_in > height_out;
  const bool reshapes = height_in != height_out || filters_in != filters_out;
  const std::string bypass = reshapes ? layer.name() + ".conv_bypass" : layer.Input();

  ResidualStages stages(layer, height_in, filters_in);
  const std::vector<ResidualStages::Convolution> shapes = stages.Convolutions();
  if (halves && shapes[0].wide && period % 2 != 0) {
    Fail("time-period={} must be even, because a block that halves the height starts at half of it", period);
  }
  for (int32_t number = 1; number <= std::ssize(shapes); ++number) {
    stages.AddConvolution(stages.Name("conv", number), shapes[number - 1], height_out,
                          halves && number == 1 ? period / 2 : period, 1);
    stages.AddNorm(number);
    stages.AddBlockwise("scaleoffset", number, "ScaleAndOffset");
    if (number == std::ssize(shapes)) layer.SetOutput(Pair("Sum", layer.output(), bypass));
    stages.AddRelu(number);
  }
  if (!reshapes) return;
  const std::string output = layer.output();
  layer.SetOutput(layer.Input());
  ResidualStages(layer, height_in, filters_in).AddConvolution(bypass, {filters_out, false}, height_out, 1, 1);
  layer.SetOutput(output);
}

}  // namespace doppio::nnet3
