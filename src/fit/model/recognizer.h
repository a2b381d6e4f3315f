// From normalized features to words with their times.
#pragma once

#include <string>
#include <vector>

#include "decoder/search/beam-search.h"
#include "fit/model/model-folder.h"
#include "nnet3/model/inference.h"

namespace doppio {

struct RecognizedWord {
  std::string word;
  int32_t begin = 0;  // In input frames. Both are 0 unless the recognizer knows times.
  int32_t end = 0;
};

std::vector<std::string> WordsOf(const std::vector<RecognizedWord>& recognized);

// Whole utterances where that is affordable, since that is how the network was trained.
InferenceOptions InferenceOptionsFor(const ModelSettings& settings);

// The grain for a ParallelFor over this many utterances that each run a network. A GPU takes them from one thread.
int64_t InferenceGrain(int64_t count);

class Recognizer {
 public:
  static constexpr float kBeam = 15;
  static constexpr int32_t kMaxActive = 7000;

  // One per thread.
  class Worker {
   public:
    explicit Worker(const Recognizer& recognizer);
    std::vector<RecognizedWord> Recognize(const Matrix& features, const Ivectors& ivectors);

   private:
    const Recognizer& recognizer_;
    Inference inference_;
    BeamSearch search_;
  };

  // The folder must outlive this. The network is copied.
  explicit Recognizer(const ModelFolder& folder, float beam = kBeam);

  // It takes phones that are marked with their positions in words.
  bool knows_times() const { return knows_times_; }

 private:
  std::vector<RecognizedWord> WordsOnPath(const LatticePath& path, int32_t frames) const;

  const ModelFolder& folder_;
  Nnet nnet_;
  SearchGraph graph_;
  float beam_;
  bool knows_times_;
};

}  // namespace doppio
