#pragma once

#include <cstdint>
#include <deque>
#include <span>

#include "feat/frame-queue.h"
#include "feat/ivector/extractor.h"

namespace doppio::feat {

// What a speaker's earlier utterances leave for the next.
struct IvectorMemory {
  DoubleMatrix cmvn;
  IvectorStats stats;
};

// The i-vectors of one utterance, whose frames come in pieces.
class IvectorStream {
 public:
  // The extractor must outlive this. If `weighted`, a frame counts only as much as SetWeights says.
  IvectorStream(const IvectorExtractor& extractor, IvectorMemory memory, bool weighted);

  // Features without normalization.
  void Accept(const Matrix& frames);

  // For the frames from `first` on. Those of earlier frames can no longer change after this.
  void SetWeights(int64_t first, std::span<const float> weights);

  // Does the matrix products of the frames up to t at once, which At would do in smaller pieces.
  void Prepare(int64_t t);

  // From the frames up to t, which must not decrease. Those that splicing reads must have come, or the utterance have
  // ended.
  Vector At(int64_t t);

  // Scales the statistics down to the extractor's max_remembered_frames, so that a new speaker can take over.
  void Fade();

  IvectorMemory Memory() const;

 private:
  struct Frame {
    float wanted = 0;  // Its weight.
    float counted = 0;
    std::vector<IvectorExtractor::Choice> choices;
    Vector values;
  };

  Frame& FrameAt(int64_t t);
  Matrix Project(const FrameQueue& queue, int32_t count) const;
  void CountUpTo(int64_t t);
  double FadingFactor() const;

  const IvectorExtractor& extractor_;
  IvectorMemory memory_;
  bool weighted_;
  OnlineCmvn cmvn_;
  FrameQueue raw_;
  FrameQueue normalized_;
  std::deque<Frame> frames_;
  int64_t first_ = 0;     // The number of frames_[0].
  int64_t settled_ = 0;   // Weights before this stay as they are.
  int64_t prepared_ = 0;  // Frames before this have their choices.
  int64_t next_estimate_ = 0;
  float heaviest_ = 1;
  DoubleVector estimate_;
};

}  // namespace doppio::feat
