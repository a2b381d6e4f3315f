#include "nnet3bin/egs/merge-egs.h"
#include "train/chain/chain-example.h"

namespace doppio::nnet3bin {

void Nnet3ChainMergeEgs(CommandLine& cli) {
  cli.Usage("Merges chain examples of equal structure into minibatches.",
            "nnet3-chain-merge-egs --minibatch-size=150=1:64/300=1:32 ark:cegs.ark ark:-");
  MergeOptions options{.minibatch_size = "64"};
  Declare(cli, options);
  const auto [input, output] = cli.Parse("egs-rspecifier", "egs-wspecifier");
  MergeExamples<train::ChainExample>(options, input, output, options.multilingual_eg ? train::LanguageSuffix : nullptr);
}

}  // namespace doppio::nnet3bin
