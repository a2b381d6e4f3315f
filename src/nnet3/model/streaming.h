// Runs a network chunk after chunk, carrying from each to the next the frames that will be read again. Nothing is
// computed twice, and a recurrence runs on through the whole utterance.
//
//   stream.Restart();
//   while (...) output = stream.Advance(the next stream.FramesWanted() frames, the latest i-vector);
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/pinned.h"
#include "cudamatrix/cu-matrix.h"
#include "nnet3/graph/nnet.h"
#include "nnet3/plan/request.h"

namespace doppio {

namespace nnet3 {
class Executor;
}

// The frames of a chunk: the least multiple of the subsampling factor and the network's modulus from `wanted` on.
int32_t RoundedChunk(int32_t wanted, int32_t frame_subsampling_factor, const Nnet& nnet);

struct StreamingOptions {
  int32_t frames_per_chunk = 24;  // Before RoundedChunk.
  int32_t frame_subsampling_factor = 1;
  int32_t extra_left_context = 0;  // Before the first chunk.
};

class StreamingNetwork : Pinned {
 public:
  // The network must be prepared for test. It is copied.
  StreamingNetwork(const Nnet& nnet, const StreamingOptions& options);
  ~StreamingNetwork();

  // The first chunk takes this many frames from before the first output. They usually repeat the first frame.
  int32_t LeftContext() const { return -steps_.front().inputs[0].times.front(); }

  void Restart() { step_ = 0; }
  int32_t FramesWanted() const { return static_cast<int32_t>(steps_[step_].inputs[0].times.size()); }

  // The outputs of the next chunk, valid until the next call. The i-vector is empty if the network takes none.
  ConstCuSubMatrix Advance(const Matrix& frames, std::span<const float> ivector);

 private:
  Nnet nnet_;
  std::vector<nnet3::Request> steps_;  // The last one repeats for ever.
  size_t step_ = 0;
  std::vector<CuMatrix> kept_;  // For each output but the first of the step that ran last.
  std::unique_ptr<nnet3::Executor> executor_;
};

}  // namespace doppio
