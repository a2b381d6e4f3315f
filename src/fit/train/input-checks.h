// Whether a run's inputs are enough to train on, and are those of the earlier run in its folder.
#pragma once

#include <string>

#include "fit/data/augmenter.h"
#include "fit/data/grammars.h"
#include "fit/train/network.h"
#include "fit/train/run-folder.h"

namespace doppio::fit {

// `advice` is Language's.
void CheckEnoughIsLeft(const Corpus& corpus, const FitOptions& options, const std::string& advice, RunFolder& folder);

// An unfinished run goes on without a few utterances, since their loss weighs less than that of its work.
void CompareSignals(const Corpus& corpus, const FitOptions& options, bool resuming, Losses& losses, RunFolder& folder);

struct RunInputs {
  const Corpus& corpus;
  const Language& language;
  const Grammars& grammars;
  bool digests_grammar;  // As in Inheritance.
  const recognizer::ModelSettings& settings;
  const Recipe& recipe;
  const nnet3::AcousticModel* initial;  // May be null.
  const Augmenter& augmenter;
};

// All the rest, by digests.
void CompareInputs(const RunInputs& inputs, bool has_manifest, RunFolder& folder);

}  // namespace doppio::fit
