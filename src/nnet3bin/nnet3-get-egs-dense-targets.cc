#include "base/command-line.h"
#include "train/egs/get-egs.h"

namespace doppio {

void Nnet3GetEgsDenseTargets(CommandLine& cli) {
  cli.Usage("Cuts features and matrices of targets into training examples.",
            "nnet3-get-egs-dense-targets --num-targets=40 --num-frames=8 --left-context=12 --right-context=9 "
            "scp:noisy.scp scp:clean.scp ark:egs.ark");
  DenseEgsOptions options;
  cli.Add(options);
  const auto [features, targets, egs] = cli.Parse("features-rspecifier", "targets-rspecifier", "egs-wspecifier");
  GetDenseExamples(options, features, targets, egs);
}

}  // namespace doppio
