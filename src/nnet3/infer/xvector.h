// Embeddings of whole utterances, from a network that pools over time.
#pragma once

#include <cstdint>

#include "io/matrix.h"
#include "nnet3/plan/executor.h"

namespace doppio::nnet3 {

struct XvectorOptions {
  int32_t chunk_size = -1;
  int32_t min_chunk_size = 100;
  bool pad_input = true;
};

class XvectorExtractor {
 public:
  // The network must be prepared for test, and outlive this.
  XvectorExtractor(const Nnet& nnet, const XvectorOptions& options) : options_(options), frozen_(nnet) {}

  // The mean of the chunks' outputs at t = 0, weighted by their lengths. Empty if no chunk is long enough.
  Vector Compute(const Matrix& features);

 private:
  Matrix ComputeChunk(const Matrix& features, int32_t first, int32_t count);

  XvectorOptions options_;
  FrozenNnet frozen_;
  Executor executor_{frozen_};
};

}  // namespace doppio::nnet3
