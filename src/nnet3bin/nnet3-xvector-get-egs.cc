#include "base/command-line.h"
#include "train/egs/get-xvector-egs.h"

namespace doppio {

void Nnet3XvectorGetEgs(CommandLine& cli) {
  cli.Usage(
      "Cuts stretches of features into examples with one label each. A line of the ranges file has an utterance, "
      "the number of an output (from 0), an unused field, the first frame, the length and the label.",
      "nnet3-xvector-get-egs --num-pdfs=5000 ranges.1 scp:feats.scp ark:egs.1.ark ark:egs.2.ark");
  XvectorEgsOptions options;
  cli.Add(options);
  const std::vector<std::string> args =
      cli.ParseBetween(3, CommandLine::kUnlimited, "<ranges-in> <features-rspecifier> <egs-wspecifier>...");
  GetXvectorExamples(options, args[0], args[1], std::span(args).subspan(2));
}

}  // namespace doppio
