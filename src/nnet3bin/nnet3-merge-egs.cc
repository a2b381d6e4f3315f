#include "base/command-line.h"
#include "train/egs/merge.h"

namespace doppio {

void Nnet3MergeEgs(CommandLine& cli) {
  cli.Usage("Merges examples of equal structure into minibatches.",
            "nnet3-merge-egs --minibatch-size=1:256 ark:egs.ark ark:-");
  MergeOptions options;
  cli.Add(options);
  const auto [input, output] = cli.Parse("egs-rspecifier", "egs-wspecifier");
  MergeExamples<Example>(options, input, output);
}

}  // namespace doppio
