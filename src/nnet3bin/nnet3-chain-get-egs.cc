#include "base/command-line.h"
#include "train/chain/get-chain-egs.h"

namespace doppio {

void Nnet3ChainGetEgs(CommandLine& cli) {
  cli.Usage(
      "Cuts features and LF-MMI supervision into chain examples. Without normalization.fst, pass them through "
      "nnet3-chain-normalize-egs before training.",
      "nnet3-chain-get-egs --frame-subsampling-factor=3 --num-frames=150,110,100 --left-context=16 "
      "--right-context=16 normalization.fst scp:feats.scp ark,s,cs:supervision.ark ark:cegs.ark");
  ChainEgsOptions options;
  cli.Add(options);
  std::vector<std::string> files =
      cli.ParseBetween(3, 4, "[<normalization-fst>] <features-rspecifier> <supervision-rspecifier> <egs-wspecifier>");
  if (files.size() == 3) files.insert(files.begin(), "");
  GetChainExamples(options, {files[0], files[1], files[2], files[3]});
}

}  // namespace doppio
