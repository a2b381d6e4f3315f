#include "nnet3bin/egs/shuffle.h"
#include "train/example.h"

namespace doppio::nnet3bin {

void Nnet3SubsetEgs(CommandLine& cli) {
  cli.Usage("Keeps a random sample of the examples.", "nnet3-subset-egs --n=400 ark:egs.ark ark:diagnostic.egs");
  SubsetExamples<Example>(cli);
}

}  // namespace doppio::nnet3bin
