#include "nnet3bin/egs/shuffle.h"
#include "train/example.h"

namespace doppio::nnet3bin {

void Nnet3ShuffleEgs(CommandLine& cli) {
  cli.Usage("Puts examples in random order.", "nnet3-shuffle-egs --srand=1 --buffer-size=5000 ark:egs.ark ark:-");
  ShuffleExamples<Example>(cli);
}

}  // namespace doppio::nnet3bin
