#include "nnet3/model/folding.h"

#include <algorithm>
#include <array>
#include <optional>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/products.h"
#include "nnet3/component/affine.h"
#include "nnet3/model/operations.h"

namespace doppio::nnet3 {
namespace {

// In test mode, each of these scales and shifts every column by itself.
constexpr std::array<std::string_view, 12> kColumnwise{"BatchNormComponent",
                                                       "BatchRenormComponent",
                                                       "DropoutComponent",
                                                       "GeneralDropoutComponent",
                                                       "FixedScaleComponent",
                                                       "FixedBiasComponent",
                                                       "NoOpComponent",
                                                       "PerElementScaleComponent",
                                                       "NaturalGradientPerElementScaleComponent",
                                                       "PerElementOffsetComponent",
                                                       "ScaleAndOffsetComponent",
                                                       "SpecAugmentTimeMaskComponent"};

bool IsAffine(const Component& component) {
  return dynamic_cast<const AffineFamily*>(&component) != nullptr || component.Type() == FixedAffineComponent::kType;
}

// It always has a bias.
AffineRecord RecordOf(const Component& affine) {
  const auto* fixed = dynamic_cast<const FixedAffineComponent*>(&affine);
  AffineRecord record = fixed != nullptr ? fixed->ToRecord() : dynamic_cast<const AffineFamily&>(affine).Settings();
  record.bias.resize(record.weights.rows());
  record.use_bias = true;
  return record;
}

// The map is found by running it on three rows: zeros, a power of two that dwarfs the shifts, and the bias.
void AppendColumnwise(const Component& step, AffineRecord& affine) {
  constexpr float kLarge = 0x1p40F;
  Matrix rows(3, step.InputDim());
  std::fill_n(rows.Row(1).begin(), rows.cols(), kLarge);
  std::copy(affine.bias.begin(), affine.bias.end(), rows.Row(2).begin());
  const CuMatrix in(rows);
  const ConstCuSubMatrix piece = in.View();
  CuMatrix out(in.shape());
  const std::array times{0};
  const Batch batch{.sequences = rows.rows(), .times = times, .input_times = times};
  Arena arena;
  std::any memo = step.NewMemo(batch, arena);
  step.Forward(batch, {&piece, 1}, out.View(), memo);
  rows = Download(out.View());
  for (int32_t c = 0; c < rows.cols(); ++c) {
    for (float& weight : affine.weights.Row(c)) weight *= (rows(1, c) - rows(0, c)) / kLarge;
    affine.bias[c] = rows(2, c);
  }
}

void AppendAffine(const AffineRecord& step, AffineRecord& affine) {
  const CuMatrix second(step.weights);
  CuMatrix weights(step.weights.rows(), affine.weights.cols());
  Product(1, second.View(), Transpose::kNo, CuMatrix(affine.weights).View(), Transpose::kNo, 0, weights.View());
  CuVector bias(step.bias);
  Product(1, second.View(), Transpose::kNo, AsColumn(CuVector(affine.bias).View()), Transpose::kNo, 1,
          AsColumn(bias.View()));
  affine.weights = Download(weights.View());
  affine.bias = Download(bias.View());
}

// Nothing unless `step`, reading just the affine layer, can become a part of it.
std::optional<AffineRecord> Merged(const Component& affine, const Component& step) {
  if (!IsAffine(affine) || step.Pattern().offsets != std::vector{0}) return std::nullopt;
  const bool columnwise = std::find(kColumnwise.begin(), kColumnwise.end(), step.Type()) != kColumnwise.end();
  const int64_t in = affine.InputDim() * std::ssize(affine.Pattern().offsets);
  const int64_t out = step.OutputDim();
  if (!columnwise && !(IsAffine(step) && in * out <= (in + out) * affine.OutputDim())) return std::nullopt;
  AffineRecord record = RecordOf(affine);
  columnwise ? AppendColumnwise(step, record) : AppendAffine(RecordOf(step), record);
  return record;
}

// Unlike a fixed layer's, its weights count as parameters, and so are kept packed.
std::unique_ptr<Component> LayerOf(AffineRecord record) {
  return std::make_unique<TdnnComponent>(TdnnComponent::Record{std::move(record)});
}

}  // namespace

void CompileForInference(Nnet& nnet) {
  PrepareForTest(nnet);
  const std::vector<Stage> stages = nnet.stages();
  nnet.Edit([&](std::vector<Node>& nodes, std::vector<NamedComponent>& components) {
    std::vector<int32_t> mentions(nodes.size());
    std::vector<int32_t> users(components.size());
    for (const Node& node : nodes) {
      ForEachExpression(node.input, [&](const Expression& e) { mentions[std::max(e.node, 0)] += e.node >= 0 ? 1 : 0; });
      if (node.component >= 0) ++users[node.component];
    }
    for (const Stage& stage : stages) {
      Node& node = nodes[stage.nodes[0]];
      if (stage.recurrent || node.component < 0 || node.input.size() != 1) continue;
      const Expression read = node.input[0];
      if (read.node < 0 || read.value != 1 || mentions[read.node] != 1) continue;
      Node& source = nodes[read.node];
      if (source.component < 0 || users[source.component] != 1 || read.dim != source.dim) continue;
      std::unique_ptr<Component>& layer = components[source.component].component;
      std::optional<AffineRecord> merged = Merged(*layer, *components[node.component].component);
      if (!merged) continue;
      layer = LayerOf(std::move(*merged));
      --users[node.component];
      source.name = node.name;
      source.dim = node.dim;
      node = std::exchange(source, {});
    }
    std::erase_if(nodes, [](const Node& node) { return node.name.empty(); });
    for (size_t i = 0; i < components.size(); ++i) {
      std::unique_ptr<Component>& component = components[i].component;
      if (component->Type() == FixedAffineComponent::kType) component = LayerOf(RecordOf(*component));
      if (users[i] == 0) component.reset();
    }
    std::erase_if(components, [](const NamedComponent& named) { return named.component == nullptr; });
  });
}

}  // namespace doppio::nnet3
