#include "base/command-line.h"
#include "train/frame-objective.h"
#include "train/trainer.h"

namespace doppio {

void Nnet3Train(CommandLine& cli) {
  cli.Usage("Trains a network on merged examples, one step per entry.",
            "nnet3-train 1.raw 'ark,bg:nnet3-merge-egs --minibatch-size=64 ark:egs.1.ark ark:- |' 2.raw");
  bool binary = true;
  cli.Add(binary, "binary", "Write in binary form");
  TrainerOptions options;
  cli.Add(options);
  const auto [in, examples, out] = cli.Parse("nnet-in", "egs-rspecifier", "nnet-out");

  FrameMinibatchReader reader(examples, options.distributed);
  TrainModel(options, in, reader, out, binary);
}

}  // namespace doppio
