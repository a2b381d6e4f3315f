#include "base/command-line.h"
#include "train/egs/get-egs.h"

namespace doppio {

void Nnet3GetEgs(CommandLine& cli) {
  cli.Usage("Cuts features and class posteriors into frame-level training examples.",
            "nnet3-get-egs --num-pdfs=500 --num-frames=8 --left-context=12 --right-context=9 scp:feats.scp "
            "'ark:ali-to-post ark:pdfs.ark ark:- |' ark:egs.ark");
  FrameEgsOptions options;
  cli.Add(options);
  const auto [features, posteriors, egs] = cli.Parse("features-rspecifier", "posteriors-rspecifier", "egs-wspecifier");
  GetFrameExamples(options, features, posteriors, egs);
}

}  // namespace doppio
