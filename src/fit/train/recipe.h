// The settings that follow from the size of the corpus, unless options give them.
#pragma once

#include <string>

#include "fit/data/epoch-plan.h"
#include "fit/train/search-weights.h"
#include "nnet3/graph/nnet.h"

namespace doppio::fit {

struct Recipe {
  Recipe(const FitOptions& options, double hours, int32_t frame_subsampling_factor, int32_t ivector_dim);

  // For fine-tuning. Weight decay leaves weights at a size that suits the rate, so the rate that suits a small corpus
  // can wreck a model from a large one.
  void LimitRateTo(const Nnet& trained, const FitOptions& options);

  // For fine-tuning that is to stay near the model. It is shorter, and has no dropout or weight decay, which would only
  // move it away.
  void Preserve(const FitOptions& options);

  // Sets the epochs, the phone model and the learning rates as release 0.1.0 did, whose runs did not record them.
  void RevertToFirstRelease(const FitOptions& options);

  // For TrainerOptions. A step on more frames is surer of its direction, and so is longer.
  float MuonFactor(double frames_per_step) const;

  // Under Muon it holds, and then falls in a straight line. Otherwise it falls exponentially.
  float LearningRateAt(double progress) const;

  // For the finished model to record, where LimitRateTo finds it. It is what natural gradient would have ended at.
  float RateToLeave() const;

  std::string DropoutSchedule(const FitOptions& options) const;

  // Empty for the components' own ramp.
  std::string RenormSchedule(const FitOptions& options) const;

  double hours;
  std::string xconfig;  // Empty in fine-tuning.
  int32_t num_pdfs;
  double num_epochs;
  Pacing pacing;
  int32_t phone_lm_order;
  bool starts_with_bigram;  // Until it realigns.
  bool muon;
  bool renormalizes_late;  // Only once the learning rate is low, so that the moving statistics can keep up.
  bool decays_weights = true;
  float initial_learning_rate;
  float final_learning_rate;
  float most_dropout;  // Unless the options have a schedule.
  float realign_at;
  OpenWeights open_weights;
};

}  // namespace doppio::fit
