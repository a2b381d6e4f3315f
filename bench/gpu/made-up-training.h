#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/pinned.h"
#include "train/chain/chain-objective.h"
#include "train/trainer.h"

namespace doppio {

// Trains on one random minibatch again and again: by LF-MMI if the network has an "output-xent", else on labels.
class MadeUpTraining : Pinned {
 public:
  // The network needs `context` frames on each side, and has an output for every third of the `frames`.
  MadeUpTraining(const TrainerOptions& options, const std::string& config, int32_t context, int32_t sequences,
                 int32_t frames);

  void Step() { trainer_->Train(*minibatch_); }

 private:
  Nnet nnet_;
  Arena scratch_;
  std::optional<train::ChainObjective> objective_;
  std::unique_ptr<Minibatch> minibatch_;
  std::optional<Trainer> trainer_;
};

}  // namespace doppio
