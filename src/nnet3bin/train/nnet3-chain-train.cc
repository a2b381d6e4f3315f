#include "nnet3bin/train/jobs.h"

namespace doppio::nnet3bin {

void Nnet3ChainTrain(CommandLine& cli) {
  cli.Usage("Trains a network by LF-MMI on merged chain examples, one step per entry.",
            "nnet3-chain-train --leaky-hmm-coefficient=0.1 --xent-regularize=0.1 1.raw den.fst "
            "'ark,bg:nnet3-chain-merge-egs --minibatch-size=1:64 ark:cegs.1.ark ark:- |' 2.raw");
  bool binary = true;
  TrainerOptions options;
  train::ChainObjectiveOptions objective;
  cli.Add(binary, "binary", "Write in binary form");
  Declare(cli, options);
  Profiler profiler(cli);
  Declare(cli, objective.lf_mmi);
  cli.Add(objective.apply_deriv_weights, "apply-deriv-weights", "Scale each frame's derivative by its stored weight");
  const auto [in, den_fst, examples, out] = cli.Parse("nnet-in", "den-fst", "egs-rspecifier", "nnet-out");

  ChainMinibatchReader reader(objective, den_fst, examples, options.distributed);
  TrainModel(options, profiler, in, reader, out, binary);
}

}  // namespace doppio::nnet3bin
