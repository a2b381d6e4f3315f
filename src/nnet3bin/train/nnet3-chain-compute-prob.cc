#include "nnet3bin/train/jobs.h"

namespace doppio::nnet3bin {

void Nnet3ChainComputeProb(CommandLine& cli) {
  cli.Usage("Logs a network's LF-MMI objective on chain examples.",
            "nnet3-chain-compute-prob --leaky-hmm-coefficient=0.1 final.mdl den.fst "
            "'ark:nnet3-chain-merge-egs --minibatch-size=1:64 ark:valid.cegs ark:- |'");
  ComputeProbOptions options;
  train::ChainObjectiveOptions objective;
  Declare(cli, options);
  Declare(cli, objective.lf_mmi);
  const auto [model, den_fst, examples] = cli.Parse("nnet-in", "den-fst", "egs-rspecifier");

  ChainMinibatchReader reader(objective, den_fst, examples);
  ComputeProb(options, model, reader);
}

}  // namespace doppio::nnet3bin
