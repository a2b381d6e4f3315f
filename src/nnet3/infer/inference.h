// Runs a trained network over utterances, in Kaldi's chunks.
#pragma once

#include <mutex>
#include <optional>

#include "base/function-ref.h"
#include "base/pool.h"
#include "feat/ivector/ivectors.h"
#include "io/matrix.h"
#include "nnet3/model/chunked-network.h"
#include "nnet3/plan/executor.h"
#include "nnet3/plan/time-context.h"

namespace doppio::nnet3 {

struct InferenceOptions {
  // Kaldi has three rules. They differ only for networks whose output depends on the chunks at all.
  enum class Chunking {
    kSeparate,  // The last chunk is shorter.
    kEqual,     // The last one moves back over its neighbour, or is padded if it is the only one.
    kCarried,   // Each goes on from the state that the one before left.
  };

  float acoustic_scale = 0.1F;
  int32_t frames_per_chunk = 50;
  int32_t frame_subsampling_factor = 1;
  int32_t extra_left_context = 0;
  int32_t extra_right_context = 0;
  int32_t extra_left_context_initial = -1;
  int32_t extra_right_context_final = -1;
  Chunking chunking = Chunking::kSeparate;
  bool ensure_exact_final_context = false;
};

// Several threads may compute at once.
class Inference {
 public:
  // The network must be prepared for test, and outlive this unchanged. Priors are probabilities, or empty.
  Inference(const Nnet& nnet, const InferenceOptions& options, const Vector& priors = {});

  // acoustic_scale * (output - ln priors), at t = 0, F, 2F, ... for the subsampling factor F. Beyond its ends, the
  // utterance repeats its first and last frame. Features that are not finite, or of another dimension, are an Error.
  Matrix Compute(const Matrix& features, const feat::Ivectors& ivectors = {}) const;

  // What Compute does to the network's output.
  void ToScores(Matrix& output) const;

  int32_t OutputDim() const { return output_dim_; }

  // For use by one thread.
  void ProfileInto(Profile* profile) { profile_ = profile; }

 private:
  // Times are the utterance's. Chunks with equal shapes run together, as the sequences of one minibatch.
  struct Chunk {
    int32_t first_output;
    int32_t outputs;
    int32_t left;
    int32_t right;
    int32_t overlap = 0;  // Outputs that the chunk before has given.
  };

  std::vector<Chunk> ChunksOf(int32_t frames, bool merge) const;
  void CheckInputs(const Matrix& features, const feat::Ivectors& ivectors) const;
  void Run(std::span<const Chunk> chunks, const Matrix& features, const feat::Ivectors& ivectors, Matrix& output) const;
  void RunInChunks(const Matrix& features, const feat::Ivectors& ivectors, bool merge, Matrix& output) const;
  const ChunkedNetwork& Chunked() const;  // Made when it is first needed.
  void RunAsStream(const Matrix& features, const feat::Ivectors& ivectors, Matrix& output) const;

  InferenceOptions options_;
  const Nnet& nnet_;
  FrozenNnet frozen_{nnet_};
  TimeContext context_;
  int32_t output_dim_;
  bool chunking_matters_ = false;
  bool needs_whole_utterance_ = false;
  Vector log_priors_;
  Profile* profile_ = nullptr;
  Pool<Executor> executors_;
  mutable std::mutex chunked_mutex_;
  mutable std::optional<ChunkedNetwork> chunked_;
  Pool<Executor> chunk_executors_;
};

// Calls body(i) for utterances that each run a network: on all threads, or for a GPU on one.
void ForEachUtterance(int64_t count, FunctionRef<void(int64_t)> body);

}  // namespace doppio::nnet3
