#include "nnet3bin/common/command-line.h"
#include "nnet3bin/egs/shuffle.h"
#include "train/example.h"

namespace doppio::nnet3bin {

void Nnet3SubsetEgs(CommandLine& cli) {
  cli.Usage("Keeps a random sample of the examples.", "nnet3-subset-egs --n=400 ark:egs.ark ark:diagnostic.egs");
  SubsetOptions options;
  Declare(cli, options);
  const auto [input, output] = cli.Parse("egs-rspecifier", "egs-wspecifier");
  SubsetExamples<Example>(options, input, output);
}

}  // namespace doppio::nnet3bin
