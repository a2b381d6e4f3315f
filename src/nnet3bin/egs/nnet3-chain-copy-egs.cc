#include "nnet3bin/egs/copy-egs.h"
#include "train/chain/chain-example.h"

namespace doppio::nnet3bin {

void Nnet3ChainCopyEgs(CommandLine& cli) {
  cli.Usage("Copies chain examples, shares them among several tables, or changes their times, contexts and weights.",
            "nnet3-chain-copy-egs --frame-shift=1 ark:cegs.1.ark ark:-");
  CopyEgsOptions options;
  Declare(cli, options);
  const auto tables = cli.ParseBetween(2, CommandLine::kUnlimited, "<egs-rspecifier> <egs-wspecifier>...");
  CopyExamples<train::ChainExample>(options, tables[0], std::span(tables).subspan(1),
                                    [&](train::ChainExample& example, Random&) {
                                      train::ShiftAndTrim(options.frames, example);
                                      return true;
                                    });
}

}  // namespace doppio::nnet3bin
