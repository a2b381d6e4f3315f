#include "nnet3bin/train/jobs.h"

namespace doppio::nnet3bin {

void Nnet3ComputeProb(CommandLine& cli) {
  cli.Usage("Logs a network's objective and accuracy on examples.",
            "nnet3-compute-prob final.raw 'ark:nnet3-merge-egs --minibatch-size=1:64 ark:valid.egs ark:- |'");
  ComputeProbOptions options;
  Declare(cli, options);
  cli.Ignore("collapse-model", true);
  const auto [model, examples] = cli.Parse("nnet-in", "egs-rspecifier");

  FrameMinibatchReader reader(examples);
  ComputeProb(options, model, reader);
}

}  // namespace doppio::nnet3bin
