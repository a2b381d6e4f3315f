// A network whose parameters no longer change. Its weights are packed once, and any number of executors share them.
#pragma once

#include <vector>

#include "base/pinned.h"
#include "cudamatrix/host/packed-weights.h"
#include "nnet3/graph/nnet.h"

namespace doppio::nnet3 {

class FrozenNnet : Pinned {
 public:
  // The network must outlive this.
  explicit FrozenNnet(const Nnet& nnet) : FrozenNnet(nnet, nnet) {}

  // For one that was made from `original` by adding nodes and components.
  FrozenNnet(const Nnet& nnet, const Nnet& original);

  const Nnet& nnet() const { return nnet_; }
  std::span<cudamatrix::PackedWeights> packed() const { return packed_; }

  // Whether a component stays in fp32 under Precision::kInt8. One scale for a whole row suits the outputs of hidden
  // layers, whose columns are alike. It does not suit features, i-vectors or pooled statistics, so the layers that get
  // those before any nonlinearity are sensitive.
  bool IsSensitive(int32_t component) const { return sensitive_[component]; }

 private:
  const Nnet& nnet_;
  mutable std::vector<cudamatrix::PackedWeights> packed_;  // One per component.
  std::vector<bool> sensitive_;
};

}  // namespace doppio::nnet3
