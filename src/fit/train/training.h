// The rounds of training; see checkpoint.h.
#pragma once

#include <memory>
#include <optional>

#include "fit/data/grammars.h"
#include "fit/train/checkpoint.h"
#include "fit/train/comparison.h"
#include "fit/train/loader.h"
#include "fit/train/network.h"
#include "train/chain/chain-objective.h"
#include "train/diagnostics.h"

namespace doppio::fit {

// What stays the same through a run.
struct TrainingSetup {
  const FitOptions& options;
  const Recipe& recipe;
  const recognizer::ModelSettings& settings;
  const Corpus& corpus;
  const Language& language;
  Grammars& grammars;
  const feat::FrontEnd& front_end;
  const EpochPlanner& planner;
  const Augmenter& augmenter;
  const LearningRules& rules;
  data::IvectorLookup& ivectors;
  Console& console;
  const InitialModel* initial;  // Null in a flat start.

  PhoneLmBuilder NewPhoneLm() const {
    return {recipe.phone_lm_order, language, planner, settings.frame_subsampling_factor};
  }
};

class Training {
 public:
  Training(const TrainingSetup& setup, Checkpoint start);

  const Checkpoint& checkpoint() const { return state_; }
  bool done() const { return std::ssize(state_.rounds) >= num_rounds_; }

  // Trains, validates, and replaces the checkpoint in this file.
  void RunRound(const std::string& checkpoint_path);

  // After the last round: the averaged model, scored on all validation utterances.
  const recognizer::WholeModel& Finish();

  // Of that model with the initial one.
  const Comparison& comparison() const { return comparison_; }

  // The latest transcripts.
  const Evaluated& evaluated() const { return evaluated_; }

  // Processor time in this process that went into audio, features and supervision for training.
  double loading_seconds() const { return loading_seconds_; }

 private:
  void AdoptTargets();
  void AnnounceGraph() const;
  void ChooseFinalNetwork();
  std::vector<PlannedMinibatch> PlanRound(double end_epoch, std::vector<double>& epochs);
  void ApplySchedules(double progress, RoundRecord& record);
  void TrainOn(std::span<const PlannedMinibatch> plan, std::span<const double> epochs, RoundRecord& record);
  Checkpoint EndRound(RoundRecord record, const std::string& checkpoint_path);
  void Validate(bool decode, RoundRecord& record);
  void UpdateAverage();
  void RenewStatistics(Nnet& nnet);
  void AdoptBestWeights();
  train::Minibatches Load(std::span<const Item> items, std::span<const PlannedMinibatch> plan, const Nnet& nnet);
  void Announce(const RoundRecord& record) const;
  double SecondsLeft(double epoch) const;

  const TrainingSetup& setup_;
  Checkpoint state_;
  int64_t num_rounds_;
  std::vector<Item> probes_;  // Validation utterances, but not so many that they slow training.

  // These follow from the targets.
  std::unique_ptr<Supervisor> supervisor_;
  std::unique_ptr<train::ChainObjective> objective_;
  std::optional<ExampleMaker> maker_;
  recognizer::WholeModel model_;  // It has no graph until one is needed.
  Evaluated evaluated_;
  Comparison comparison_;

  // Since this process began to train.
  Stopwatch watch_;
  double first_epoch_ = 0;
  double earlier_seconds_ = 0;
  int64_t frames_ = 0;
  double loading_seconds_ = 0;
};

}  // namespace doppio::fit
