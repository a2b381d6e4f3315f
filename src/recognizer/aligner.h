// The times of the words and phones of a known transcript.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "data/utterance-audio.h"
#include "recognizer/engine/vocabulary.h"
#include "recognizer/model.h"

namespace doppio::recognizer {

struct Alignment {
  // Those of the transcript, as it spells them, without what is only punctuation. One that the model lacks, or that was
  // not heard, has confidence 0.
  std::vector<Word> words;
  // Without their positions in words. If the model has no names for them, their ids stand in.
  std::vector<Word> phones;
  double seconds = 0;
  data::Band band;
};

// The search may pass over words of the transcript, and over speech that it lacks, each at a cost. Several threads may
// use it.
class Aligner {
 public:
  explicit Aligner(Model model, float beam = kBeam)
      : model_(std::move(model)), vocabulary_(model_.engine()), beam_(beam) {}

  static constexpr float kBeam = 60;

  // As in SessionOptions and UtteranceAudio.
  struct Input {
    feat::Ivectors ivectors;
    DoubleMatrix speaker_stats;
    data::RawFormat raw;
    std::function<void()> between_blocks;  // It may throw, to stop the search.
  };

  Alignment Align(const data::Utterance& utterance, const std::vector<std::string>& transcript, Input input,
                  data::UtteranceReader& reader) const;

 private:
  Fst GraphOf(const std::vector<Word>& words, std::vector<std::string>& unknown) const;

  Model model_;
  Vocabulary vocabulary_;
  float beam_;
};

}  // namespace doppio::recognizer
