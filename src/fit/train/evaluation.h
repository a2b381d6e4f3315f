// How well a model does on utterances that it is not trained on.
#pragma once

#include <string>
#include <vector>

#include "decoder/word-errors.h"
#include "fit/data/corpus.h"
#include "fit/data/losses.h"
#include "recognizer/folder/model-parts.h"

namespace doppio::fit {

struct ScoredUtterance {
  std::string id;
  std::vector<std::string> reference;
  std::vector<std::string> hypothesis;
  int64_t errors = 0;
};

struct Evaluated {
  static constexpr size_t kWorst = 20;

  decoder::ErrorRate rate;
  std::vector<ScoredUtterance> worst;  // By their number of errors, which is at least 1.

  double Percent() const;  // NaN if there were no words.
};

// Transcribes the items just as nnet3-transcribe would.
Evaluated Evaluate(const recognizer::ModelParts& model, std::span<const Item> items, const feat::SpeakerStats& speakers,
                   data::IvectorLookup& ivectors, Losses& losses);

}  // namespace doppio::fit
