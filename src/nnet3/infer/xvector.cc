#include "nnet3/infer/xvector.h"

#include <algorithm>

#include "base/error.h"
#include "cudamatrix/cu-matrix.h"
#include "feat/dimensions.h"
#include "feat/frames.h"
#include "io/finite.h"

namespace doppio::nnet3 {

Matrix XvectorExtractor::ComputeChunk(const Matrix& features, int32_t first, int32_t count) {
  const int32_t padding = std::max(options_.min_chunk_size - count, 0);
  const Matrix input = feat::PaddedRows(feat::PaddedRows(features, first, count), -(padding / 2), count + padding);
  executor_.Prepare({.inputs = {{"input", Times(0, input.rows())}}, .outputs = {{"output", {0}}}}, 1);
  Upload(input, executor_.Input("input"));
  executor_.Forward();
  return Download(executor_.Output("output"));
}

Vector XvectorExtractor::Compute(const Matrix& features) {
  if (features.empty()) return {};
  const Nnet& nnet = executor_.nnet();
  feat::CheckFeatureDim(features.cols(), nnet.InputDim("input"), "the model takes", features.rows());
  CheckFinite(features);

  const int32_t size = options_.chunk_size > 0 ? std::min(options_.chunk_size, features.rows()) : features.rows();
  Vector sum;
  float total = 0;
  for (int32_t first = 0; first < features.rows(); first += size) {
    const int32_t count = std::min(size, features.rows() - first);
    if (count < options_.min_chunk_size && !options_.pad_input) continue;
    const Matrix output = ComputeChunk(features, first, count);
    WithContext("the network's output", [&] { CheckFinite(output); });
    sum.resize(output.cols());
    for (int32_t c = 0; c < output.cols(); ++c) sum[c] += static_cast<float>(count) * output(0, c);
    total += static_cast<float>(count);
  }
  for (float& value : sum) value /= total;
  return sum;
}

}  // namespace doppio::nnet3
