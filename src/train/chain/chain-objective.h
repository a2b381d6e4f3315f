// LF-MMI (chain/lf-mmi.h) as an objective of the trainer.
#pragma once

#include <memory>
#include <string>

#include "base/pinned.h"
#include "chain/lf-mmi.h"
#include "train/chain/chain-example.h"
#include "train/minibatch.h"

namespace doppio::train {

struct ChainObjectiveOptions {
  chain::LfMmiOptions lf_mmi;
  bool apply_deriv_weights = true;

  // Computes "<output>-xent" wherever the network has it, even unscored, so that its layers gather statistics.
  bool always_run_xent = false;

  // Pads a minibatch with one output to one of four lengths in each octave, so that a GPU sees few shapes.
  bool round_lengths = false;
};

// What the minibatches of one run share. They are evaluated one at a time.
class ChainObjective : Pinned {
 public:
  ChainObjective(const ChainObjectiveOptions& options, chain::DenominatorGraph graph)
      : options_(options), graph_(std::move(graph)), lf_mmi_(graph_, options.lf_mmi) {}

  // The result refers to this objective. The sequences of the example may differ in length.
  std::unique_ptr<Minibatch> MakeMinibatch(std::string name, ChainExample example, const Nnet& nnet);

  // Says how many minibatches had to be left out. It is an Error if all were.
  void ReportFailures() const;

 private:
  class ChainMinibatch;

  ChainObjectiveOptions options_;
  chain::DenominatorGraph graph_;
  chain::LfMmi lf_mmi_;
  int64_t num_evaluated_ = 0;
  int64_t num_failed_ = 0;
  std::string last_failure_;
};

}  // namespace doppio::train
