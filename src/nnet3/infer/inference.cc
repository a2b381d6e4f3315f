#include "nnet3/infer/inference.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/integer-math.h"
#include "base/threads.h"
#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/device.h"
#include "feat/dimensions.h"
#include "feat/frames.h"
#include "io/finite.h"

namespace doppio::nnet3 {
namespace {

// Input frames in one pass: enough for efficient products, few enough for the cache.
constexpr int32_t kFramesPerPass = 1536;

// Merged chunks are lengthened to a multiple of this many outputs, so that their plans get used again.
constexpr int32_t kLengthStep = 4;

// Whether the expression gives the same wherever a chunk begins and ends.
bool IgnoresChunking(const Expression& e) {
  using Kind = Expression::Kind;
  if (e.kind == Kind::kReplaceT) return e.args[0].name == "ivector";
  return e.kind != Kind::kRound && e.kind != Kind::kSwitch && e.kind != Kind::kFailover && e.kind != Kind::kIfDefined;
}

std::span<const float> IvectorAt(const feat::Ivectors& ivectors, int32_t t) {
  constexpr int32_t kMostFramesPastTheEnd = 50;
  const int32_t row = ivectors.period > 0 ? t / ivectors.period : 0;
  const int32_t last = ivectors.rows.rows() - 1;
  if ((row - last) * ivectors.period > kMostFramesPastTheEnd) {
    Fail("frame {} needs i-vector {}, but there are only {}; check `online_ivector_period`", t, row, last + 1);
  }
  return ivectors.rows.Row(std::min(row, last));
}

}  // namespace

Inference::Inference(const Nnet& nnet, const InferenceOptions& options, const Vector& priors)
    : options_(options),
      nnet_(nnet),
      context_(ComputeContext(nnet)),
      output_dim_(nnet.OutputDim("output")),
      log_priors_(output_dim_) {
  if (!priors.empty() && std::ssize(priors) != output_dim_) {
    Fail("the model has {} priors, but its output has dimension {}", priors.size(), output_dim_);
  }
  for (size_t pdf = 0; pdf < priors.size(); ++pdf) {
    if (!(priors[pdf] > 0))
      Fail("the prior of pdf {} is {:g}; set the priors again with nnet3-am-adjust-priors", pdf, priors[pdf]);
    log_priors_[pdf] = std::log(priors[pdf]);
  }
  for (int32_t node = 0; node < std::ssize(nnet.nodes()); ++node) {
    const std::optional<InputPattern::Window>& window = nnet.PatternOf(node).window;
    chunking_matters_ |= window.has_value() || !nnet.PatternOf(node).optional_offsets.empty();
    needs_whole_utterance_ |= window && window->IsWholeSequence();
    ForEachExpression(nnet.nodes()[node].input, [&](const Expression& e) { chunking_matters_ |= !IgnoresChunking(e); });
  }
}

std::vector<Inference::Chunk> Inference::ChunksOf(int32_t frames, bool merge) const {
  const int32_t factor = options_.frame_subsampling_factor;
  const int32_t outputs = CeilDiv(frames, factor);
  int32_t size = RoundedChunk(options_.frames_per_chunk, factor, nnet_) / factor;
  if (merge) size = RoundUp(CeilDiv(outputs, CeilDiv(frames, kFramesPerPass)), kLengthStep);
  if (needs_whole_utterance_) size = outputs;

  const auto extra = [](int32_t usual, int32_t special, bool at_edge) {
    return at_edge && special >= 0 ? special : usual;
  };
  std::vector<Chunk> chunks;
  for (int32_t first = 0; first < outputs; first += size) {
    Chunk chunk{first * factor, size, context_.left, context_.right};
    if (!merge) {
      const bool equal = options_.chunking == InferenceOptions::Chunking::kEqual;
      if (equal && first > 0) chunk.overlap = std::max(first + size - outputs, 0);
      if (!equal || options_.ensure_exact_final_context)
        chunk.outputs = std::min(size, outputs - first + chunk.overlap);
      if (equal) chunk.right += factor - 1;  // Kaldi counts from the end of the last output's frames.
      chunk.first_output -= chunk.overlap * factor;
      chunk.left += extra(options_.extra_left_context, options_.extra_left_context_initial, first == 0);
      chunk.right += extra(options_.extra_right_context, options_.extra_right_context_final, first + size >= outputs);
    }
    chunks.push_back(chunk);
  }
  return chunks;
}

void Inference::CheckInputs(const Matrix& features, const feat::Ivectors& ivectors) const {
  feat::CheckFeatureDim(features.cols(), nnet_.InputDim("input"), "the model takes", features.rows());
  CheckFinite(features);
  const Node* node = nnet_.FindNode("ivector");
  feat::CheckIvectorDim(ivectors.rows.cols(), node != nullptr && node->kind == Node::Kind::kInput ? node->dim : 0);
  WithContext("i-vectors", [&] { CheckFinite(ivectors.rows); });
}

void Inference::Run(std::span<const Chunk> chunks, const Matrix& features, const feat::Ivectors& ivectors,
                    Matrix& output) const {
  // Each chunk's time starts at its first output.
  const int32_t factor = options_.frame_subsampling_factor;
  const Chunk shape = chunks[0];
  const int32_t last_output = (shape.outputs - 1) * factor;
  const int32_t frames = shape.left + last_output + 1 + shape.right;
  const auto sequences = static_cast<int32_t>(chunks.size());
  Request request{.inputs = {{"input", Times(-shape.left, frames)}},
                  .outputs = {{"output", Times(0, shape.outputs, factor)}}};
  if (!ivectors.rows.empty()) request.inputs.push_back({"ivector", {0}});
  const auto executor = executors_.Take(frozen_);
  executor->ProfileInto(profile_);
  executor->Prepare(request, sequences);

  const bool equal = options_.chunking == InferenceOptions::Chunking::kEqual;
  const int32_t middle = equal ? shape.outputs / 2 * factor : last_output / 2;
  Matrix input(frames * sequences, features.cols());
  Matrix ivector_input(sequences, ivectors.rows.cols());
  for (int32_t n = 0; n < sequences; ++n) {
    for (int32_t f = 0; f < frames; ++f) {
      const auto row = features.Row(std::clamp(chunks[n].first_output - shape.left + f, 0, features.rows() - 1));
      std::copy(row.begin(), row.end(), input.Row(f * sequences + n).begin());
    }
    if (ivectors.rows.empty()) continue;
    const auto row = IvectorAt(ivectors, chunks[n].first_output + middle);
    std::copy(row.begin(), row.end(), ivector_input.Row(n).begin());
  }
  Upload(input, executor->Input("input"));
  if (!ivectors.rows.empty()) Upload(ivector_input, executor->Input("ivector"));
  executor->Forward();

  for (int32_t n = 0; n < sequences; ++n) {
    const int32_t first = chunks[n].first_output / factor + chunks[n].overlap;
    const int32_t count = std::min(shape.outputs - chunks[n].overlap, output.rows() - first);
    Download(executor->Output("output").Frames(chunks[n].overlap, count).Sequences(n, 1),
             {output.Row(first).data(), {count, 1, output_dim_}});
  }
}

void Inference::RunInChunks(const Matrix& features, const feat::Ivectors& ivectors, bool merge, Matrix& output) const {
  const std::vector<Chunk> chunks = ChunksOf(features.rows(), merge);
  for (size_t first = 0, end = 0; first < chunks.size(); first = end) {
    const Chunk& a = chunks[first];
    const size_t most = std::max(kFramesPerPass / (a.outputs * options_.frame_subsampling_factor), 1);
    const auto same_shape = [&](const Chunk& b) {
      return a.outputs == b.outputs && a.left == b.left && a.right == b.right;
    };
    while (end < chunks.size() && end - first < most && same_shape(chunks[end])) ++end;
    Run(std::span(chunks).subspan(first, end - first), features, ivectors, output);
  }
}

const ChunkedNetwork& Inference::Chunked() const {
  const std::lock_guard lock(chunked_mutex_);
  if (!chunked_) {
    chunked_.emplace(nnet_, StreamingOptions{options_.frames_per_chunk, options_.frame_subsampling_factor,
                                             options_.extra_left_context});
  }
  return *chunked_;
}

void Inference::RunAsStream(const Matrix& features, const feat::Ivectors& ivectors, Matrix& output) const {
  const ChunkedNetwork& network = Chunked();
  const auto executor = chunk_executors_.Take(network.frozen());
  ChunkedNetwork::State state;
  int32_t t = -network.LeftContext();
  for (int32_t done = 0; done < output.rows();) {
    const Matrix frames = feat::PaddedRows(features, t, network.FramesWanted(state));
    t += frames.rows();
    std::span<const float> ivector;  // As in Kaldi, that of the frame after the chunk's input, or else the last.
    if (!ivectors.rows.empty()) {
      ivector = ivectors.rows.Row(ivectors.period > 0 ? std::min(t / ivectors.period, ivectors.rows.rows() - 1) : 0);
    }
    const ChunkedNetwork::Chunk next{&state, &frames, ivector};
    const ConstCuSubMatrix chunk = network.Advance(*executor, {&next, 1});
    const int32_t count = std::min(chunk.frames(), output.rows() - done);
    Download(chunk.Frames(0, count), {output.Row(done).data(), {count, 1, output_dim_}});
    done += count;
  }
}

Matrix Inference::Compute(const Matrix& features, const feat::Ivectors& ivectors) const {
  if (features.rows() == 0) return {};
  CheckInputs(features, ivectors);
  Matrix output(CeilDiv(features.rows(), options_.frame_subsampling_factor), output_dim_);
  const bool merge = !chunking_matters_ && ivectors.period == 0;
  if (options_.chunking == InferenceOptions::Chunking::kCarried && !merge) {
    RunAsStream(features, ivectors, output);
  } else {
    RunInChunks(features, ivectors, merge, output);
  }
  ToScores(output);
  return output;
}

void Inference::ToScores(Matrix& output) const {
  for (int32_t r = 0; r < output.rows(); ++r) {
    float* row = output.Row(r).data();
#pragma omp simd
    for (int32_t c = 0; c < output_dim_; ++c) row[c] = (row[c] - log_priors_[c]) * options_.acoustic_scale;
  }
  WithContext("the network's output", [&] { CheckFinite(output); });
}

void ForEachUtterance(int64_t count, FunctionRef<void(int64_t)> body) {
  if (ActiveGpu() == nullptr) return ParallelForEach(count, body);
  for (int64_t i = 0; i < count; ++i) body(i);
}

}  // namespace doppio::nnet3
