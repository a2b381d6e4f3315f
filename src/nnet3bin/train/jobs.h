// What the training and scoring tools do with a table of examples.
#pragma once

#include <memory>
#include <string>

#include "nnet3bin/common/network-flags.h"
#include "nnet3bin/train/dealer.h"
#include "nnet3bin/train/training-flags.h"
#include "train/chain/chain-objective.h"
#include "train/frame-objective.h"

namespace doppio::nnet3bin {

// Each entry of the table is one minibatch.
class FrameMinibatchReader final : public MinibatchReader {
 public:
  explicit FrameMinibatchReader(const std::string& rspecifier, const DistributedOptions& distributed = {})
      : dealer_(rspecifier, distributed) {}

  std::unique_ptr<Minibatch> Next(const Nnet& nnet) override;

 private:
  Dealer<Example> dealer_;
  Arena scratch_;
};

// Each entry of the table is one minibatch.
class ChainMinibatchReader final : public MinibatchReader {
 public:
  ChainMinibatchReader(const train::ChainObjectiveOptions& options, const std::string& den_fst,
                       const std::string& rspecifier, const DistributedOptions& distributed = {})
      : objective_(options, chain::ReadDenominatorGraph(den_fst)), dealer_(rspecifier, distributed) {}

  // At the end, reports the failures among the minibatches that have been evaluated by then.
  std::unique_ptr<Minibatch> Next(const Nnet& nnet) override;

  void ReportFailures() const;

 private:
  train::ChainObjective objective_;
  Dealer<train::ChainExample> dealer_;
};

// Trains on all of the reader's minibatches, and only then writes the model.
void TrainModel(TrainerOptions options, Profiler& profiler, const std::string& rxfilename, MinibatchReader& reader,
                const std::string& wxfilename, bool binary);

struct ComputeProbOptions {
  train::AccuracyOptions accuracy;
  bool batchnorm_test_mode = true;
  bool dropout_test_mode = true;
};

void Declare(CommandLine& cli, ComputeProbOptions& options);
void ComputeProb(const ComputeProbOptions& options, const std::string& rxfilename, MinibatchReader& reader);

}  // namespace doppio::nnet3bin
