// The utterances of a run, after one pass over their audio that checks and measures them. Only these lists stay in
// memory.
#pragma once

#include <string>
#include <vector>

#include "base/digest.h"
#include "data/utterance-reader.h"
#include "fit/data/language.h"
#include "fit/data/manifest.h"

namespace doppio::fit {

struct Item : Measures {
  data::Utterance source;
  std::vector<int32_t> words;
  int32_t min_frames = 0;  // The fewest input frames in which the words can be said.
};

struct Corpus {
  std::vector<Item> train;
  std::vector<Item> valid;
  std::vector<data::DataFault> dropped;
  int32_t feature_dim = 0;
  int32_t ivector_dim = 0;
  int64_t train_frames = 0;
  int64_t kept_frames = 0;
  int64_t dropped_frames = 0;  // Of those whose length could be found.
  int64_t unknown_words = 0;   // Of the kept transcripts: those that something stands in for, and all.
  int64_t num_words = 0;
  int64_t num_speakers = 0;  // Of the training utterances.
  DoubleMatrix global_stats;
  feat::SpeakerStats speaker_stats;  // Only if features are normalized by speaker.
  Manifest unused;                   // The entries of the dropped utterances, and the cuts.
  std::vector<Item> too_long;        // Those of them that cutting could save.
  bool has_own_validation = false;   // Whether `valid` is a corpus of its own, and not held out.
  bool recalled = false;             // Whether the measures are the manifest's, so that `signals` is unknown.
  Digest lists;                      // Of ids, speakers and transcripts.
  Digest signals;                    // Of samples, stored features and i-vectors.

  // Those that the earlier run had, which now cannot be read or have changed. They are among the kept ones.
  std::vector<std::pair<Item, Error>> lost;
  int64_t found_late = 0;  // Those that it dropped, and that are dropped only for that reason.

  double DroppedShareOfAudio() const;

  // One line for each.
  std::string DroppedList() const;

  // That of a finished model, which is passed on to others, has no transcripts, speakers or paths.
  Manifest MakeManifest(bool finished) const;
};

struct CorpusContext {
  const FitOptions& options;
  const feat::FrontEnd& front_end;
  const Language& language;
  int32_t frame_subsampling_factor;
  data::IvectorLookup& ivectors;
  Console& console;
  const Manifest& earlier;  // Of the run that this one may continue, or empty.
  bool unmeasured;          // Whether that run kept all that the manifest lacks.
  bool resuming;            // If so, the manifest of a large corpus is trusted once a sample agrees with it.
  const Cuts& cuts;         // The caller has applied them.
  bool by_speaker;          // Whether whole speakers may be held out.
  bool may_fall_back;       // Whether the initial model is kept if validation finds it better.
};

// Without `valid`, some training utterances are held out; see HoldOut.
Corpus ScanCorpus(const CorpusContext& context, data::DataDir train, std::optional<data::DataDir> valid);

}  // namespace doppio::fit
