// Aligns the corpus with the network so far. That gives the pronunciations and silences that were really said, for a
// new phone model, and frames to cluster a new tree from. No GMM is involved: the frames are the network's last hidden
// layer.
#pragma once

#include "fit/train/loader.h"
#include "fit/train/network.h"

namespace doppio::fit {

// It is an Error if the network's outputs are not of a kind that can be fitted to a new tree.
void CheckCanRealign(const Nnet& nnet, const LearningRules& rules);

struct RealignJob {
  const Corpus& corpus;
  const lang::Lang& lang;
  const Fst& grammar;
  const ExampleMaker& maker;
  const recognizer::ModelSettings& settings;
  int32_t num_pdfs;
  Console& console;
};

// Each row of the new output layers is the mean of the old rows that its frames had, so training goes on where it was.
Targets Realign(const RealignJob& job, const Targets& old, PhoneLmBuilder phone_lm, Nnet& nnet);

}  // namespace doppio::fit
