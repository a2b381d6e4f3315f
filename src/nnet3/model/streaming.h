// Runs a network chunk after chunk, carrying from each to the next the frames that will be read again. Nothing is
// computed twice, and a recurrence runs on through the whole utterance.
//
//   stream.Restart();
//   while (...) output = stream.Advance(the next stream.FramesWanted() frames, the latest i-vector);
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/pinned.h"
#include "cudamatrix/cu-matrix.h"
#include "nnet3/graph/nnet.h"

namespace doppio {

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
  int32_t LeftContext() const;

  void Restart();
  int32_t FramesWanted() const;

  // The outputs of the next chunk, valid until the next call. The i-vector is empty if the network takes none.
  ConstCuSubMatrix Advance(const Matrix& frames, std::span<const float> ivector);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace doppio
