#include "base/command-line.h"
#include "train/chain/get-chain-egs.h"

namespace doppio {

void Nnet3ChainE2eGetEgs(CommandLine& cli) {
  cli.Usage(
      "Makes one flat-start chain example of each utterance and its training graph. --num-frames lists the "
      "lengths that utterances have, to within 4 frames; -1 allows any.",
      "nnet3-chain-e2e-get-egs --frame-subsampling-factor=3 --num-frames=-1 --left-context=16 --right-context=16 "
      "normalization.fst scp:feats.scp scp:fsts.scp 0.trans_mdl ark:cegs.ark");
  GetEgsOptions options;
  cli.Add(options);
  std::vector<std::string> files = cli.ParseBetween(
      4, 5, "[<normalization-fst>] <features-rspecifier> <graphs-rspecifier> <transition-model> <egs-wspecifier>");
  if (files.size() == 4) files.insert(files.begin(), "");
  GetFlatStartExamples(options, files[3], {files[0], files[1], files[2], files[4]});
}

}  // namespace doppio
