#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "feat/ivector/ivectors.h"
#include "io/matrix.h"
#include "recognizer/model.h"

namespace doppio::recognizer {

struct StreamOptions {
  int32_t sample_rate = 0;     // Of the audio; 0 for the model's own.
  feat::Ivectors ivectors;     // For a network that takes them.
  DoubleMatrix speaker_stats;  // For a model that normalizes by speaker; if empty, each utterance's own.
};

// One source of speech, for one thread at a time. It keeps its model alive.
class Stream {
 public:
  explicit Stream(Model model, StreamOptions options = {});

  // One channel, on the scale of 16-bit integers, in pieces of any size.
  void Accept(std::span<const float> samples);

  // In place of audio: all of an utterance's features, before normalization.
  void AcceptFeatures(Matrix features);

  // Ends the utterance and recognises it. The stream is then ready for another.
  Result Flush();

 private:
  Model model_;
  StreamOptions options_;
  std::vector<float> samples_;
  Matrix features_;
};

}  // namespace doppio::recognizer
