#include "nnet3bin/egs/merge-egs.h"

namespace doppio::nnet3bin {

void Nnet3MergeEgs(CommandLine& cli) {
  cli.Usage("Merges examples of equal structure into minibatches.",
            "nnet3-merge-egs --minibatch-size=1:256 ark:egs.ark ark:-");
  MergeOptions options;
  Declare(cli, options);
  cli.Add(options.max_padding, "max-padding",
          "Merge unequal lengths too, if the shortest lacks at most this share of the longest; 0.2 is a good choice")
      .AtLeast(0)
      .Below(1);
  const auto [input, output] = cli.Parse("egs-rspecifier", "egs-wspecifier");
  MergeExamples<Example>(options, input, output);
}

}  // namespace doppio::nnet3bin
