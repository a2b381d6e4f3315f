// The masks of a minibatch whose sequences differ in length. A row is valid if its sequence, on its own, would need it.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "cudamatrix/memory.h"
#include "nnet3/plan/plan.h"

namespace doppio::nnet3 {

class PaddingMasks {
 public:
  // One end per sequence; or none, if there is no padding.
  void Set(const Nnet& nnet, const Request& request, const Plan& plan, std::span<const SequenceEnd> ends);

  RowMask Of(Rows rows) const;

 private:
  // For each frame of each track in turn.
  const std::vector<uint8_t>& ValidFrames(const Nnet& nnet, const Request& request, const Plan& plan, SequenceEnd end);

  std::map<SequenceEnd, std::vector<uint8_t>> valid_frames_;
  std::vector<size_t> track_starts_;
  int32_t sequences_ = 0;
  std::vector<uint8_t> host_;
  std::vector<int64_t> padding_before_;  // Rows, before each frame.
  CuArray<uint8_t> device_;
};

}  // namespace doppio::nnet3
