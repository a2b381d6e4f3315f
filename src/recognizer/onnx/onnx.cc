// Every node becomes a value [batch, frames, columns] on an even grid of times, whose ends are fixed distances from the
// ends of the input. A time offset is then a slice with constant bounds, whatever the number of frames, and subsampled
// layers stay subsampled.

#include "recognizer/onnx/onnx.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/error.h"
#include "nnet3/model/operations.h"
#include "recognizer/onnx/onnx-components.h"

namespace doppio::recognizer {
namespace {

using Kind = nnet3::Expression::Kind;

// For T input frames, the times first, first + step, ... that are at most T - 1 + last. The step divides last - first.
struct Grid {
  int64_t first = 0;
  int64_t last = 0;
  int64_t step = 1;

  Grid Shifted(int32_t offset) const { return {first + offset, last + offset, step}; }
  Grid With(Grid other) const {
    return {std::min(first, other.first), std::max(last, other.last),
            std::gcd(std::gcd(step, other.step), first - other.first)};
  }
};

struct Value {
  std::string name;
  bool timeless = false;  // It has one frame, which stands for all: an i-vector, a constant, or what comes from them.
};

class Converter {
 public:
  Converter(const Nnet& nnet, OnnxGraph& graph)
      : nnet_(nnet), graph_(graph), grids_(nnet.nodes().size()), values_(grids_.size()) {}

  void Run(int32_t subsampling) {
    const int32_t output = nnet_.NodeIndex("output", nnet3::Node::Kind::kOutput);
    grids_[output] = Grid{0, 0, subsampling};
    for (auto stage = nnet_.stages().rbegin(); stage != nnet_.stages().rend(); ++stage) {
      for (const int32_t index : stage->nodes) {
        if (grids_[index]) WithContext(Describe(nnet_.nodes()[index]), [&] { NeedInputsOf(index, stage->recurrent); });
      }
    }
    AddFeatures();
    for (const Stage& stage : nnet_.stages()) {
      const int32_t index = stage.nodes[0];
      if (grids_[index] && index != input_) WithContext(Describe(nnet_.nodes()[index]), [&] { AddNode(index); });
    }
    graph_.AddOutput("output", {"batch", "output_frames", std::to_string(nnet_.nodes()[output].dim)},
                     Repeated(values_[output], *grids_[output]));
  }

 private:
  void NeedInputsOf(int32_t index, bool recurrent) {
    if (recurrent)
      Fail(ErrorKind::kUnsupported,
           "it is part of a recurrence, and only feed-forward networks can be exported to ONNX");
    if (nnet_.PatternOf(index).window) {
      Fail(ErrorKind::kUnsupported, "a {} cannot be exported to ONNX",
           nnet_.component(nnet_.nodes()[index].component).Type());
    }
    for (const int32_t offset : nnet_.PatternOf(index).offsets) {
      for (const nnet3::Expression& part : nnet_.nodes()[index].input) Need(part, grids_[index]->Shifted(offset));
    }
  }

  bool IsIvector(const nnet3::Expression& e) const {
    return e.kind == Kind::kName ? nnet_.nodes()[e.node].name == "ivector" : e.args.size() == 1 && IsIvector(e.args[0]);
  }

  void Need(const nnet3::Expression& e, Grid grid) {
    if (e.kind == Kind::kName) grids_[e.node] = grids_[e.node].value_or(grid).With(grid);
    const bool shifts = e.kind == Kind::kOffset && e.x_offset == 0;
    const bool holds = (e.kind == Kind::kReplaceT || e.kind == Kind::kRound) && IsIvector(e);
    if (!shifts && !holds && e.kind != Kind::kName && e.kind != Kind::kConst && e.kind != Kind::kSum) {
      Fail(ErrorKind::kUnsupported, "{} cannot be exported to ONNX", nnet3::ToString(e));
    }
    for (const nnet3::Expression& arg : e.args) Need(arg, grid.Shifted(shifts ? e.number : 0));
  }

  // The first and the last frame are repeated, to give the network its context.
  void AddFeatures() {
    input_ = nnet_.NodeIndex("input", nnet3::Node::Kind::kInput);
    const Grid grid = grids_[input_].emplace(grids_[input_].value_or(Grid()).With({0, 0, 1}));
    graph_.SetScope("input");
    graph_.AddInput("input", {"batch", "frames", std::to_string(nnet_.nodes()[input_].dim)});
    values_[input_] = {
        graph_.Op("Pad", {"input", graph_.Integers({0, -grid.first, 0, 0, grid.last, 0})}, {{"mode", {}, "edge"}})};
  }

