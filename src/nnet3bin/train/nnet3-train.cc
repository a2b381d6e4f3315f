#include "nnet3bin/train/jobs.h"

namespace doppio::nnet3bin {

void Nnet3Train(CommandLine& cli) {
  cli.Usage("Trains a network on merged examples, one step per entry.",
            "nnet3-train 1.raw 'ark,bg:nnet3-merge-egs --minibatch-size=64 ark:egs.1.ark ark:- |' 2.raw");
  bool binary = true;
  cli.Add(binary, "binary", "Write in binary form");
  TrainerOptions options;
  Declare(cli, options);
  Profiler profiler(cli);
  const auto [in, examples, out] = cli.Parse("nnet-in", "egs-rspecifier", "nnet-out");

  FrameMinibatchReader reader(examples, options.distributed);
  TrainModel(options, profiler, in, reader, out, binary);
}

}  // namespace doppio::nnet3bin
