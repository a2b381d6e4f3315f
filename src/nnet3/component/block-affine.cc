#include "nnet3/component/block-affine.h"

#include <algorithm>

#include "base/error.h"
#include "nnet3/component/values.h"

namespace doppio::nnet3 {
namespace {

PatchFamily::Geometry GeometryOf(const BlockAffineRecord& record, bool shared) {
  const int32_t block_dim = record.weights.rows() / (shared ? 1 : record.blocks);
  const int32_t cols = record.weights.cols();
  record.ExpectSize(shared ? block_dim : block_dim * record.blocks, cols);
  CheckedDim("the output", record.blocks, block_dim);
  PatchFamily::Geometry geometry{CheckedDim("the input", record.blocks, cols), block_dim, EmptyPatches(record.blocks)};
  for (int32_t b = 0; b < record.blocks; ++b) geometry.patches[b] = {{{b * cols, cols}}, shared ? 0 : b * block_dim};
  return geometry;
}

}  // namespace

void BlockAffineRecord::DeclareWith(Fields& f, std::string_view blocks_key, std::string_view blocks_token) {
  learning.Declare(f);
  f.Key(input_dim, "input-dim", "Input dimension").Required().Dimension();
  f.Key(output_dim, "output-dim", "Output dimension").Required().Dimension();
  f.Add(blocks, blocks_key, blocks_token, "Number of blocks").Required().Dimension();
  DeclareDeviations(f);
  f.Key(bias_mean, "bias-mean", "Mean of the initial bias");
  f.Stored(weights, "<LinearParams>");
  f.Stored(bias, "<BiasParams>");
}

void BlockAffineRecord::DrawBlocks(bool shared, ParameterRandom& random) {
  if (input_dim % blocks != 0 || output_dim % blocks != 0) {
    Fail("{} blocks must divide input-dim={} and output-dim={}", blocks, input_dim, output_dim);
  }
  Draw(shared ? output_dim / blocks : output_dim, input_dim / blocks, random);
}

void BlockAffineComponent::Record::Declare(Fields& f) {
  bias_stddev = 1;
  DeclareWith(f, "num-blocks", "<NumBlocks>");
}

BlockAffineComponent::BlockAffineComponent(const Record& record) : ComponentType(record, GeometryOf(record, false)) {}

BlockAffineComponent::Record BlockAffineComponent::ToRecord() const {
  Record record;
  StoreIn(record);
  record.blocks = NumPatches();
  return record;
}

RepeatedAffineFamily::RepeatedAffineFamily(const Record& record) : PatchFamily(record, GeometryOf(record, true)) {}

RepeatedAffineFamily::Record RepeatedAffineFamily::ToRecord() const {
  Record record;
  StoreIn(record);
  record.blocks = NumPatches();
  return record;
}

std::unique_ptr<Component> RepeatedAffineFamily::ToBlockAffine() const {
  const Record shared = ToRecord();
  BlockAffineComponent::Record record{shared};
  record.weights = NewWeights(OutputDim(), shared.weights.cols());
  record.bias.clear();
  for (int32_t b = 0; b < shared.blocks; ++b) {
    std::copy_n(shared.weights.data(), shared.weights.values().size(), &record.weights(b * shared.weights.rows(), 0));
    record.bias.insert(record.bias.end(), shared.bias.begin(), shared.bias.end());
  }
  return std::make_unique<BlockAffineComponent>(record);
}

std::vector<Preconditioner> NaturalGradientRepeatedAffineComponent::MakePreconditioners() const {
  if (learning().is_gradient) return {};
  const int32_t cols = weight_shape().cols;
  return {Preconditioner(cols + 1, {.rank = std::clamp(cols / 2, 1, 40)})};
}

}  // namespace doppio::nnet3