  void AddNode(int32_t index) {
    const nnet3::Node& node = nnet_.nodes()[index];
    graph_.SetScope(node.name);
    if (node.kind == nnet3::Node::Kind::kInput) {
      if (node.name != "ivector")
        Fail(ErrorKind::kUnsupported, "only the inputs 'input' and 'ivector' can be exported to ONNX");
      graph_.AddInput("ivector", {"batch", std::to_string(node.dim)});
      values_[index] = {graph_.Op("Unsqueeze", {"ivector", graph_.Integers({1})}), true};
      return;
    }
    std::vector<Value> parts;
    for (const int32_t offset : nnet_.PatternOf(index).offsets) {
      for (const nnet3::Expression& part : node.input) parts.push_back(Evaluate(part, grids_[index]->Shifted(offset)));
    }
    Value& value = values_[index];
    if (parts.size() == 1) {
      value = parts[0];
    } else {
      std::vector<std::string> names;
      names.reserve(parts.size());
      for (const Value& part : parts) names.push_back(Repeated(part, *grids_[index]));
      value = {graph_.Op("Concat", names, {{"axis", {2}}})};
    }
    if (node.kind == nnet3::Node::Kind::kComponent)
      value.name = AddOnnxComponent(nnet_.component(node.component), value.name, graph_);
  }

  std::string Slice(const std::string& value, int64_t axis, int64_t begin, int64_t end, int64_t step = 1) {
    return graph_.Op("Slice", {value, graph_.Integers({begin}), graph_.Integers({end}), graph_.Integers({axis}),
                               graph_.Integers({step})});
  }

  std::string FramesOf(int32_t node, Grid wanted) {
    const Grid has = *grids_[node];
    const int64_t begin = (wanted.first - has.first) / has.step;
    const int64_t cut = (has.last - wanted.last) / has.step;
    if (begin == 0 && cut == 0 && wanted.step == has.step) return values_[node].name;
    return Slice(values_[node].name, 1, begin, cut == 0 ? std::numeric_limits<int64_t>::max() : -cut,
                 wanted.step / has.step);
  }

  // A grid has (T - 1 + last - first) / step + 1 frames.
  std::string Repeated(const Value& value, Grid grid) {
    if (!value.timeless) return value.name;
    const std::string shape = graph_.Op(
        "Add", {graph_.Op("Shape", {"input"}), graph_.Integers({0, grid.last - grid.first + grid.step - 1, 0})});
    const std::string dim = graph_.Integers({1, grid.step, nnet_.nodes()[input_].dim});
    return graph_.Op("Expand", {value.name, graph_.Op("Div", {shape, dim})});
  }

  Value Evaluate(const nnet3::Expression& e, Grid grid) {
    if (e.kind == Kind::kConst) return {graph_.Floats(Vector(e.dim, e.value), {1, 1, e.dim}), true};
    if (e.kind == Kind::kSum) {
      const Value a = Evaluate(e.args[0], grid);
      const Value b = Evaluate(e.args[1], grid);
      return {graph_.Op("Add", {a.name, b.name}), a.timeless && b.timeless};
    }
    if (e.kind != Kind::kName) return Evaluate(e.args[0], grid.Shifted(e.kind == Kind::kOffset ? e.number : 0));
    Value value = values_[e.node];
    if (!value.timeless) value.name = FramesOf(e.node, grid);
    if (e.dim != nnet_.nodes()[e.node].dim) value.name = Slice(value.name, 2, e.first_col, e.first_col + e.dim);
    if (e.value != 1) value.name = graph_.Op("Mul", {value.name, graph_.Scalar(e.value)});
    return value;
  }

  const Nnet& nnet_;
  OnnxGraph& graph_;
  int32_t input_ = -1;
  std::vector<std::optional<Grid>> grids_;  // For the nodes that the output needs.
  std::vector<Value> values_;
};

}  // namespace

std::string ToOnnx(Nnet nnet, int32_t frame_subsampling_factor, const std::optional<ModelSettings>& settings) {
  OnnxGraph graph;
  if (settings) {
    graph.AddMetadata("feature_type", settings->features.type);
    graph.AddMetadata("feature_options", settings->features.config);
    graph.AddMetadata("cmvn", settings->features.cmvn);
    graph.AddMetadata("acoustic_scale", fmt::format("{}", settings->acoustic_scale));
  }
  graph.AddMetadata("frame_subsampling_factor", std::to_string(frame_subsampling_factor));
  PrepareForTest(nnet);
  Converter(nnet, graph).Run(frame_subsampling_factor);
  return graph.Serialize();
}

}  // namespace doppio::recognizer
