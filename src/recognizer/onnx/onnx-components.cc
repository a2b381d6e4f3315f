// Components that are linear in test mode are measured, by running them on probes, so that they need no code here.

#include "recognizer/onnx/onnx-components.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "nnet3/component/convolution.h"
#include "nnet3/component/simple.h"
#include "nnet3/plan/executor.h"

namespace doppio::recognizer {
namespace {

constexpr float kProbe = 1 << 20;  // So large that subtracting the bias costs no precision.

bool IsAmong(std::string_view type, std::string_view types) {
  type = type.substr(0, type.rfind("Component"));
  const std::vector<std::string_view> list = SplitWords(types);
  return std::find(list.begin(), list.end(), type) != list.end();
}

// A row of output for each row of spliced input.
Matrix Responses(const Component& component, const Matrix& spliced) {
  Nnet nnet;
  nnet.Edit([&](std::vector<nnet3::Node>& nodes, std::vector<NamedComponent>& components) {
    components.push_back({"c", component.Clone()});
    nodes = {nnet3::ParseNode(ConfigLine(fmt::format("input-node name=input dim={}", component.InputDim()))),
             nnet3::ParseNode(ConfigLine("component-node name=c component=c input=input")),
             nnet3::ParseNode(ConfigLine("output-node name=output input=c"))};
  });
  const std::vector<int32_t> offsets = component.Pattern().offsets;
  std::vector<int32_t> times = offsets;
  std::sort(times.begin(), times.end());
  const int32_t dim = component.InputDim();
  Matrix input(static_cast<int32_t>(times.size()) * spliced.rows(), dim);
  for (size_t k = 0; k < offsets.size(); ++k) {
    const auto frame = static_cast<int32_t>(std::find(times.begin(), times.end(), offsets[k]) - times.begin());
    for (int32_t n = 0; n < spliced.rows(); ++n) {
      std::copy_n(spliced.Row(n).data() + k * dim, dim, input.Row(frame * spliced.rows() + n).data());
    }
  }
  nnet3::Executor executor(nnet);
  executor.Prepare({.inputs = {{"input", times}}, .outputs = {{"output", {0}}}}, spliced.rows());
  Upload(input, executor.Input("input"));
  executor.Forward();
  return Download(executor.Output("output"));
}

std::string AddBias(std::span<const float> bias, const std::string& value, OnnxGraph& graph) {
  if (std::all_of(bias.begin(), bias.end(), [](float b) { return b == 0; })) return value;
  return graph.Op("Add", {value, graph.Floats(bias, {std::ssize(bias)})});
}

// The last probe is zero, and gives the bias. Each other one gives a row of the result.
Matrix Slopes(const Matrix& responses) {
  Matrix slopes(responses.rows() - 1, responses.cols());
  for (int32_t r = 0; r < slopes.rows(); ++r) {
    for (int32_t c = 0; c < slopes.cols(); ++c) slopes(r, c) = (responses(r, c) - responses(slopes.rows(), c)) / kProbe;
  }
  return slopes;
}

std::string PerElement(const Component& component, const std::string& input, OnnxGraph& graph) {
  Matrix probes(2, component.InputDim());
  std::fill_n(probes.data(), probes.cols(), kProbe);
  const Matrix responses = Responses(component, probes);
  const Matrix scales = Slopes(responses);
  const bool scaled = scales != Matrix(1, scales.cols(), 1);
  return AddBias(responses.Row(1),
                 scaled ? graph.Op("Mul", {input, graph.Floats(scales.values(), {scales.cols()})}) : input, graph);
}

std::string Affine(const Component& component, const std::string& input, OnnxGraph& graph) {
  const auto dim = static_cast<int32_t>(component.InputDim() * component.Pattern().offsets.size());
  Matrix probes(dim + 1, dim);
  for (int32_t i = 0; i < dim; ++i) probes(i, i) = kProbe;
  const Matrix responses = Responses(component, probes);
  const std::string weights = graph.Floats(Slopes(responses).values(), {dim, component.OutputDim()});
  return AddBias(responses.Row(dim), graph.Op("MatMul", {input, weights}), graph);
}

std::string Permutation(const Component& component, const std::string& input, OnnxGraph& graph) {
  Matrix columns(1, component.InputDim());
  std::iota(columns.values().begin(), columns.values().end(), 0.0F);
  columns = Responses(component, columns);
  return graph.Op("Gather", {input, graph.Integers({columns.values().begin(), columns.values().end()})},
                  {{"axis", {2}}});
}

std::string Normalization(const nnet3::NormalizeComponent::Record& record, const std::string& input, OnnxGraph& graph) {
  const std::string blocks = graph.Op("Reshape", {input, graph.Integers({0, 0, -1, record.block_dim})});
  const std::string squares = graph.Op("ReduceSum", {graph.Op("Mul", {blocks, blocks}), graph.Integers({3})});
  const std::string mean = graph.Op("Mul", {squares, graph.Scalar(1 / static_cast<float>(record.block_dim))});
  const std::string rms = graph.Op("Sqrt", {graph.Op("Max", {mean, graph.Scalar(0x1p-66F)})});
  std::string result = graph.Op("Mul", {graph.Op("Div", {blocks, rms}), graph.Scalar(record.target_rms)});
  if (record.add_log_stddev) result = graph.Op("Concat", {result, graph.Op("Log", {rms})}, {{"axis", {3}}});
  return graph.Op("Reshape", {result, graph.Integers({0, 0, -1})});
}

// Each frame becomes an image of time offsets by heights, with a channel for each filter.
std::string Convolution(const nnet3::TimeHeightConvolutionComponent& component, const std::string& input,
                        OnnxGraph& graph) {
  const auto record = component.ToRecord();
  const std::vector<int32_t> times = component.Pattern().offsets;
  const int32_t last_start = (record.height_out - 1) * record.height_subsample;
  int32_t low = 0;
  int32_t high = record.height_in - 1 - last_start;
  for (const auto& [time, height] : record.offsets.pairs) {
    low = std::min(low, height);
    high = std::max(high, height);
  }
  const int64_t span = high - low + 1;
  const int64_t width = std::ssize(times);
  Vector kernel(int64_t{record.filters_out} * record.filters_in * width * span);
  for (int32_t k = 0; k < std::ssize(record.offsets.pairs); ++k) {
    const auto [time, height] = record.offsets.pairs[k];
    const int64_t place = (std::find(times.begin(), times.end(), time) - times.begin()) * span + height - low;
    for (int32_t out = 0; out < record.filters_out; ++out) {
      for (int32_t in = 0; in < record.filters_in; ++in) {
        kernel[(out * record.filters_in + in) * width * span + place] = record.weights(out, k * record.filters_in + in);
      }
    }
  }
  const std::string images =
      graph.Op("Reshape", {input, graph.Integers({-1, width, record.height_in, record.filters_in})});
  const std::string convolved = graph.Op(
      "Conv",
      {graph.Op("Transpose", {images}, {{"perm", {0, 3, 1, 2}}}),
       graph.Floats(kernel, {record.filters_out, record.filters_in, width, span}),
       graph.Floats(record.bias, {record.filters_out})},
      {{"pads", {0, -low, 0, last_start + high - (record.height_in - 1)}}, {"strides", {1, record.height_subsample}}});
  const std::string leading = graph.Op("Slice", {graph.Op("Shape", {input}), graph.Integers({0}), graph.Integers({2})});
  return graph.Op("Reshape", {graph.Op("Transpose", {convolved}, {{"perm", {0, 2, 3, 1}}}),
                              graph.Op("Concat", {leading, graph.Integers({component.OutputDim()})}, {{"axis", {0}}})});
}

}  // namespace

std::string AddOnnxComponent(const Component& component, const std::string& input, OnnxGraph& graph) {
  const std::string_view type = component.Type();
  if (type == "RectifiedLinearComponent") return graph.Op("Relu", {input});
  if (IsAmong(type, "Sigmoid Tanh Softmax LogSoftmax"))
    return graph.Op(type.substr(0, type.find("Component")), {input});
  if (IsAmong(type,
              "BatchNorm BatchRenorm NoOp Dropout GeneralDropout SpecAugment SpecAugmentTimeMask FixedScale FixedBias "
              "ScaleAndOffset PerElementScale PerElementOffset NaturalGradientPerElementScale BackpropTruncation "
              "ClipGradient")) {
    return PerElement(component, input, graph);
  }
  if (IsAmong(type,
              "Affine NaturalGradientAffine Linear Tdnn FixedAffine BlockAffine RepeatedAffine "
              "NaturalGradientRepeatedAffine SumBlock SumGroup Convolution")) {
    return Affine(component, input, graph);
  }
  if (type == "PermuteComponent") return Permutation(component, input, graph);
  if (const auto* typed = dynamic_cast<const nnet3::NormalizeComponent*>(&component))
    return Normalization(typed->ToRecord(), input, graph);
  if (const auto* typed = dynamic_cast<const nnet3::TimeHeightConvolutionComponent*>(&component)) {
    if (!typed->Pattern().optional_offsets.empty()) {
      Fail(ErrorKind::kUnsupported, "some of its time offsets are optional, which cannot be exported to ONNX");
    }
    return Convolution(*typed, input, graph);
  }
  Fail(ErrorKind::kUnsupported, "a {} cannot be exported to ONNX", type);
}

}  // namespace doppio::recognizer
