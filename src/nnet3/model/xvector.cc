#include "nnet3/model/xvector.h"

#include <algorithm>
#include <string>

#include "base/error.h"
#include "cudamatrix/cu-matrix.h"
#include "io/finite.h"
#include "nnet3/component/fields.h"
#include "nnet3/plan/flags.h"

namespace doppio {

void XvectorOptions::Declare(Flags& flags) {
  flags.Add(chunk_size, "chunk-size", "Frames of a chunk; if not positive, an utterance is one chunk");
  flags.Add(min_chunk_size, "min-chunk-size", "Shorter chunks are padded to this, or left out").AtMost(kMaxDim);
  flags.Add(pad_input, "pad-input", "Pad short chunks by repeating their first and last frames");
  flags.Ignore("acoustic-scale", 1.0F);
  flags.Ignore("frames-per-chunk", 50);
  flags.Ignore("frame-subsampling-factor", 1);
  flags.Ignore("extra-left-context", 0);
  flags.Ignore("extra-right-context", 0);
  flags.Ignore("extra-left-context-initial", -1);
  flags.Ignore("extra-right-context-final", -1);
  flags.Ignore("debug-computation", false);
  flags.Ignore("cache-capacity", 64);
  flags.Ignore("use-shortcut", true);
  IgnoreCompilerCache(flags, "cached-compiler-in");
  flags.Ignore("cached-compiler-out", std::string());
  IgnoreCompilerFlags(flags, false);
}

Matrix XvectorExtractor::ComputeChunk(const Matrix& features, int32_t first, int32_t count) {
  Matrix input(std::max(count, options_.min_chunk_size), features.cols());
  const int32_t left = (input.rows() - count) / 2;
  for (int32_t f = 0; f < input.rows(); ++f) {
    const auto row = features.Row(first + std::clamp(f - left, 0, count - 1));
    std::copy(row.begin(), row.end(), input.Row(f).begin());
  }
  executor_.Prepare({.inputs = {{"input", Times(0, input.rows())}}, .outputs = {{"output", {0}}}}, 1);
  Upload(input, executor_.Input("input"));
  executor_.Forward();
  return Download(executor_.Output("output"));
}

Vector XvectorExtractor::Compute(const Matrix& features) {
  if (features.empty()) return {};
  const Nnet& nnet = executor_.nnet();
  const int32_t dim = nnet.InputDim("input");
  if (features.cols() != dim) Fail("the features have dimension {}, but the model takes {}", features.cols(), dim);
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

}  // namespace doppio
