// The utterances of a run, after one pass over their audio that checks and measures them. Only these lists stay in
// memory.
#pragma once

#include <string>
#include <vector>

#include "base/digest.h"
#include "data/utterance-reader.h"
#include "fit/data/language.h"

namespace doppio::fit {

struct Item {
  data::Utterance source;
  std::vector<int32_t> words;
  int64_t samples = 0;     // At the features' rate; 0 if the features are stored.
  int32_t frames = 0;      // Without speed perturbation.
  int32_t min_frames = 0;  // The fewest input frames in which the words can be said.
};

struct Corpus {
  std::vector<Item> train;
  std::vector<Item> valid;
  std::vector<data::DataFault> dropped;
  int32_t feature_dim = 0;
  int32_t ivector_dim = 0;
  int64_t train_frames = 0;
  int64_t num_speakers = 0;  // Of the training utterances.
  DoubleMatrix global_stats;
  feat::SpeakerStats speaker_stats;  // Only if features are normalized by speaker.
  Digest lists;                      // Of ids, speakers and transcripts.
  Digest signals;                    // Of samples, stored features and i-vectors.

  // One line for each.
  std::string DroppedList() const;
};

struct CorpusContext {
  const FitOptions& options;
  const feat::FrontEnd& front_end;
  const Language& language;
  int32_t frame_subsampling_factor;
  data::IvectorLookup& ivectors;
  Console& console;
};

// Without `valid`, some training utterances are held out; which ones depends only on their ids.
Corpus ScanCorpus(const CorpusContext& context, data::DataDir train, std::optional<data::DataDir> valid);

}  // namespace doppio::fit
